/* The one agent in this JVM, as the exported functions, Java's native methods and `gcprof ctl` drive it.
 * Any thread that is attached to the JVM may call these, at any time. */
#pragma once

#include "common/error.h"

#include <jni.h>
#include <stdint.h>

struct agent_status {
    bool enabled;
    const char *engine;
    uint64_t gen;
};

/* Each fails, with the reason, before the JVM has started and once it is exiting. */
bool agent_enable(JNIEnv *jni, bool enable, struct error *err);
/* Returns when the table is written. */
bool agent_summary(JNIEnv *jni, struct error *err);
/* Returns when the file is complete. */
bool agent_dump(JNIEnv *jni, const char *path, struct error *err);
bool agent_status(struct agent_status *status, struct error *err);
