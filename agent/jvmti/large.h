/* The allocations of at least `large=SIZE` that are in no table yet. */
#pragma once

#include "common/census.h"

#include <jni.h>

/* A size of 0 stops it. Frames must have been started. */
void large_set_size(JNIEnv *jni, uint64_t size);
bool large_is_waiting(void);
/* Fills `large`, with views that last until the next call. Only the reporter calls this. */
void large_describe(struct census *census);
