/* The stacks of all platform threads, taken just before a heap walk.
 *
 * A walk names only the frames that hold a reference. Asking for all stacks at once would stop the application a
 * second time, so each thread is asked in turn, and agent/root_table.h uses as much as still fits the walk. */
#pragma once

#include "common/map.h"
#include "common/vec.h"

#include <jvmti.h>

struct stacks {
    VEC(jvmtiFrameInfo) frames;
    struct map ranges; /* From a thread's id to the index of its first frame (high half) and their number. */
};

/* Fills a zeroed struct. A thread that cannot be asked is left out. */
void stacks_init(struct stacks *stacks, JNIEnv *jni);
void stacks_finish(struct stacks *stacks);

/* The frames of the thread whose Thread.threadId() this is, innermost first. Safe after a fork. */
static inline const jvmtiFrameInfo *stacks_find(const struct stacks *stacks, int64_t tid, size_t *count) {
    const uint64_t *range = tid ? map_find(&stacks->ranges, (uint64_t)tid) : NULL;
    *count = range ? (uint32_t)*range : 0;
    return range ? stacks->frames.items + (*range >> 32) : NULL;
}
