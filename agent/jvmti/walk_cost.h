/* Forecasts what a walk after a collection would cost, and asks the governor. */
#pragma once

#include "agent/jvmti/count_walk.h"

struct walk_plan {
    bool reachable, heap; /* Which of the two walks may run. */
    int64_t limit_ns;     /* When the first is to give up, or 0. */
    double used_bytes, sampled_objects, units;
};

/* `samples_cover_heap` says that every live object had its chance to be sampled, but for those from start-up. */
struct walk_plan walk_cost_plan(JNIEnv *jni, bool samples_cover_heap, bool is_explicit);
/* Charges the walk and the calling thread's own work on it, and learns from it. */
void walk_cost_settle(const struct walk_plan *plan, const struct count_walk *walk, int64_t own_ns);
