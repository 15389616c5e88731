/* The address of the next object depends on the class of this one, so a single walk spends its time waiting for loads.
 * A walker therefore steps through several ranges at once, one in each lane. Its fast loop handles only the plain case
 * and makes no call; anything else goes through `step_slowly`, which can do everything. */
#include "agent/hotspot/walker.h"

#include "agent/hotspot/objects.h"
#include "agent/hotspot/workers.h"
#include "common/random.h"

/* The fast loop reads this much of every object, so that it needs no branch for arrays. */
#define PEEK_BYTES 24
#define PREFETCH_BYTES 512

/* What a walker has seen of one class. Picking is stratified: one at random from each block of `stride` firsts. */
struct cell {
    uint64_t bytes[WALKER_LANES];
    uint32_t objects[WALKER_LANES];
    uint32_t firsts, next_pick, stride, picks;
};

struct lane {
    const struct range *range;
    vm_addr at, end;
    uint64_t mask, wanted; /* A first survivor's mark word has `wanted` under `mask`. */
    VEC(uint32_t) touched;
};

struct walker {
    _Alignas(64) struct walk_job *job;
    struct lane lanes[WALKER_LANES];
    VEC(struct cell) cells;
    VEC(uint32_t) picking;
    struct walk found;
    uint64_t random;
};

/* Kept between walks for the sake of their cells, which every walk leaves zeroed. */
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

static void choose_in_block(struct walker *walker, struct cell *cell, uint64_t start) {
    uint64_t chosen = start + (cell->stride > 1 ? random_below(&walker->random, cell->stride) : 0);
    cell->next_pick = chosen < UINT32_MAX ? (uint32_t)chosen : UINT32_MAX;
}

/* Strides are powers of two, so blocks stay aligned when they double. */
static void consider(struct walker *walker, struct cell *cell, uint32_t slot, vm_addr object) {
    uint32_t index = cell->firsts++;
    if (index == 0) {
        uint32_t stride = walker->job->stride(slot);
        walker->found.out_of_memory |= !vec_push(&walker->picking, slot);
        cell->stride = stride ? 1u << (31 - __builtin_clz(stride)) : 0;
        choose_in_block(walker, cell, stride ? 0 : UINT32_MAX);
    }
    if (index == cell->next_pick) {
        walker->found.out_of_memory |=
            !vec_push(&walker->found.picks, (struct pick){object, slot, (float)cell->stride});
        uint64_t next_block = (uint64_t)(index | (cell->stride - 1)) + 1;
        if (++cell->picks >= walker->job->max_picks && !(next_block & cell->stride)) {
            cell->picks = 0;
            cell->stride *= 2;
        }
        choose_in_block(walker, cell, next_block);
    }
}

/* Counts the object and returns its size, or 0 if the walk must stop. */
static inline uint64_t count_object(struct walker *walker, size_t index, vm_addr object) {
    struct lane *lane = &walker->lanes[index];
    uint64_t room = lane->range->limit - object;
    const struct shape *shape = room >= layout.key_offset + sizeof(uint64_t) ? shape_of(object) : NULL;
    uint64_t size = shape && shape->base_size <= room ? object_size(object, shape) : 0;
    if (!size || size > room || size & layout.align_mask) {
        walker->job->nonsense = object;
        return 0;
    }
    uint32_t slot = shape->slot;
    if (!vec_extend(&walker->cells, (size_t)slot + 1) ||
        (!walker->cells.items[slot].objects[index] && !vec_push(&lane->touched, slot))) {
        walker->found.out_of_memory = true;
        return 0;
    }
    struct cell *cell = &walker->cells.items[slot];
    cell->objects[index]++;
    cell->bytes[index] += size;
    if (lane->range->firsts != FIRSTS_NONE && walker_is_first(lane->range->firsts, object)) {
        consider(walker, cell, slot, object);
    }
    return size;
}

static bool step_slowly(struct walker *walker, size_t index) {
    uint64_t size = count_object(walker, index, walker->lanes[index].at);
    walker->lanes[index].at += size;
    return size != 0;
}

/* Steps the first `count` lanes until one of them meets something unusual or its end, and returns that lane. */
static inline __attribute__((always_inline)) size_t step_fast(struct walker *walker, const size_t count,
                                                              const bool picking, const uintptr_t key_offset,
                                                              const uintptr_t key_shift, const uintptr_t key_mask,
                                                              const uintptr_t length_offset) {
    const struct shape_table *table = shape_table;
    const unsigned hash_shift = table->shift;
    const uint64_t align_mask = layout.align_mask;
    struct cell *const cells = walker->cells.items;
    const size_t cell_count = walker->cells.count;
    for (;;) {
#pragma GCC unroll 4
        for (size_t i = 0; i < count; i++) {
            struct lane *lane = &walker->lanes[i];
            vm_addr at = lane->at;
            if (__builtin_expect(at + PEEK_BYTES > lane->end, 0)) {
                return i;
            }
            __builtin_prefetch(vm_pointer(at + PREFETCH_BYTES));
            const struct shape *shape =
                shape_probe(table, hash_shift, vm_load64(at + key_offset) >> key_shift & key_mask);
            if (__builtin_expect(!shape || shape->plain_slot >= cell_count, 0)) {
                return i;
            }
            struct cell *cell = &cells[shape->plain_slot];
            uint64_t elements = (uint64_t)vm_load32(at + length_offset) * shape->element_size;
            uint64_t size = (shape->base_size + elements + align_mask) & ~align_mask;
            if (__builtin_expect(at + size > lane->end || !cell->objects[i], 0)) {
                return i;
            }
            if (picking) {
                uint64_t mark = vm_load64(at);
                uint32_t firsts = cell->firsts + ((mark & lane->mask) == lane->wanted);
                if (__builtin_expect(firsts > cell->next_pick || (mark & MARK_LOCK_BITS) != MARK_UNLOCKED, 0)) {
                    return i;
                }
                cell->firsts = firsts;
            }
            cell->objects[i]++;
            cell->bytes[i] += size;
            lane->at = at + size;
        }
    }
}

static size_t step(struct walker *walker, size_t count, bool picking) {
    /* The usual case gets a loop of its own, with the layout as constants. */
    if (count == WALKER_LANES && layout.length_offset == 12) {
        return picking ? step_fast(walker, WALKER_LANES, true, 8, 0, UINT32_MAX, 12)
                       : step_fast(walker, WALKER_LANES, false, 8, 0, UINT32_MAX, 12);
    }
    return step_fast(walker, count, picking, layout.key_offset, layout.key_shift, layout.key_mask,
                     layout.length_offset);
}

static bool count_marked(struct walker *walker, size_t index) {
    const struct range *range = walker->lanes[index].range;
    size_t first = heap_bit_of(range->start), last = heap_bit_of(range->end);
    for (size_t bit = first & ~(size_t)63; bit < last; bit += 64) {
        uint64_t bits = range->marks[bit / 64];
        bits &= bit < first ? UINT64_MAX << (first - bit) : UINT64_MAX;
        bits &= last - bit < 64 ? ~(UINT64_MAX << (last - bit)) : UINT64_MAX;
        for (; bits; bits &= bits - 1) {
            vm_addr object = heap.start + ((bit + (size_t)__builtin_ctzll(bits)) << layout.align_shift);
            __builtin_prefetch(vm_pointer(object + 2 * (vm_addr)PREFETCH_BYTES));
            if (!count_object(walker, index, object)) {
                return false;
            }
        }
    }
    return true;
}

static void close_lane(struct walker *walker, size_t index) {
    struct lane *lane = &walker->lanes[index];
    VEC_EACH (slot, &lane->touched) {
        struct cell *cell = &walker->cells.items[*slot];
        struct range_count count = {lane->range->stretch, *slot, cell->objects[index], (int64_t)cell->bytes[index]};
        walker->found.out_of_memory |= !vec_push(&walker->found.counts, count);
        cell->objects[index] = 0;
        cell->bytes[index] = 0;
    }
    lane->touched.count = 0;
}

/* Puts the next range that has to be stepped through into the lane. Those with marks it counts on the way. */
static bool open_lane(struct walker *walker, size_t index) {
    struct walk_job *job = walker->job;
    struct lane *lane = &walker->lanes[index];
    for (size_t next; !job->nonsense && (next = job->next_range++) < job->walk->ranges.count;) {
        const struct range *range = lane->range = &job->walk->ranges.items[next];
        lane->at = range->start;
        lane->end = range->end;
        lane->mask = first_marks[range->firsts].mask;
        lane->wanted = first_marks[range->firsts].wanted;
        if (!range->marks) {
            return true;
        }
        bool counted = count_marked(walker, index);
        close_lane(walker, index);
        if (!counted) {
            break;
        }
    }
    return false;
}

/* Keeps the open lanes in front. */
static void move_lane(struct walker *walker, size_t from, size_t to) {
    close_lane(walker, from);
    struct lane moved = walker->lanes[from];
    walker->lanes[from].touched = walker->lanes[to].touched;
    walker->lanes[to] = moved;
}

static void hand_in(struct walker *walker) {
    struct walk *found = &walker->found, *walk = walker->job->walk;
    VEC_EACH (slot, &walker->picking) {
        found->out_of_memory |=
            !vec_push(&found->firsts, (struct first_count){*slot, walker->cells.items[*slot].firsts});
        walker->cells.items[*slot] = (struct cell){0};
    }
    walker->picking.count = 0;
    if (found->out_of_memory) {
        vec_finish(&walker->cells);
    }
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
    size_t open = 0;
    while (open < WALKER_LANES && open_lane(walker, open)) {
        open++;
    }
    while (open) {
        size_t index = step(walker, open, walker->job->stride != NULL);
        struct lane *lane = &walker->lanes[index];
        if (lane->at < lane->end && step_slowly(walker, index)) {
            continue;
        }
        close_lane(walker, index);
        if (!open_lane(walker, index) && index != --open) {
            move_lane(walker, open, index);
        }
    }
    hand_in(walker);
}
