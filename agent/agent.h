/* The one agent in this JVM, as its entry points, the exported functions and `gcprof ctl` drive it.
 * Any thread that is attached to the JVM may call these, at any time. */
#pragma once

#include "agent/files.h"
#include "common/error.h"

#include <jni.h>
#include <stdint.h>

struct agent_status {
    bool enabled;
    const char *engine;
    uint64_t gen;
};

/* Parses the options, opens their output and puts them in force. Wrong options change nothing. `jni` is NULL before
 * the JVM has started; `agent_start` then does the rest. */
bool agent_configure(JNIEnv *jni, const char *text, struct error *err);
bool agent_start(JNIEnv *jni, struct error *err);
/* The JVM is exiting: writes what is still due. */
void agent_stop(JNIEnv *jni);

/* These fail, with the reason, before the JVM has started and once it is exiting. */
bool agent_enable(JNIEnv *jni, bool enable, struct error *err);
/* Returns when the table is written. */
bool agent_summary(JNIEnv *jni, struct error *err);
/* Returns when the file is complete. `written` is its name, which has a number if `path` was taken. */
bool agent_dump(JNIEnv *jni, const char *path, struct path *written, struct error *err);
bool agent_status(struct agent_status *status, struct error *err);
