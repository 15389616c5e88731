/* The JVM that gcprof is a guest in, and the few services that every part of the agent needs from it. */
#pragma once

#include "common/census.h"
#include "common/error.h"

#include <jvmti.h>

/* `late` says that the JVM was already running. */
bool host_init(JavaVM *vm, bool late, struct error *err);
JavaVM *host_vm(void);
/* An environment for questions that need no capability. */
jvmtiEnv *host_jvmti(void);
bool host_attached_late(void);

/* A new JVMTI environment with these capabilities, or NULL. */
jvmtiEnv *host_environment(const jvmtiCapabilities *capabilities, struct error *err);
/* Sets the callbacks and enables the events, whose list ends with 0. */
bool host_listen(jvmtiEnv *env, const jvmtiEventCallbacks *callbacks, const jvmtiEvent *events, struct error *err);
/* Returns whether `status` is JVMTI_ERROR_NONE, and otherwise says what failed. */
bool host_check(jvmtiError status, const char *what, struct error *err);

/* Runs `body` on a new daemon thread that may use JNI and JVMTI. It must return when the JVM exits, because HotSpot
 * delays its exit by 300 ms for a thread that is still in native code. */
bool host_start_thread(JNIEnv *jni, const char *name, void (*body)(JNIEnv *jni), struct error *err);
/* Waits for all those threads to end. */
void host_join_threads(int64_t deadline_ns);
/* Runs `body` on a detached thread that the JVM knows nothing of, with every asynchronous signal blocked. */
bool host_start_native_thread(const char *name, void *(*body)(void *), void *argument, struct error *err);

/* Fills in what a recording says about the run, and again when the engine changes. */
void host_describe(JNIEnv *jni, const char *engine);
const struct census_run *host_run(void);
/* When gcprof was loaded, and the seconds since. */
int64_t host_start_ms(void);
double host_time_s(void);

/* Tells -Xcheck:jni, which would warn on stdout, of the local references that JVMTI has just made or will make. */
void host_expect_references(JNIEnv *jni, size_t count);
/* Calls a method without arguments, static if `object` is NULL, that returns an object or a long. Zero on failure. */
jvalue host_call(JNIEnv *jni, jobject object, jclass type, const char *name, const char *signature);
/* How many processors the JVM may use, which takes a container's limit into account. */
int host_processors(void);
