/* Follows the collector's pauses, and keeps Gen. The JVM calls its callbacks, and runs every safepoint task, on one
 * thread, so what they use needs no lock. */
#pragma once

#include "common/error.h"

#include <jvmti.h>
#include <stdint.h>

/* For GarbageCollectionStart and GarbageCollectionFinish. They do nothing before `pause_open`. */
void JNICALL pause_begin(jvmtiEnv *jvmti);
void JNICALL pause_end(jvmtiEnv *jvmti);

/* At a safepoint, once the layout is proven. Unless it `knows_gen`, Gen counts from here. */
bool pause_open(bool *knows_gen, struct error *err);
/* At a safepoint that is no pause: makes the ledger fit the heap as it is now. `err` may be NULL. */
bool pause_catch_up(struct error *err);
/* Likewise: when the last pause ended. */
int64_t pause_last_end_ns(void);

/* Any thread may call these. */
void pause_set_active(bool on);
uint64_t pause_gen(void);
void pause_add_to_gen(uint64_t collections);
/* Whether a collection has passed that posted no event, and so has no table yet. */
bool pause_missed_collection(void);
