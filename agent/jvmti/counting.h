/* How the jvmti engine learns of allocations: from followed samples, or under `exact` one by one. */
#pragma once

#include "common/census.h"

#include <jni.h>

enum counting_mode {
    COUNTING_NONE,
    COUNTING_SAMPLED,
    COUNTING_EXACT,
};

/* Returns false when there is no sampler to be had. */
bool counting_set(JNIEnv *jni, enum counting_mode mode);
/* Whether an allocation has gone uncounted since the last call with `forget`. */
bool counting_missed_some(bool forget);
/* Whether the application has been seen to allocate since Gen reached this. */
bool counting_saw_birth(uint64_t gen);

/* The rest is for `exact`. An object gets its tag at the first walk that it lives to see, so most never get one. That
 * takes a walk after every collection. Until it is done, each thread tags its next object and waits. */

/* The birth of the objects that have no tag, or BIRTH_UNSEEN. */
uint32_t counting_untagged_birth(void);
/* The tables up to this Gen are done. `tagged` says that a walk has tagged everything for them. */
void counting_caught_up(uint64_t gen, bool tagged);
