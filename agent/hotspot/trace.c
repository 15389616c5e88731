/* Marking goes in three rounds. The first trusts its pointers and may use several threads. The second follows guesses
 * from unmapped stack chunks, and the third weak references; these two check each object before they mark it, since a
 * guess may lead to something long dead. */
#include "agent/hotspot/trace.h"

#include "agent/hotspot/fields.h"
#include "agent/hotspot/loaders.h"
#include "agent/hotspot/objects.h"
#include "agent/hotspot/threads.h"
#include "agent/hotspot/workers.h"
#include "common/map.h"

#include <inttypes.h>
#include <pthread.h>
#include <sys/mman.h>

/* Objects wait this many turns between the prefetch and the read. */
#define PIPELINE 16
/* A long array is scanned in slices. A stack entry has the slice's number above the address. */
#define SLICE_LENGTH 32768
#define SLICE_SHIFT 48
#define SPARE_ENTRIES 4096
#define HELD_WORDS 256
#define HUGE_BITMAP_FROM (UINT64_C(256) << 20)

typedef VEC(vm_addr) address_list;

enum round {
    ROUND_STRONG,
    ROUND_GUESSES,
    ROUND_WEAK,
};

struct marker {
    struct marking *marking;
    address_list stack, referents, unmapped_chunks;
};

struct marking {
    struct marker markers[MAX_WORKERS];
    struct trace *trace;
    enum round round;
    uint64_t *bits;
    bool is_shared, marked_any;
    _Atomic uint8_t *class_seen;
    _Atomic vm_addr nonsense;
    atomic_bool out_of_memory;

    pthread_mutex_t lock;
    pthread_cond_t changed;
    struct map loader_data_seen;
    address_list pool;
    size_t busy;
    _Atomic size_t hungry;
};

static void keep(struct marker *marker, address_list *list, vm_addr address) {
    if (!vec_push(list, address)) {
        marker->marking->out_of_memory = true;
    }
}

static bool passes_for_object(struct marking *marking, vm_addr object) {
    const struct stretch *stretch = heap_stretch_of(object);
    if (!stretch || object & layout.align_mask || is_marked(marking->trace->reached, object) ||
        (stretch->kind == STRETCH_HUMONGOUS && object != stretch->bottom)) {
        return false;
    }
    uint64_t room = (stretch->kind == STRETCH_HUMONGOUS ? heap.end : stretch->top) - object;
    const struct shape *shape = room >= layout.key_offset + sizeof(uint64_t) ? shape_if_known(object) : NULL;
    if (!shape || room < shape->base_size || room < object_size(object, shape) ||
        class_standing(shape->slot) == CLASS_FILLER) {
        return false;
    }
    if (marking->round == ROUND_GUESSES && shape->slot < marking->trace->slot_limit) {
        marking->trace->guessed[shape->slot] = 1;
    }
    marking->marked_any = true;
    return true;
}

/* Returns whether the bit was clear. */
static ALWAYS_INLINE bool set_bit(uint64_t *bits, size_t bit, bool is_shared) {
    uint64_t *word = &bits[bit / 64], mask = UINT64_C(1) << bit % 64;
    if (is_shared) {
        return !(__atomic_load_n(word, __ATOMIC_RELAXED) & mask) &&
               !(__atomic_fetch_or(word, mask, __ATOMIC_RELAXED) & mask);
    }
    uint64_t before = *word;
    *word = before | mask;
    return !(before & mask);
}

static void mark(struct marker *marker, vm_addr object) {
    struct marking *marking = marker->marking;
    if (object - heap.start < heap.end - heap.start &&
        (marking->round == ROUND_STRONG || (!is_marked(marking->bits, object) && passes_for_object(marking, object))) &&
        set_bit(marking->bits, heap_bit_of(object), marking->is_shared)) {
        keep(marker, &marker->stack, object);
    }
}

static void mark_object(void *marker, vm_addr object) {
    mark(marker, object);
}

static void mark_handle(void *marker, vm_addr slot) {
    mark(marker, vm_load64(slot));
}

static void mark_run(struct marker *marker, vm_addr slot, size_t count) {
    for (vm_addr end = slot + count * layout.reference_size; slot < end; slot += layout.reference_size) {
        mark(marker, reference_at(slot));
    }
}

static void mark_loader_data(struct marker *marker, vm_addr data) {
    struct marking *marking = marker->marking;
    pthread_mutex_lock(&marking->lock);
    uint64_t *seen = loader_data_is_known(data) ? map_insert(&marking->loader_data_seen, data) : &(uint64_t){1};
    bool is_new = seen && (*seen)++ == 0;
    marking->out_of_memory |= !seen;
    pthread_mutex_unlock(&marking->lock);
    if (is_new) {
        loader_data_visit(data, mark_handle, marker);
    }
}

static void mark_class(struct marker *marker, vm_addr klass) {
    mark_loader_data(marker, vm_load64(klass + layout.klass.loader_data));
}

static void scan_mirror(struct marker *marker, vm_addr mirror, const struct shape *shape) {
    uint64_t count = vm_load32(mirror + layout.mirror.static_count);
    if (shape->base_size + count * layout.reference_size <= object_size(mirror, shape)) {
        mark_run(marker, mirror + shape->base_size, count);
    }
    vm_addr klass = vm_load64(mirror + layout.mirror.klass);
    if (klass && (marker->marking->round == ROUND_STRONG || class_slot(klass))) {
        mark_class(marker, klass);
    }
}

/* The edges that oop maps leave out. */
static void scan_special(struct marker *marker, vm_addr object, const struct shape *shape) {
    enum round round = marker->marking->round;
    if (shape->kind == SHAPE_MIRROR) {
        scan_mirror(marker, object, shape);
    } else if (shape->kind == SHAPE_LOADER) {
        mark_loader_data(marker, vm_load64(object + layout.loader.loader_data));
    } else if (shape->kind == SHAPE_CHUNK) {
        if (round != ROUND_STRONG || chunk_is_mapped(object)) {
            chunk_visit(object, shape, mark_object, marker);
        } else {
            keep(marker, &marker->unmapped_chunks, object);
        }
    } else {
        mark_run(marker, object + layout.reference.discovered, 1);
        vm_addr referent = reference_at(object + layout.reference.referent);
        if (shape->kind == SHAPE_KEEPING_REFERENCE || round == ROUND_WEAK) {
            mark(marker, referent);
        } else if (referent) {
            keep(marker, &marker->referents, referent);
        }
    }
}

static void scan(struct marker *marker, vm_addr entry) {
    struct marking *marking = marker->marking;
    vm_addr object = entry & ((UINT64_C(1) << SLICE_SHIFT) - 1);
    const struct shape *shape = shape_of(object);
    if (!shape) {
        marking->nonsense = object;
        return;
    }
    uint32_t slot = shape->slot;
    if (slot < marking->trace->slot_limit && !atomic_load_explicit(&marking->class_seen[slot], memory_order_relaxed)) {
        marking->class_seen[slot] = 1;
        mark_class(marker, shape_klass(shape));
    }
    if (shape->kind == SHAPE_OBJECT_ARRAY) {
        size_t first = (entry >> SLICE_SHIFT) * SLICE_LENGTH, left = array_length(object) - first;
        if (left > SLICE_LENGTH) {
            keep(marker, &marker->stack, entry + (UINT64_C(1) << SLICE_SHIFT));
            left = SLICE_LENGTH;
        }
        mark_run(marker, object + shape->base_size + first * layout.reference_size, left);
        return;
    }
    for (size_t i = 0; i < shape->map_count; i++) {
        mark_run(marker, object + shape->maps[i].offset, shape->maps[i].count);
    }
    if (shape->kind > SHAPE_PRIMITIVE_ARRAY) {
        scan_special(marker, object, shape);
    }
}

/* Gives away the older half of the stack, which leads to more work than the newer. */
static void share(struct marker *marker) {
    struct marking *marking = marker->marking;
    address_list *stack = &marker->stack, *pool = &marking->pool;
    size_t given = stack->count / 2;
    pthread_mutex_lock(&marking->lock);
    if (!pool->count && vec_reserve(pool, given)) {
        memcpy(pool->items, stack->items, given * sizeof *stack->items);
        pool->count = given;
        stack->count -= given;
        memmove(stack->items, stack->items + given, stack->count * sizeof *stack->items);
        marking->hungry = 0;
        pthread_cond_broadcast(&marking->changed);
    }
    pthread_mutex_unlock(&marking->lock);
}

/* An atomic operation for each mark would cost a third of the time. So a thread marks in its own copy of a word of the
 * bitmap, and merges that when it needs the place. Two threads may then both scan an object, which does no harm. */
struct held_word {
    size_t index;
    uint64_t bits;
};

static ALWAYS_INLINE void merge_word(uint64_t *bits, const struct held_word *held) {
    if (held->bits & ~__atomic_load_n(&bits[held->index], __ATOMIC_RELAXED)) {
        __atomic_fetch_or(&bits[held->index], held->bits, __ATOMIC_RELAXED);
    }
}

static ALWAYS_INLINE bool set_held_bit(uint64_t *bits, struct held_word *words, size_t bit) {
    struct held_word *held = &words[bit / 64 % HELD_WORDS];
    if (held->index != bit / 64) {
        merge_word(bits, held);
        *held = (struct held_word){bit / 64, __atomic_load_n(&bits[bit / 64], __ATOMIC_RELAXED)};
    }
    return set_bit(&held->bits, bit % 64, false);
}

/* What the inner loop keeps in registers. */
struct hand {
    struct held_word *held;
    vm_addr *top, *limit;
    uint64_t *bits;
    uintptr_t start, size, base, shift, align_shift;
};

/* The first round's `mark_run`, where the stack is known to have room. */
static ALWAYS_INLINE void mark_plain_run(struct hand *hand, vm_addr slot, size_t count, bool is_narrow,
                                         bool is_shared) {
    for (size_t i = 0; i < count; i++) {
        vm_addr bits = is_narrow ? vm_load32(slot + i * 4) : vm_load64(slot + i * 8);
        vm_addr object = is_narrow ? hand->base + (bits << hand->shift) : bits;
        size_t bit = (object - hand->start) >> hand->align_shift;
        if (bits && object - hand->start < hand->size &&
            (is_shared ? set_held_bit(hand->bits, hand->held, bit) : set_bit(hand->bits, bit, false))) {
            *hand->top++ = object;
        }
    }
}

/* The first round's `scan` of an ordinary object. Returns false, having done nothing, for any other. */
static ALWAYS_INLINE bool scan_plain(struct hand *hand, const struct marking *marking, const struct shape *shape,
                                     vm_addr object, bool is_narrow, bool is_shared) {
    if (!shape || shape->kind > SHAPE_PRIMITIVE_ARRAY || shape->slot >= marking->trace->slot_limit ||
        !atomic_load_explicit(&marking->class_seen[shape->slot], memory_order_relaxed)) {
        return false;
    }
    size_t length = shape->kind == SHAPE_OBJECT_ARRAY ? array_length(object) : 0;
    if (length > SLICE_LENGTH || hand->top + length + shape->base_size / 4 > hand->limit) {
        return false;
    }
    mark_plain_run(hand, object + shape->base_size, length, is_narrow, is_shared);
    for (const struct oop_map *map = shape->maps, *end = map + shape->map_count; map != end; map++) {
        mark_plain_run(hand, object + map->offset, map->count, is_narrow, is_shared);
    }
    return true;
}

static ALWAYS_INLINE void drain_with(struct marker *marker, bool is_narrow, bool is_shared) {
    const struct marking *marking = marker->marking;
    const struct layout own = layout;
    address_list *stack = &marker->stack;
    struct held_word held[HELD_WORDS] = {0};
    struct hand hand = {held,
                        stack->items + stack->count,
                        stack->items + stack->capacity,
                        marking->bits,
                        heap.start,
                        heap.end - heap.start,
                        own.reference_base,
                        own.reference_shift,
                        own.align_shift};
    const struct shape_table *table = shape_table;
    vm_addr waiting[PIPELINE];
    for (size_t taken = 0, scanned = 0;;) {
        while (hand.top != stack->items && taken - scanned < PIPELINE) {
            vm_addr entry = *--hand.top;
            __builtin_prefetch(vm_pointer(entry));
            __builtin_prefetch(vm_pointer(entry + 24));
            waiting[taken++ % PIPELINE] = entry;
        }
        if (scanned == taken) {
            break;
        }
        vm_addr entry = waiting[scanned++ % PIPELINE];
        /* Now and then an object takes the slow way, which also makes room and shares work. */
        if (scanned % 1024 && !(entry >> SLICE_SHIFT)) {
            uint64_t key = vm_load64(entry + own.key_offset) >> own.key_shift & own.key_mask;
            if (scan_plain(&hand, marking, shape_probe(table, table->shift, key), entry, is_narrow, is_shared)) {
                continue;
            }
        }
        stack->count = (size_t)(hand.top - stack->items);
        scan(marker, entry);
        if (stack->count > 1 && marking->hungry) {
            share(marker);
        }
        (void)vec_reserve(stack, stack->count + SPARE_ENTRIES);
        hand.top = stack->items + stack->count;
        hand.limit = stack->items + stack->capacity;
        table = shape_table;
    }
    stack->count = 0;
    for (size_t i = 0; i < HELD_WORDS; i++) {
        merge_word(hand.bits, &held[i]);
    }
}

static void drain_fast(struct marker *marker) {
    if (layout.reference_size != 4) {
        drain_with(marker, false, marker->marking->is_shared);
    } else if (marker->marking->is_shared) {
        drain_with(marker, true, true);
    } else {
        drain_with(marker, true, false);
    }
}

static void drain(struct marker *marker) {
    while (marker->stack.count) {
        scan(marker, marker->stack.items[--marker->stack.count]);
    }
}

static void work(void *context, size_t worker) {
    struct marking *marking = context;
    struct marker *marker = &marking->markers[worker];
    pthread_mutex_lock(&marking->lock);
    while (marking->pool.count || marking->busy) {
        if (!marking->pool.count) {
            marking->hungry = 1;
            pthread_cond_wait(&marking->changed, &marking->lock);
            continue;
        }
        address_list empty = marker->stack;
        marker->stack = marking->pool;
        marking->pool = empty;
        marking->busy++;
        pthread_mutex_unlock(&marking->lock);
        drain_fast(marker);
        pthread_mutex_lock(&marking->lock);
        marking->busy--;
    }
    pthread_cond_broadcast(&marking->changed);
    pthread_mutex_unlock(&marking->lock);
}

static void mark_strongly(struct marking *marking, size_t threads) {
    struct marker *marker = &marking->markers[0];
    jmethodID previous = NULL;
    VEC_EACH (root, marking->trace->roots) {
        mark(marker, root->object);
        if (root->method && root->method != previous) {
            mark_class(marker, method_holder(root->method));
            previous = root->method;
        }
    }
    threads_visit_roots(mark_object, marker);
    marking->pool = marker->stack;
    marker->stack = (address_list){0};
    marking->is_shared = threads > 1;
    workers_run(work, marking, threads);
    marking->is_shared = false;
}

static void mark_guesses(struct marking *marking) {
    marking->round = ROUND_GUESSES;
    for (size_t i = 0; i < MAX_WORKERS; i++) {
        VEC_EACH (chunk, &marking->markers[i].unmapped_chunks) {
            chunk_visit(*chunk, shape_of(*chunk), mark_object, &marking->markers[0]);
        }
    }
    drain(&marking->markers[0]);
}

static void mark_weakly(struct marking *marking, uint64_t *bits) {
    marking->round = ROUND_WEAK;
    marking->bits = bits;
    marking->marked_any = false;
    for (size_t i = 0; i < MAX_WORKERS; i++) {
        VEC_EACH (referent, &marking->markers[i].referents) {
            if (heap_stretch_of(*referent) && !is_marked(marking->trace->reached, *referent)) {
                mark(&marking->markers[0], *referent);
            }
        }
    }
    drain(&marking->markers[0]);
    marking->trace->weakly_held = marking->marked_any ? bits : NULL;
}

static size_t bitmap_words(void) {
    return heap_bit_of(heap.end) / 64 + 1;
}

static void marking_finish(struct marking *marking) {
    for (size_t i = 0; i < MAX_WORKERS; i++) {
        vec_finish(&marking->markers[i].stack);
        vec_finish(&marking->markers[i].referents);
        vec_finish(&marking->markers[i].unmapped_chunks);
    }
    vec_finish(&marking->pool);
    map_finish(&marking->loader_data_seen);
    free(marking->class_seen);
}

bool trace_init(struct trace *trace, const root_list *roots, size_t threads, struct error *err) {
    /* Only the pages of the bitmaps that get a mark take memory. */
    uint64_t *bits = mmap(NULL, 2 * bitmap_words() * sizeof *bits, PROT_READ | PROT_WRITE,
                          MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    *trace = (struct trace){.roots = roots, .reached = bits == MAP_FAILED ? NULL : bits};
    trace->slot_limit = classes_slot_limit();
    trace->guessed = calloc(trace->slot_limit, 1);
    struct marking marking = {.trace = trace,
                              .bits = bits,
                              .class_seen = calloc(trace->slot_limit, 1),
                              .lock = PTHREAD_MUTEX_INITIALIZER,
                              .changed = PTHREAD_COND_INITIALIZER};
    for (size_t i = 0; i < MAX_WORKERS; i++) {
        marking.markers[i].marking = &marking;
    }
    bool ready = roots && trace->reached && trace->guessed && marking.class_seen;
    if (ready && heap_used() >= HUGE_BITMAP_FROM) {
        madvise(bits, bitmap_words() * sizeof *bits, MADV_HUGEPAGE);
    }
    if (ready) {
        mark_strongly(&marking, threads);
        mark_guesses(&marking);
        mark_weakly(&marking, bits + bitmap_words());
    }
    marking_finish(&marking);
    if (marking.nonsense) {
        return error_set(err, "a reference leads to no known object at 0x%" PRIxPTR, marking.nonsense);
    }
    return (ready && !marking.out_of_memory) || error_no_memory(err);
}

void trace_finish(struct trace *trace) {
    if (trace->reached) {
        munmap(vm_pointer((vm_addr)trace->reached), 2 * bitmap_words() * sizeof(uint64_t));
    }
    free(trace->guessed);
    *trace = (struct trace){0};
}
