/* Counts the heap by class through the standard interface. Only one walk may be under way.
 *
 * Call `count_walk_init`, then `count_walk_reachable` or let a dump call `count_walk_meet`, then
 * `count_walk_judge_samples`. */
#pragma once

#include "agent/hotspot/unborn.h"
#include "common/error.h"
#include "common/map.h"
#include "common/vec.h"

#include <jvmti.h>

struct walk_count {
    uint32_t slot, birth; /* The birth may be BIRTH_UNSEEN. */
    uint64_t objects, bytes;
};

struct walk_tally {
    VEC(struct walk_count) counts; /* First one per slot, for births that are not known. */
    struct map places;             /* From a slot and a birth to one more than an index. */
    uint64_t objects, bytes;       /* Without what may be filler. */
};

struct count_walk {
    /* The caller sets these. */
    jvmtiEnv *jvmti;         /* The engine's, or a fresh one. */
    uint64_t gen;            /* Samples born before this are judged. */
    bool has_births;         /* Every object gets a tag with its birth. */
    uint32_t untagged_birth; /* The birth of those that have none yet. */

    struct walk_tally reachable, *filling;
    uint64_t references;
    int64_t reachable_ns, heap_ns; /* How long the two walks stopped the application. */
    /* The walk goes by the processor time of the thread that runs it, so that a busy machine does not mislead. */
    int64_t limit_ns, first_work_ns, work_ns;
    bool gave_up, ran_out_of_memory;
    unsigned mark;
    uint32_t slot_count;
    uint64_t last_sample;
    VEC(jobject) held;
    struct unborn unborn;
};

/* Makes every loaded class known. `hold_class_fields` is for `count_walk_reachable`. */
bool count_walk_init(JNIEnv *jni, struct count_walk *walk, bool hold_class_fields, struct error *err);
void count_walk_finish(JNIEnv *jni, struct count_walk *walk);

/* Counts what strong, soft and finalizer references lead to. Gives up after `limit_ns` of work, unless that is 0. */
bool count_walk_reachable(struct count_walk *walk, int64_t limit_ns, struct error *err);
/* Counts one reachable object. `walk` is a struct count_walk. */
void count_walk_meet(jlong class_tag, jlong size, jlong *tag, void *walk);
/* The age of an object that has been met, or UINT32_MAX. */
uint32_t count_walk_age(const struct count_walk *walk, jlong tag, uint64_t gen);
/* Retires the followed samples that were not met, and marks the others as judged. */
void count_walk_judge_samples(JNIEnv *jni, const struct count_walk *walk);

/* Counts every object in the heap, dead or alive. Only with `by_class` is more than the sum filled in. */
bool count_walk_heap(struct count_walk *walk, bool by_class, struct walk_tally *heap);
bool walk_tally_init(struct walk_tally *tally, uint32_t slot_count);
void walk_tally_finish(struct walk_tally *tally);
