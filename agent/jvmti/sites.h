/* The options `sites` and `large`, for either engine: which code allocated what, and how much of it is still alive. */
#pragma once

#include "agent/engine.h"
#include "common/census.h"

#include <jni.h>

/* Starts or stops by the options in force. Call it on every switch and after every change of options or of engine,
 * once the engine is open. Births are taken from that engine's Gen. */
void sites_set_active(JNIEnv *jni, const struct engine *engine, bool active);
/* Fills `sites`, `sites_live_is` and `large` of a census that is otherwise complete, with views that last until the
 * next call. Only the reporter calls this. */
void sites_describe(JNIEnv *jni, struct census *census);
/* The JVM is exiting. If large allocations still wait for a table, asks the engine, which may be NULL, for one. */
void sites_stop(const struct engine *engine, int64_t deadline_ns);
