/* The JVM that gcprof is a guest in, and the few services that every part of the agent needs from it. */
#pragma once

#include "common/census.h"
#include "common/error.h"

#include <jvmti.h>

/* `late` says that the JVM was already running. */
void host_init(JavaVM *vm, bool late);
JavaVM *host_vm(void);
bool host_attached_late(void);

/* A new JVMTI environment with these capabilities, or NULL. */
jvmtiEnv *host_environment(const jvmtiCapabilities *capabilities, struct error *err);
/* Returns whether `status` is JVMTI_ERROR_NONE, and otherwise says what failed. */
bool host_check(jvmtiError status, const char *what, struct error *err);

/* Runs `body` on a new daemon thread that may use JNI and JVMTI. */
bool host_start_thread(JNIEnv *jni, const char *name, void (*body)(JNIEnv *jni), struct error *err);
/* Runs `body` on a detached thread that the JVM knows nothing of, with every asynchronous signal blocked. */
bool host_start_native_thread(const char *name, void *(*body)(void *), void *argument, struct error *err);

/* Fills in what a recording says about the run, and again when the engine changes. */
void host_describe(JNIEnv *jni, const char *engine);
const struct census_run *host_run(void);
/* Seconds since gcprof was loaded. */
double host_time_s(void);

/* Gen as the GarbageCollectorMXBeans give it. This runs Java code and loads classes, so it is for an attach only. */
bool host_count_collections(JNIEnv *jni, uint64_t *gen);
