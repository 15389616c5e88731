/* The ranges that a walk goes through, and what it finds in them. */
#pragma once

#include "agent/hotspot/heap.h"
#include "common/vec.h"

/* Which objects of a range may have survived for the first time. Those are what the walk picks from. */
enum firsts {
    FIRSTS_NONE,
    FIRSTS_ALL,
    FIRSTS_AGE_0, /* In old space: promoted straight from eden. */
    FIRSTS_AGE_1, /* In survivor space. */
};

struct range {
    vm_addr start, end; /* Objects start in here. */
    vm_addr limit;      /* And end by here. */
    mark_bitmap marks;  /* Counts only the marked objects. Without it they must lie side by side. */
    uint32_t stretch;
    enum firsts firsts;
};

struct range_count {
    uint32_t stretch, slot;
    int64_t objects, bytes;
};

struct pick {
    vm_addr object;
    uint32_t slot;
    float weight;
};

struct first_count {
    uint32_t slot;
    uint64_t objects, margin; /* The margin is 0 unless the number is an estimate. */
};

/* In the results, entries for the same stretch and slot add up. */
struct walk {
    VEC(struct range) ranges; /* In address order, once the walk has run. */
    VEC(struct range_count) counts;
    VEC(struct first_count) firsts;
    VEC(struct pick) picks;
    bool out_of_memory;
};

static inline void walk_finish(struct walk *walk) {
    vec_finish(&walk->ranges);
    vec_finish(&walk->counts);
    vec_finish(&walk->firsts);
    vec_finish(&walk->picks);
    walk->out_of_memory = false;
}
