/* A C program that hosts a JVM, and asks gcprof about its heap.
 *
 *     cc samples/embedding.c -o embedding $(pkg-config --cflags --libs gcprof) \
 *         -I$JAVA_HOME/include -I$JAVA_HOME/include/linux -L$JAVA_HOME/lib/server -ljvm \
 *         -Wl,-rpath,$JAVA_HOME/lib/server:$(pkg-config --variable=libdir gcprof)
 *     ./embedding -agentpath:$(pkg-config --variable=agent gcprof)=off,top=5
 */
#include <gcprof.h>
#include <jni.h>
#include <pthread.h>
#include <stdio.h>

static void collect(JNIEnv *jni) {
    jclass system = (*jni)->FindClass(jni, "java/lang/System");
    (*jni)->CallStaticVoidMethod(jni, system, (*jni)->GetStaticMethodID(jni, system, "gc", "()V"));
    (*jni)->ExceptionClear(jni);
}

/* The JVM has never heard of this thread, and need not have. */
static void *inspect(void *result) {
    *(int *)result = ReportHeapSummary() != 0 || DumpHeap("embedding.hprof") != 0;
    return NULL;
}

int main(int count, char **arguments) {
    JavaVMOption agent = {.optionString = arguments[1]};
    JavaVMInitArgs setup = {.version = JNI_VERSION_10, .nOptions = count > 1, .options = &agent};
    JavaVM *vm;
    JNIEnv *jni;
    if (JNI_CreateJavaVM(&vm, (void **)&jni, &setup) != JNI_OK) {
        return 1;
    }
    (*jni)->NewGlobalRef(jni, (*jni)->NewDoubleArray(jni, 1000000));

    collect(jni); /* No table: gcprof was loaded switched off. */
    EnableHeapDumping(1);
    collect(jni); /* One table. */
    EnableHeapDumping(0);

    int failed = 1;
    pthread_t thread;
    if (pthread_create(&thread, NULL, inspect, &failed) == 0) {
        pthread_join(thread, NULL);
    }
    puts(failed ? "Failed: stderr says why." : "Wrote a summary and a dump.");
    (*vm)->DestroyJavaVM(vm);
    return failed;
}
