/* Where the JVM enters the agent: at start-up, on attach, and at exit. */
#include "agent/agent.h"
#include "agent/host.h"
#include "agent/options.h"
#include "agent/output.h"
#include "common/clock.h"

#include <stdlib.h>
#include <unistd.h>

static bool loaded;

static void complain(const struct error *err) {
    output_say("%s", err->text);
    output_flush(clock_ns() + NS_PER_S);
}

static void JNICALL on_vm_init(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread) {
    (void)jvmti, (void)thread;
    struct error err;
    if (!agent_start(jni, &err)) {
        error_prefix(&err, "not running");
        complain(&err);
    }
}

static void JNICALL on_vm_death(jvmtiEnv *jvmti, JNIEnv *jni) {
    (void)jvmti;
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
    loaded = host_listen(jvmti, &callbacks, (const jvmtiEvent[]){JVMTI_EVENT_VM_INIT, JVMTI_EVENT_VM_DEATH, 0}, err);
    return loaded;
}

JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM *vm, char *options, void *reserved) {
    (void)reserved;
    struct error err;
    if (!load(vm, false, &err) || !agent_configure(NULL, options, &err)) {
        /* Returning an error would make the JVM add lines of its own, on stdout. */
        complain(&err);
        _exit(EXIT_FAILURE);
    }
    if (options_current()->help) {
        options_print_help();
        output_flush(clock_ns() + NS_PER_S);
        _exit(EXIT_SUCCESS);
    }
    return JNI_OK;
}

JNIEXPORT jint JNICALL Agent_OnAttach(JavaVM *vm, char *options, void *reserved) {
    (void)reserved;
    struct error err;
    JNIEnv *jni = NULL;
    (*vm)->GetEnv(vm, (void **)&jni, JNI_VERSION_10);
    if (!load(vm, true, &err) || !agent_configure(jni, options, &err)) {
        complain(&err);
        return JNI_ERR;
    }
    return JNI_OK;
}
