/* Another profiler, which wants the allocation sampler for itself and says whether it got it. */
#include <jvmti.h>
#include <stdio.h>

JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM *vm, char *options, void *reserved) {
    (void)options, (void)reserved;
    jvmtiEnv *jvmti;
    (*vm)->GetEnv(vm, (void **)&jvmti, JVMTI_VERSION_11);
    jvmtiError status =
        (*jvmti)->AddCapabilities(jvmti, &(jvmtiCapabilities){.can_generate_sampled_object_alloc_events = 1});
    puts(status == JVMTI_ERROR_NONE ? "rival has the sampler" : "rival was refused");
    fflush(stdout);
    return JNI_OK;
}

JNIEXPORT jint JNICALL Agent_OnAttach(JavaVM *vm, char *options, void *reserved) {
    return Agent_OnLoad(vm, options, reserved);
}
