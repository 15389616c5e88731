/* Where the JVM enters the agent: at start-up, on attach, and at exit. */
#include "agent/agent.h"
#include "agent/control.h"
#include "agent/host.h"
#include "agent/natives.h"
#include "agent/options.h"
#include "agent/output.h"
#include "common/clock.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <unistd.h>

static bool loaded;

static void complain(const struct error *err) {
    output_say("%s", err->text);
    output_flush(clock_ns() + NS_PER_S);
}

/* The agent is of use without either, so a failure is only said. */
static void accept_calls(JNIEnv *jni) {
    struct error err;
    if (!natives_start(jni, &err)) {
        output_say("native methods are not bound: %s", err.text);
    }
    if (!control_start(jni, &err)) {
        output_say("%s", err.text);
    }
}

static void JNICALL on_vm_init(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread) {
    (void)jvmti, (void)thread;
    struct error err;
    if (!agent_start(jni, &err)) {
        error_prefix(&err, "not running");
        complain(&err);
    }
    accept_calls(jni);
}

static void JNICALL on_vm_death(jvmtiEnv *jvmti, JNIEnv *jni) {
    (void)jvmti;
    control_stop();
    agent_stop(jni);
}

static bool load(JavaVM *vm, bool late, struct error *err) {
    if (loaded) {
        return true;
    }
    if (!host_init(vm, late, err)) {
        return false;
    }
    jvmtiEnv *jvmti = host_jvmti();
    const jvmtiEventCallbacks callbacks = {.VMInit = on_vm_init, .VMDeath = on_vm_death};
    const jvmtiEvent events[] = {JVMTI_EVENT_VM_DEATH, late ? 0 : JVMTI_EVENT_VM_INIT, 0};
    loaded = host_listen(jvmti, &callbacks, events, err);
    return loaded;
}

typedef jint JNICALL entry_point(JavaVM *vm, char *options, void *reserved);

/* A JVM has one agent, even if it is given two copies of the library: the later hands over to the first. */
static entry_point *entry_of_earlier_copy(const char *name) {
    void *first = dlopen("libgcprof.so", RTLD_LAZY | RTLD_NOLOAD);
    void *entry = first ? dlsym(first, name) : NULL;
    Dl_info theirs, ours;
    return entry && dladdr(entry, &theirs) && dladdr(&loaded, &ours) && theirs.dli_fbase != ours.dli_fbase ? entry
                                                                                                           : NULL;
}

JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM *vm, char *options, void *reserved) {
    entry_point *earlier = entry_of_earlier_copy(__func__);
    if (earlier) {
        return earlier(vm, options, reserved);
    }
    if (options_answer_help(options, stderr)) {
        _exit(EXIT_SUCCESS);
    }
    struct error err;
    if (!load(vm, false, &err) || !agent_configure(NULL, options, &err)) {
        /* Returning an error would make the JVM add lines of its own, on stdout. */
        complain(&err);
        _exit(EXIT_FAILURE);
    }
    return JNI_OK;
}

/* HotSpot takes attach requests before it has finished starting, but gives out no JVMTI until then. */
static void await_live_phase(JavaVM *vm) {
    jvmtiEnv *jvmti = NULL;
    int64_t deadline = clock_ns() + 10 * NS_PER_S;
    while ((*vm)->GetEnv(vm, (void **)&jvmti, JVMTI_VERSION_11) == JNI_EDETACHED && clock_ns() < deadline) {
        usleep(10000);
    }
    if (jvmti) {
        (*jvmti)->DisposeEnvironment(jvmti);
    }
}

JNIEXPORT jint JNICALL Agent_OnAttach(JavaVM *vm, char *options, void *reserved) {
    entry_point *earlier = entry_of_earlier_copy(__func__);
    if (earlier) {
        return earlier(vm, options, reserved);
    }
    if (options_answer_help(options, stderr)) {
        return JNI_OK;
    }
    struct error err;
    if (!loaded) {
        await_live_phase(vm);
    }
    JNIEnv *jni = NULL;
    (*vm)->GetEnv(vm, (void **)&jni, JNI_VERSION_10);
    if (!load(vm, true, &err) || !agent_configure(jni, options, &err)) {
        complain(&err);
        return control_refuse(&err);
    }
    accept_calls(jni);
    return JNI_OK;
}
