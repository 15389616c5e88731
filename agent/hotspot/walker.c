/* The address of the next object depends on the class of this one, so a single walk spends its time waiting for loads.
 * A walker therefore steps through several ranges at once, one in each lane. It has a hash table of its own with a cell
 * for each class that it has met, so that one cache line gives an object's size and takes its count. Its fast loops
 * handle only the plain case and make no call; anything else goes through `count_object`, which can do everything. */
#include "agent/hotspot/walker.h"

#include "agent/hotspot/objects.h"
#include "agent/hotspot/workers.h"
#include "common/random.h"

/* The fast loops read this much of every object, so that they need no branch for arrays. */
#define PEEK_BYTES 24
#define PREFETCH_BYTES 1024
#define FIRST_TABLE_BITS 10
/* A sum holds bytes in its low bits and objects above them, so a lane is emptied before either can overflow. */
#define ONE_OBJECT (UINT64_C(1) << 36)
#define LEG_BYTES (UINT64_C(1) << 30)
#define ODD_SIZE UINT32_MAX

/* Picking is stratified: one at random from each block of `stride` first survivors. */
struct cell {
    _Alignas(64) uint64_t key;
    uint32_t rounded_size; /* The base size plus the alignment mask, or ODD_SIZE, which no leg has room for. */
    uint16_t element_size, stride_shift;
    uint32_t until_pick; /* First survivors to pass before the next pick. */
    uint32_t next_pick, picks, slot;
    uint64_t sums[WALKER_LANES];
};

struct lane {
    const struct range *range;
    vm_addr at, end;       /* The leg that it is on. */
    uint64_t mask, wanted; /* A first survivor's mark word has `wanted` under `mask`. */
    VEC(uint64_t) touched; /* Keys. */
};

struct walker {
    _Alignas(64) struct walk_job *job;
    struct lane lanes[WALKER_LANES];
    struct cell *cells;
    unsigned bits;
    VEC(uint32_t) used;
    struct walk found;
    uint64_t random;
};

/* Kept between walks for the sake of their tables, which every walk leaves empty. */
static struct walker walkers[MAX_WORKERS];

static const struct {
    uint64_t mask, wanted;
} first_marks[] = {
    [FIRSTS_NONE] = {0, 1},
    [FIRSTS_ALL] = {0, 0},
    [FIRSTS_AGE_0] = {MARK_AGE_BITS, 0},
    [FIRSTS_AGE_1] = {MARK_AGE_BITS, 1 << MARK_AGE_SHIFT},
};

bool walker_is_first(enum firsts firsts, vm_addr object) {
    uint64_t mask = first_marks[firsts].mask;
    return ((mask ? object_mark(object) : 0) & mask) == first_marks[firsts].wanted;
}

/* The key's cell, or the empty one where it belongs. The table has spare cells at its end, so that no probe wraps. */
static inline struct cell *probe(struct cell *cells, unsigned bits, uint64_t key) {
    struct cell *cell = &cells[(uint32_t)key * 0x9E3779B1u >> (32 - bits)];
    while (__builtin_expect(cell->key != key, 0) && cell->key) {
        cell++;
    }
    return cell;
}

static struct cell *cells_create(unsigned bits) {
    size_t size = sizeof(struct cell) * 3 << (bits - 1);
    struct cell *cells = aligned_alloc(_Alignof(struct cell), size);
    return cells ? memset(cells, 0, size) : NULL;
}

static bool grow(struct walker *walker) {
    unsigned bits = walker->bits + 1;
    struct cell *cells = cells_create(bits);
    if (!cells) {
        return false;
    }
    VEC_EACH (index, &walker->used) {
        struct cell *cell = probe(cells, bits, walker->cells[*index].key);
        *cell = walker->cells[*index];
        *index = (uint32_t)(cell - cells);
    }
    free(walker->cells);
    walker->cells = cells;
    walker->bits = bits;
    return true;
}

static struct cell *cell_for(struct walker *walker, const struct shape *shape) {
    struct cell *cell = probe(walker->cells, walker->bits, shape->key);
    if (cell->key) {
        return cell;
    }
    if ((walker->used.count + 1) >> (walker->bits - 1) && !grow(walker)) {
        return NULL;
    }
    cell = probe(walker->cells, walker->bits, shape->key);
    if (!vec_push(&walker->used, (uint32_t)(cell - walker->cells))) {
        return NULL;
    }
    uint32_t rounded_size = shape->kind >= SHAPE_MIRROR ? ODD_SIZE : shape->base_size + (uint32_t)layout.align_mask;
    *cell = (struct cell){
        .key = shape->key, .rounded_size = rounded_size, .element_size = shape->element_size, .slot = shape->slot};
    return cell;
}

static uint32_t firsts_in(const struct cell *cell) {
    return cell->next_pick - cell->until_pick;
}

/* `passed` first survivors are behind, and the block starts at `start`. */
static void choose_in_block(struct walker *walker, struct cell *cell, uint32_t passed, uint64_t start) {
    uint64_t chosen = start + (random_next(&walker->random) & ((UINT64_C(1) << cell->stride_shift) - 1));
    cell->next_pick = chosen < UINT32_MAX ? (uint32_t)chosen : UINT32_MAX;
    cell->until_pick = cell->next_pick - passed;
}

/* Strides are powers of two, so blocks stay aligned when they double. */
static void consider(struct walker *walker, struct cell *cell, vm_addr object) {
    uint32_t index = firsts_in(cell);
    if (index == 0) {
        uint32_t stride = walker->job->stride(cell->slot);
        cell->stride_shift = stride ? (uint16_t)(31 - __builtin_clz(stride)) : 0;
        choose_in_block(walker, cell, 0, stride ? 0 : UINT32_MAX);
    }
    if (cell->until_pick) {
        cell->until_pick--;
        return;
    }
    uint32_t stride = 1u << cell->stride_shift;
    walker->found.out_of_memory |= !vec_push(&walker->found.picks, (struct pick){object, cell->slot, (float)stride});
    uint64_t next_block = (uint64_t)(index | (stride - 1)) + 1;
    if (++cell->picks >= walker->job->max_picks && !(next_block & stride)) {
        cell->picks = 0;
        cell->stride_shift++;
    }
    choose_in_block(walker, cell, index + 1, next_block);
}

/* Counts the object and returns its size, or 0 if the walk must stop. */
static uint64_t count_object(struct walker *walker, size_t index, vm_addr object) {
    struct lane *lane = &walker->lanes[index];
    uint64_t room = lane->range->limit - object;
    const struct shape *shape = room >= layout.key_offset + sizeof(uint64_t) ? shape_of(object) : NULL;
    uint64_t size = shape && shape->base_size <= room ? object_size(object, shape) : 0;
    if (!size || size > room || size & layout.align_mask) {
        walker->job->nonsense = object;
        return 0;
    }
    struct cell *cell = cell_for(walker, shape);
    if (!cell || (!cell->sums[index] && !vec_push(&lane->touched, cell->key))) {
        walker->found.out_of_memory = true;
        return 0;
    }
    cell->sums[index] += ONE_OBJECT + size;
    if (walker_is_first(lane->range->firsts, object)) {
        consider(walker, cell, object);
    }
    return size;
}

/* What the fast loops need at hand. Where it is made of constants, the compiler writes a loop for just that case. */
struct gear {
    struct cell *cells;
    unsigned bits;
    bool picking;
    uintptr_t key_offset, key_shift, key_mask, length_offset, align_mask;
};

static ALWAYS_INLINE struct gear gear_for(const struct walker *walker, bool is_usual, bool picking) {
    if (is_usual) {
        return (struct gear){walker->cells, walker->bits, picking, 8, 0, UINT32_MAX, 12, 7};
    }
    return (struct gear){walker->cells,   walker->bits,         picking,          layout.key_offset, layout.key_shift,
                         layout.key_mask, layout.length_offset, layout.align_mask};
}

static bool layout_is_usual(void) {
    return layout.length_offset == 12 && layout.align_mask == 7;
}

/* Counts a plain object that ends by `last`, and moves past it. Otherwise it changes nothing and returns false. */
static ALWAYS_INLINE bool count_plain(struct gear gear, const struct lane *lane, size_t index, vm_addr *at,
                                      vm_addr last) {
    vm_addr object = *at;
    __builtin_prefetch(vm_pointer(object + PREFETCH_BYTES));
    struct cell *cell =
        probe(gear.cells, gear.bits, vm_load64(object + gear.key_offset) >> gear.key_shift & gear.key_mask);
    uint64_t elements = (uint64_t)vm_load32(object + gear.length_offset) * cell->element_size;
    uint64_t size = (cell->rounded_size + elements) & ~gear.align_mask;
    if (__builtin_expect(!cell->sums[index] || object + size > last, 0)) {
        return false;
    }
    if (gear.picking) {
        uint64_t mark = vm_load64(object);
        uint32_t until_pick;
        if (__builtin_expect(
                __builtin_sub_overflow(cell->until_pick, (mark & lane->mask) == lane->wanted, &until_pick) ||
                    (mark & MARK_LOCK_BITS) != MARK_UNLOCKED,
                0)) {
            return false;
        }
        cell->until_pick = until_pick;
    }
    cell->sums[index] += ONE_OBJECT + size;
    *at = object + size;
    return true;
}

/* Steps the first `count` lanes until one of them meets something unusual or nears its end, and returns that lane. */
static ALWAYS_INLINE size_t step_fast(struct walker *walker, size_t count, struct gear gear) {
    struct lane *lanes = walker->lanes;
    for (size_t i = 0; i < count; i++) {
        if (lanes[i].at + PEEK_BYTES > lanes[i].end) {
            return i;
        }
    }
    vm_addr at[WALKER_LANES];
    size_t stopped = count;
    for (size_t i = 0; i < WALKER_LANES; i++) {
        at[i] = lanes[i].at;
    }
    while (stopped == count) {
#pragma GCC unroll 4
        for (size_t i = 0; i < WALKER_LANES; i++) {
            if (i < count && !count_plain(gear, &lanes[i], i, &at[i], lanes[i].end - PEEK_BYTES)) {
                stopped = i;
                break;
            }
        }
    }
    for (size_t i = 0; i < WALKER_LANES; i++) {
        lanes[i].at = at[i];
    }
    return stopped;
}

static __attribute__((noinline)) size_t step(struct walker *walker, size_t count) {
    bool picking = walker->job->stride != NULL;
    if (count < WALKER_LANES || !layout_is_usual()) {
        return step_fast(walker, count, gear_for(walker, false, picking));
    }
    return picking ? step_fast(walker, WALKER_LANES, gear_for(walker, true, true))
                   : step_fast(walker, WALKER_LANES, gear_for(walker, true, false));
}

static ALWAYS_INLINE bool count_marked_with(struct walker *walker, size_t index, bool is_usual, bool picking) {
    const struct lane *lane = &walker->lanes[index];
    const struct range *range = lane->range;
    const size_t first = heap_bit_of(range->start), last = heap_bit_of(range->end);
    const vm_addr start = heap.start, safe_end = range->end - PEEK_BYTES;
    const uintptr_t shift = is_usual ? 3 : layout.align_shift;
    struct gear gear = gear_for(walker, is_usual, picking);
    for (size_t bit = first & ~(size_t)63; bit < last; bit += 64) {
        uint64_t bits = range->marks[bit / 64];
        bits &= bit < first ? UINT64_MAX << (first - bit) : UINT64_MAX;
        bits &= last - bit < 64 ? ~(UINT64_MAX << (last - bit)) : UINT64_MAX;
        for (; bits; bits &= bits - 1) {
            vm_addr object = start + ((bit + (size_t)__builtin_ctzll(bits)) << shift);
            if (object > safe_end || !count_plain(gear, lane, index, &object, safe_end)) {
                if (!count_object(walker, index, object)) {
                    return false;
                }
                gear = gear_for(walker, is_usual, picking);
            }
        }
    }
    return true;
}

static bool count_marked(struct walker *walker, size_t index) {
    return layout_is_usual() && !walker->job->stride ? count_marked_with(walker, index, true, false)
                                                     : count_marked_with(walker, index, false, walker->job->stride);
}

static void empty_lane(struct walker *walker, size_t index) {
    struct lane *lane = &walker->lanes[index];
    VEC_EACH (key, &lane->touched) {
        struct cell *cell = probe(walker->cells, walker->bits, *key);
        struct range_count count = {lane->range->stretch, cell->slot, (int64_t)(cell->sums[index] / ONE_OBJECT),
                                    (int64_t)(cell->sums[index] % ONE_OBJECT)};
        walker->found.out_of_memory |= !vec_push(&walker->found.counts, count);
        cell->sums[index] = 0;
    }
    lane->touched.count = 0;
}

static bool next_leg(struct lane *lane) {
    lane->end = lane->at + LEG_BYTES < lane->range->end ? lane->at + LEG_BYTES : lane->range->end;
    return lane->at < lane->end;
}

/* Puts the next range that has to be stepped through into the lane. Those with marks it counts on the way. */
static bool open_lane(struct walker *walker, size_t index) {
    struct walk_job *job = walker->job;
    struct lane *lane = &walker->lanes[index];
    for (size_t next; !job->nonsense && (next = job->next_range++) < job->walk->ranges.count;) {
        const struct range *range = lane->range = &job->walk->ranges.items[next];
        lane->at = range->start;
        lane->mask = first_marks[range->firsts].mask;
        lane->wanted = first_marks[range->firsts].wanted;
        if (!range->marks) {
            return next_leg(lane);
        }
        bool counted = count_marked(walker, index);
        empty_lane(walker, index);
        if (!counted) {
            break;
        }
    }
    return false;
}

/* Keeps the open lanes in front. */
static void move_lane(struct walker *walker, size_t from, size_t to) {
    empty_lane(walker, from);
    struct lane moved = walker->lanes[from];
    walker->lanes[from].touched = walker->lanes[to].touched;
    walker->lanes[to] = moved;
}

static void step_through(struct walker *walker) {
    size_t open = 0;
    while (open < WALKER_LANES && open_lane(walker, open)) {
        open++;
    }
    while (open) {
        size_t index = step(walker, open);
        struct lane *lane = &walker->lanes[index];
        uint64_t size = count_object(walker, index, lane->at);
        lane->at += size;
        if (size && lane->at < lane->end) {
            continue;
        }
        empty_lane(walker, index);
        if (!(size && next_leg(lane)) && !open_lane(walker, index) && index != --open) {
            move_lane(walker, open, index);
        }
    }
}

static void hand_in(struct walker *walker) {
    struct walk *found = &walker->found, *walk = walker->job->walk;
    VEC_EACH (index, &walker->used) {
        struct cell *cell = &walker->cells[*index];
        found->out_of_memory |=
            firsts_in(cell) && !vec_push(&found->firsts, (struct first_count){cell->slot, firsts_in(cell), 0});
        *cell = (struct cell){0};
    }
    walker->used.count = 0;
    pthread_mutex_lock(&walker->job->lock);
    walk->out_of_memory |= found->out_of_memory || !vec_append(&walk->counts, &found->counts) ||
                           !vec_append(&walk->firsts, &found->firsts) || !vec_append(&walk->picks, &found->picks);
    pthread_mutex_unlock(&walker->job->lock);
    walk_finish(found);
}

void walker_work(void *context, size_t worker) {
    struct walker *walker = &walkers[worker];
    walker->job = context;
    walker->random += worker;
    if (!walker->cells) {
        walker->cells = cells_create(walker->bits = FIRST_TABLE_BITS);
    }
    if (walker->cells) {
        step_through(walker);
    } else {
        walker->found.out_of_memory = true;
        walker->used.count = 0;
    }
    hand_in(walker);
}
