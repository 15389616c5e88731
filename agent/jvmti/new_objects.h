/* What has been allocated and is in no table yet, by class and birth. Any thread may call these. */
#pragma once

#include "agent/jvmti/sampler.h"
#include "agent/update.h"

/* Returns false when memory runs out. */
bool new_objects_add(uint32_t slot, uint64_t birth, const struct sample *sample);
/* A walk has met this many instances, so no fewer were allocated. The JVM reports no allocation of its own threads. */
void new_objects_raise(uint32_t slot, uint64_t birth, uint64_t objects);
/* Puts those that were born before `gen` into the update, and forgets them unless the update is for a request. */
void new_objects_report(struct update *update, uint64_t gen);
