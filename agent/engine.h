/* A way to look at the heap. An engine keeps a JVMTI environment and threads of its own, and sends an update to the
 * reporter after each collection. Only one is open at a time, and only `look` may run beside another call. */
#pragma once

#include "common/error.h"

#include <jni.h>
#include <stdint.h>

struct dump;

struct engine {
    const char *name;
    /* Starts counting collections, inactive. Fails, with the reason, on a JVM that the engine cannot serve. */
    bool (*open)(JNIEnv *jni, struct error *err);
    /* Gives back what it can, before another engine opens. It may be opened again. */
    void (*close)(JNIEnv *jni);
    /* While inactive an engine only keeps Gen. Also called, with the same value, after the options have changed. */
    void (*set_active)(JNIEnv *jni, bool active);
    /* One walk now, on the calling thread, active or not. With `summary` it submits a KIND_REQUEST update, and with a
     * dump it writes the graph into it. The caller creates and finishes the dump. */
    bool (*look)(JNIEnv *jni, bool summary, struct dump *dump, struct error *err);
    /* The JVM is exiting: submits the tables that are still due, by the deadline, and ends its threads. */
    void (*drain)(JNIEnv *jni, int64_t deadline_ns);
    uint64_t (*gen)(void);
};

extern const struct engine engine_direct, engine_jvmti;

/* Whether the direct engine is meant for this JDK and collector. Opening it still has to prove that it fits. */
bool engine_direct_fits(struct error *err);
