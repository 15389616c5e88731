/* Another agent that uses what gcprof does: collection events, native method binds, tags and heap walks. */
#include <jvmti.h>
#include <stdio.h>

#define TAG 77

static _Atomic int collections, binds;

static void JNICALL on_collection(jvmtiEnv *jvmti) {
    (void)jvmti;
    collections++;
}

static void JNICALL on_bind(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread, jmethodID method, void *code, void **other) {
    (void)jvmti, (void)jni, (void)thread, (void)method, (void)code, (void)other;
    binds++;
}

static void JNICALL on_start(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread) {
    (void)thread;
    (*jvmti)->SetTag(jvmti, (*jni)->NewGlobalRef(jni, (*jni)->NewIntArray(jni, 1)), TAG);
}

static jint JNICALL count_tagged(jlong class_tag, jlong size, jlong *tag, jint length, void *count) {
    (void)class_tag, (void)size, (void)length;
    *(int *)count += *tag == TAG;
    return 0;
}

static void JNICALL on_death(jvmtiEnv *jvmti, JNIEnv *jni) {
    (void)jni;
    int tagged = 0;
    (*jvmti)->IterateThroughHeap(jvmti, 0, NULL, &(jvmtiHeapCallbacks){.heap_iteration_callback = count_tagged},
                                 &tagged);
    if (collections > 0 && binds > 0 && tagged == 1) {
        puts("neighbour saw collections and binds, and its tag is intact");
    }
    fflush(stdout);
}

JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM *vm, char *options, void *reserved) {
    (void)options, (void)reserved;
    jvmtiEnv *jvmti;
    (*vm)->GetEnv(vm, (void **)&jvmti, JVMTI_VERSION_11);
    (*jvmti)->AddCapabilities(jvmti, &(jvmtiCapabilities){.can_tag_objects = 1,
                                                          .can_generate_garbage_collection_events = 1,
                                                          .can_generate_native_method_bind_events = 1});
    const jvmtiEventCallbacks callbacks = {
        .VMInit = on_start, .VMDeath = on_death, .GarbageCollectionFinish = on_collection, .NativeMethodBind = on_bind};
    (*jvmti)->SetEventCallbacks(jvmti, &callbacks, sizeof callbacks);
    const jvmtiEvent events[] = {JVMTI_EVENT_VM_INIT, JVMTI_EVENT_VM_DEATH, JVMTI_EVENT_GARBAGE_COLLECTION_FINISH,
                                 JVMTI_EVENT_NATIVE_METHOD_BIND};
    for (size_t i = 0; i < sizeof events / sizeof events[0]; i++) {
        (*jvmti)->SetEventNotificationMode(jvmti, JVMTI_ENABLE, events[i], NULL);
    }
    return JNI_OK;
}
