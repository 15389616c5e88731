/* What an engine tells the reporter after a collection or a request. The reporter turns it into a census.
 *
 * An engine names a class by a slot: a small index of its own choosing, which it may use again once the class is
 * gone. Building an update only appends to arrays, so it may happen in a pause. */
#pragma once

#include "common/census.h"
#include "common/vec.h"

struct class_definition {
    uint32_t slot;
    char *name, *loader; /* Owned. The name is as the JVM spells it: "java/util/Map", "Ljava/util/Map;" or "[B". */
    bool may_be_filler;  /* JDK 17's collectors fill gaps with int[] and Object. */
};

/* Instances allocated since the previous collection. Entries for one slot add up. */
struct allocation {
    uint32_t slot, samples;
    uint64_t counted, counted_bytes; /* Seen one by one. */
    double sampled;                  /* Estimated from `samples`, on top of those counted. */
};

struct class_count {
    uint32_t slot, samples; /* No samples means that the instances were counted. */
    uint64_t live, bytes;
    enum quality is; /* Where this count is worse than its table. */
};

/* `samples` objects of known birth that stand for `weight` live instances. Both are negative for objects that died.
 * Entries for one slot and birth add up. */
struct birth_count {
    uint32_t slot, birth;
    int32_t samples;
    double weight;
    bool is_bound; /* They may have been born earlier. */
};

struct population {
    VEC(struct class_count) counts;
    VEC(struct birth_count) births;
};

struct update {
    struct update *next;
    struct census_event event;
    struct census_orphans orphans; /* QUALITY_UNKNOWN leaves the previous figure standing. */
    enum quality live_is;
    bool silent;     /* Book it, but print no table. */
    bool first;      /* The engine has just opened: forget every slot. */
    bool after_gap;  /* Objects may be alive whose birth nobody saw, so their ages are lower bounds. */
    bool incomplete; /* Memory ran out while this was built. */

    VEC(struct class_definition) defined; /* Applied first. */
    VEC(uint32_t) gone;                   /* Applied after the table. */

    /* For KIND_REQUEST these are shown but not booked: the next collection reports the same objects again. */
    VEC(struct allocation) allocations;
    enum quality allocations_are; /* Exact, an estimate, or at least. */
    double bytes_per_sample;      /* For an estimate: the mean distance between two samples. */

    /* Changes to a running count: new absolute counts of the classes that changed, and births and deaths. */
    struct population changes;
    /* With `is_whole`, the table shows this complete population instead, and the running count stays aside. */
    struct population whole;
    bool is_whole;
    /* Nothing was counted. A row's Live is then as good as its own count says, and unknown without one. */
    bool from_samples;
    bool lags; /* As in a census. */
};

/* Everything about the event starts out unknown, but for its time. Returns NULL when memory runs out. */
struct update *update_create(void);
void update_destroy(struct update *update);
