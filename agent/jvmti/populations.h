/* Fills an update's whole population, from a walk's counts or from the followed samples alone. */
#pragma once

#include "agent/jvmti/collections.h"
#include "agent/jvmti/count_walk.h"
#include "agent/update.h"

/* Births come from the walk if it has them, and otherwise from the samples. Those from `gen` on are left out. */
void population_from_walk(JNIEnv *jni, struct update *update, const struct count_walk *walk, uint64_t gen);
/* Without `samples_cover_heap`, the figures are lower bounds. */
void population_from_samples(JNIEnv *jni, struct update *update, const struct collection *collection,
                             bool samples_cover_heap);

/* Notes what a walk at start-up has counted, which no sample will stand for. */
void population_note_startup(const struct count_walk *walk);
/* Whether the samples explain nearly all that this walk has counted. */
bool population_is_covered(JNIEnv *jni, const struct count_walk *walk);
