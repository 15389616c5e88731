/* What the direct engine does in the collector's pauses. The JVM calls it, and runs every safepoint task, on one
 * thread, so the ledger, the tracers and the classes need no lock. */
#pragma once

#include "agent/hotspot/reach.h"

/* The callbacks for GarbageCollectionStart and GarbageCollectionFinish. They do nothing before `pause_open`. */
void JNICALL pause_begin(jvmtiEnv *jvmti);
void JNICALL pause_end(jvmtiEnv *jvmti);

/* At a safepoint, once the layout is proven. Returns whether Gen is right: otherwise it counts from here. */
bool pause_open(bool *knows_gen, struct error *err);
/* At a safepoint that is no pause: makes the ledger fit the heap as it is now. */
bool pause_catch_up(struct error *err);
/* After that: what is booked for the next collection so far. */
const struct update *pause_pending(void);

/* Any thread may call these. */
void pause_set_active(bool active);
/* The next update starts the reporter's book afresh. */
void pause_restart(void);
uint64_t pause_gen(void);
void pause_add_to_gen(uint64_t collections);
/* Whether a collection has passed that posted no event, and so has no table yet. */
bool pause_missed_collection(void);
/* Takes over a trace's corrections, for the next pause. */
void pause_offer(struct reach *reach);
