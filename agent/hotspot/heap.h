/* The heap as a row of stretches, whatever the collector: G1's regions, or the four spaces of the others. */
#pragma once

#include "agent/hotspot/layout.h"

enum stretch_kind {
    STRETCH_FREE,
    STRETCH_EDEN,
    STRETCH_SURVIVOR,
    STRETCH_OLD,
    STRETCH_HUMONGOUS,      /* Starts with one object that may reach into the next stretches. */
    STRETCH_HUMONGOUS_TAIL, /* One of those. */
};

/* Objects lie from `bottom` to `top`. */
struct stretch {
    vm_addr bottom, top, end;
    enum stretch_kind kind;
};

struct gc_counts {
    uint32_t all, full;
};

/* A bit for each place where an object can start, from the heap's start on. */
typedef const uint64_t *mark_bitmap;

enum trim {
    AFTER_YOUNG,
    AFTER_FULL,
    AFTER_SILENT_FULL, /* The application has run since. */
};

struct collector {
    const char *flag;
    /* Finds the collector's structures, and sets the heap's `count` and the facts that follow it. */
    bool (*probe)(struct error *err);
    void (*read_stretches)(struct stretch *stretches);
    /* Collections so far. With `has_other_pauses`, `all` also rises in some pauses that are none. */
    struct gc_counts (*counts)(void);
    /* Where the heap `allocates_in_pause`: takes off what was allocated since the collection, which has no header yet.
     */
    void (*trim)(struct stretch *stretches, enum trim after);
    /* Optional: the marks of a full collection, if it has left dead objects in the stretch. */
    mark_bitmap (*survivors_of_full)(const struct stretch *stretch);
    bool has_other_pauses;
};

extern const struct collector collector_g1, collector_parallel, collector_serial;

struct heap {
    const struct collector *collector;
    vm_addr object; /* The CollectedHeap. */
    vm_addr start, end;
    struct stretch *stretches; /* As of the last `heap_read`. */
    size_t count;
    unsigned region_shift; /* 0 unless all stretches are of one size and in address order. */
    /* Serial and Parallel before JDK 25 allocate before they post the finish event, and post nothing for the full
     * collection of a class histogram or a heap dump. */
    bool allocates_in_pause, has_silent_collections;
    bool eden_has_unknown_holes;
};

extern struct heap heap;

#define EACH_STRETCH(stretch) \
    for (const struct stretch *stretch = heap.stretches; (stretch) < heap.stretches + heap.count; (stretch)++)

/* The collector in use, or NULL if it is none of the three. */
const struct collector *heap_find_collector(void);
bool heap_open(struct error *err);
/* Reads the stretches, at a safepoint. Returns false if they make no sense. */
bool heap_read(void);
uint64_t heap_used(void);
/* The stretch in which an object at this address would lie, or NULL. */
const struct stretch *heap_stretch_of(vm_addr address);

/* CollectedHeap's own counters. */
struct gc_counts heap_counters(void);
/* Why the collector is running. Between pauses it is a value that means "no cause". */
uint32_t heap_cause(void);
/* The bytes in use just after the last full collection. Only where the heap `allocates_in_pause`. */
uint64_t heap_used_after_full(void);

static inline size_t heap_bit_of(vm_addr address) {
    return (address - heap.start) >> layout.align_shift;
}

static inline bool is_marked(mark_bitmap bitmap, vm_addr object) {
    size_t bit = heap_bit_of(object);
    return bitmap[bit / 64] >> bit % 64 & 1;
}
