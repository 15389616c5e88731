#include "agent/host.h"

#include "common/clock.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static JavaVM *the_vm;
static jvmtiEnv *jvmti;
static bool attached_late;
static int64_t start_ns, start_ms;
static _Atomic int running_threads;

bool host_init(JavaVM *vm, bool late, struct error *err) {
    the_vm = vm;
    attached_late = late;
    start_ns = clock_ns();
    start_ms = clock_wall_ms();
    /* Asking this early makes the JIT keep the notes that a heap walk needs to see scalar-replaced objects. */
    jvmti = host_environment(&(jvmtiCapabilities){.can_tag_objects = 1}, err);
    return jvmti != NULL;
}

JavaVM *host_vm(void) {
    return the_vm;
}

jvmtiEnv *host_jvmti(void) {
    return jvmti;
}

bool host_attached_late(void) {
    return attached_late;
}

int64_t host_start_ms(void) {
    return start_ms;
}

double host_time_s(void) {
    return (double)(clock_ns() - start_ns) / NS_PER_S;
}

bool host_check(jvmtiError status, const char *what, struct error *err) {
    return status == JVMTI_ERROR_NONE || error_set(err, "%s failed with JVMTI error %d", what, (int)status);
}

jvmtiEnv *host_environment(const jvmtiCapabilities *capabilities, struct error *err) {
    jvmtiEnv *env = NULL;
    if ((*the_vm)->GetEnv(the_vm, (void **)&env, JVMTI_VERSION_11) != JNI_OK) {
        error_set(err, "this JVM has no JVMTI 11: gcprof needs JDK 11 or later");
        return NULL;
    }
    if (!host_check((*env)->AddCapabilities(env, capabilities), "AddCapabilities", err)) {
        (*env)->DisposeEnvironment(env);
        return NULL;
    }
    return env;
}

bool host_listen(jvmtiEnv *env, const jvmtiEventCallbacks *callbacks, const jvmtiEvent *events, struct error *err) {
    jvmtiError status = (*env)->SetEventCallbacks(env, callbacks, sizeof *callbacks);
    for (; *events && status == JVMTI_ERROR_NONE; events++) {
        status = (*env)->SetEventNotificationMode(env, JVMTI_ENABLE, *events, NULL);
    }
    return host_check(status, "enabling events", err);
}

struct thread_start {
    char name[16];
    void (*body)(JNIEnv *jni);
};

static void JNICALL thread_main(jvmtiEnv *env, JNIEnv *jni, void *argument) {
    (void)env;
    struct thread_start start = *(struct thread_start *)argument;
    free(argument);
    pthread_setname_np(pthread_self(), start.name);
    start.body(jni);
    running_threads--;
}

/* The thread goes into the system group, where a program that counts its own threads does not meet it. */
static jthread thread_object(JNIEnv *jni, const char *name) {
    jint count = 0;
    jthreadGroup *groups = NULL;
    if ((*jvmti)->GetTopThreadGroups(jvmti, &count, &groups) != JVMTI_ERROR_NONE) {
        return NULL;
    }
    jthreadGroup group = count ? groups[0] : NULL;
    (*jvmti)->Deallocate(jvmti, (unsigned char *)groups);
    jclass type = (*jni)->FindClass(jni, "java/lang/Thread");
    jmethodID create =
        type ? (*jni)->GetMethodID(jni, type, "<init>", "(Ljava/lang/ThreadGroup;Ljava/lang/String;)V") : NULL;
    jstring text = create ? (*jni)->NewStringUTF(jni, name) : NULL;
    return text ? (*jni)->NewObject(jni, type, create, group, text) : NULL;
}

bool host_start_thread(JNIEnv *jni, const char *name, void (*body)(JNIEnv *jni), struct error *err) {
    struct thread_start *start = malloc(sizeof *start);
    bool started = false;
    if (start && (*jni)->PushLocalFrame(jni, 16) == JNI_OK) {
        snprintf(start->name, sizeof start->name, "%s", name);
        start->body = body;
        jthread thread = thread_object(jni, name);
        running_threads++;
        started = thread && (*jvmti)->RunAgentThread(jvmti, thread, thread_main, start, JVMTI_THREAD_NORM_PRIORITY) ==
                                JVMTI_ERROR_NONE;
        running_threads -= !started;
        (*jni)->PopLocalFrame(jni, NULL);
    }
    if (!started) {
        (*jni)->ExceptionClear(jni);
        free(start);
        return error_set(err, "cannot start the thread \"%s\"", name);
    }
    return true;
}

void host_join_threads(int64_t deadline_ns) {
    while (running_threads > 0 && clock_ns() < deadline_ns) {
        usleep(100);
    }
}

bool host_start_native_thread(const char *name, void *(*body)(void *), void *argument, struct error *err) {
    sigset_t blocked, before;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGSEGV);
    sigdelset(&blocked, SIGBUS);
    pthread_sigmask(SIG_SETMASK, &blocked, &before);
    pthread_t thread;
    int failure = pthread_create(&thread, NULL, body, argument);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (failure) {
        return error_set(err, "cannot start the thread \"%s\"", name);
    }
    char short_name[16];
    snprintf(short_name, sizeof short_name, "%s", name);
    pthread_setname_np(thread, short_name);
    pthread_detach(thread);
    return true;
}

/* HotSpot refuses to plan for more than this, though it would hold them. */
#define PLANNED_REFERENCES_MAX 65536

void host_expect_references(JNIEnv *jni, size_t count) {
    (*jni)->EnsureLocalCapacity(jni, count < PLANNED_REFERENCES_MAX ? (jint)count : PLANNED_REFERENCES_MAX);
    (*jni)->ExceptionClear(jni);
}
