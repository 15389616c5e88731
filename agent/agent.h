/* The one agent in this JVM, as the exported functions, Java's native methods and `gcprof ctl` drive it.
 * Any thread that is attached to the JVM may call these, at any time. */
#pragma once

#include "agent/options.h"
#include "common/error.h"

#include <jni.h>
#include <stdint.h>

struct agent_status {
    bool enabled;
    const char *engine;
    uint64_t gen;
};

/* Opens the output and puts the options in force. Takes them over, unless it fails. `jni` is NULL before the JVM has
 * started; `agent_start` then does the rest. */
bool agent_configure(JNIEnv *jni, struct options *options, struct error *err);
bool agent_start(JNIEnv *jni, struct error *err);
/* The JVM is exiting: writes what is still due. */
void agent_stop(JNIEnv *jni);

/* Each of the others fails, with the reason, before the JVM has started and once it is exiting. */
bool agent_enable(JNIEnv *jni, bool enable, struct error *err);
/* Returns when the table is written. */
bool agent_summary(JNIEnv *jni, struct error *err);
/* Returns when the file is complete. */
bool agent_dump(JNIEnv *jni, const char *path, struct error *err);
bool agent_status(struct agent_status *status, struct error *err);
