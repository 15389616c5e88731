#include "agent/hotspot/walk.h"

#include "agent/hotspot/walker.h"
#include "agent/hotspot/workers.h"

#include <inttypes.h>

/* Parts of this size keep all lanes busy, and below a few of them another thread would come too late to help. */
#define PART_BYTES (UINT64_C(1) << 19)
#define BYTES_PER_THREAD (2 * PART_BYTES)

static int by_start(const void *a, const void *b) {
    return COMPARE(((const struct range *)a)->start, ((const struct range *)b)->start);
}

void walk_add(struct walk *walk, const struct stretch *stretch, vm_addr start, vm_addr end, enum firsts firsts,
              mark_bitmap marks) {
    struct range range = {start, end, stretch->top, marks, (uint32_t)(stretch - heap.stretches), firsts};
    if (start >= end || stretch->kind == STRETCH_HUMONGOUS_TAIL) {
        return;
    }
    if (stretch->kind == STRETCH_HUMONGOUS) {
        /* A weak reference would keep G1 from freeing the object early, so it is never picked. */
        range = (struct range){start, start + layout.align_mask + 1, heap.end, marks, range.stretch, FIRSTS_NONE};
    } else if (!marks) {
        range.limit = end;
    }
    /* With marks to go by, a range can be cut anywhere. */
    for (; marks && range.end - range.start > 16 * PART_BYTES; range.start += 8 * PART_BYTES) {
        struct range part = range;
        part.end = part.start + 8 * PART_BYTES;
        walk->out_of_memory |= !vec_push(&walk->ranges, part);
    }
    walk->out_of_memory |= !vec_push(&walk->ranges, range);
}

uint64_t walk_bytes(const struct walk *walk) {
    uint64_t bytes = 0;
    VEC_EACH (range, &walk->ranges) {
        bytes += range->end - range->start;
    }
    return bytes;
}

static struct range *range_of(const struct walk *walk, vm_addr address) {
    size_t low = 0;
    for (size_t high = walk->ranges.count; low < high;) {
        size_t middle = (low + high) / 2;
        if (walk->ranges.items[middle].end <= address) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low < walk->ranges.count && walk->ranges.items[low].start <= address ? &walk->ranges.items[low] : NULL;
}

bool walk_has_long_range(const struct walk *walk) {
    uint64_t fair_share = walk_bytes(walk) / (workers_count() * WALKER_LANES);
    VEC_EACH (range, &walk->ranges) {
        uint64_t bytes = range->end - range->start;
        if (!range->marks && bytes > 2 * PART_BYTES && bytes > fair_share) {
            return true;
        }
    }
    return false;
}

static int by_address(const void *a, const void *b) {
    return COMPARE(*(const vm_addr *)a, *(const vm_addr *)b);
}

void walk_cut(struct walk *walk, const vm_addr *objects, size_t count) {
    VEC(vm_addr) cuts = {0};
    vec_sort(&walk->ranges, by_start);
    for (size_t i = 0; i < count; i++) {
        const struct range *range = range_of(walk, objects[i]);
        if (range && !range->marks && !vec_push(&cuts, objects[i])) {
            break;
        }
    }
    vec_sort(&cuts, by_address);
    size_t cut = 0;
    for (size_t i = 0, whole = walk->ranges.count; i < whole; i++) {
        for (; cut < cuts.count && cuts.items[cut] < walk->ranges.items[i].end; cut++) {
            struct range part = walk->ranges.items[i];
            part.end = part.limit = cuts.items[cut];
            if (part.end - part.start >= PART_BYTES && vec_push(&walk->ranges, part)) {
                walk->ranges.items[i].start = part.end;
            }
        }
    }
    vec_finish(&cuts);
}

bool walk_run(struct walk *walk, uint32_t (*stride)(uint32_t slot), uint32_t max_picks, size_t threads,
              struct error *err) {
    struct walk_job job = {.walk = walk, .stride = stride, .max_picks = max_picks, .lock = PTHREAD_MUTEX_INITIALIZER};
    size_t useful = walk_bytes(walk) / BYTES_PER_THREAD;
    vec_sort(&walk->ranges, by_start);
    if (walk->ranges.count) {
        workers_run(walker_work, &job, useful < threads ? useful : threads);
    }
    if (job.nonsense) {
        return error_set(err, "there is no known object at 0x%" PRIxPTR, job.nonsense);
    }
    return !walk->out_of_memory || error_no_memory(err);
}

bool walk_is_first(const struct walk *walk, vm_addr object) {
    const struct range *range = range_of(walk, object);
    return range && walker_is_first(range->firsts, object);
}
