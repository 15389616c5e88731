/* Loaded with -agentpath, where a JVM also looks for native methods, this gives Remote the bytes that malloc holds. */
#include <jvmti.h>
#include <malloc.h>

JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM *vm, char *options, void *reserved) {
    (void)vm, (void)options, (void)reserved;
    return JNI_OK;
}

JNIEXPORT jlong JNICALL Java_Remote_mallocBytes(JNIEnv *jni, jclass type) {
    (void)jni, (void)type;
    malloc_trim(0); /* So that resident memory, read next, holds no freed pages. */
    struct mallinfo2 info = mallinfo2();
    return (jlong)(info.uordblks + info.hblkhd);
}
