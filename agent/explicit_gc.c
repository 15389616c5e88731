/* The wrapper goes in when the JVM binds the native method. RegisterNatives would be shorter, but from JDK 15 on it
 * prints a warning on the application's stdout. */
#include "agent/explicit_gc.h"

#include "agent/host.h"

#include <stdatomic.h>

typedef void JNICALL native_gc(JNIEnv *jni, jobject runtime);

static const struct explicit_gc_hooks *_Atomic clients[EXPLICIT_GC_CLIENTS];
static jmethodID gc_method;
static native_gc *_Atomic original;

static void JNICALL wrapper(JNIEnv *jni, jobject runtime) {
    const struct explicit_gc_hooks *hooks[EXPLICIT_GC_CLIENTS];
    for (size_t i = 0; i < EXPLICIT_GC_CLIENTS; i++) {
        hooks[i] = clients[i];
        if (hooks[i] && hooks[i]->before) {
            hooks[i]->before(jni);
        }
    }
    original(jni, runtime);
    for (size_t i = 0; i < EXPLICIT_GC_CLIENTS; i++) {
        if (hooks[i] && hooks[i]->after) {
            hooks[i]->after(jni);
        }
    }
}

static void JNICALL on_bind(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread, jmethodID method, void *address,
                            void **new_address) {
    (void)jvmti, (void)jni, (void)thread;
    if (method == gc_method && address != (void *)wrapper) {
        original = (native_gc *)address;
        *new_address = (void *)wrapper;
    }
}

static void wrap(JNIEnv *jni) {
    static const jvmtiEventCallbacks callbacks = {.NativeMethodBind = on_bind};
    struct error ignored;
    jclass runtime = (*jni)->FindClass(jni, "java/lang/Runtime");
    gc_method = runtime ? (*jni)->GetMethodID(jni, runtime, "gc", "()V") : NULL;
    (*jni)->ExceptionClear(jni);
    jvmtiEnv *jvmti = host_environment(&(jvmtiCapabilities){.can_generate_native_method_bind_events = 1}, &ignored);
    if (gc_method && jvmti &&
        host_listen(jvmti, &callbacks, (const jvmtiEvent[]){JVMTI_EVENT_NATIVE_METHOD_BIND, 0}, &ignored)) {
        /* The method may be bound already. All of Runtime's natives are found by name, so they bind again on use. */
        (*jni)->UnregisterNatives(jni, runtime);
    }
    (*jni)->DeleteLocalRef(jni, runtime);
}

void explicit_gc_set(JNIEnv *jni, enum explicit_gc_client client, const struct explicit_gc_hooks *hooks) {
    static atomic_bool wrapped;
    clients[client] = hooks;
    if (hooks && !atomic_exchange(&wrapped, true)) {
        wrap(jni);
    }
}
