/* What the JVM says about itself and its collections. */
#include "agent/host.h"

#include "agent/hotspot/vm.h"
#include "common/vec.h"

#include <stdio.h>
#include <unistd.h>

static char java_version[64], main_class[256], host_name[256];
static struct census_run run = {
    .java_version = java_version, .collector = "", .engine = "", .main_class = main_class, .host = host_name};

/* Copies a system property up to its first space: what follows the main class is arguments, and may be secret. */
static void first_word_of(const char *property, char *out, size_t size) {
    jvmtiEnv *jvmti = host_jvmti();
    char *value;
    if ((*jvmti)->GetSystemProperty(jvmti, property, &value) == JVMTI_ERROR_NONE) {
        snprintf(out, size, "%.*s", (int)strcspn(value, " "), value);
        (*jvmti)->Deallocate(jvmti, (unsigned char *)value);
    }
}

static const char *collector_name(void) {
    static const struct {
        const char *flag, *name;
    } collectors[] = {
        {"UseG1GC", "G1"},
        {"UseParallelGC", "Parallel"},
        {"UseSerialGC", "Serial"},
        {"UseZGC", "ZGC"},
        {"UseEpsilonGC", "Epsilon"},
        {"UseShenandoahGC", "Shenandoah"},
        {"UseConcMarkSweepGC", "CMS"},
    };
    for (size_t i = 0; i < COUNT_OF(collectors); i++) {
        if (vm_flag_is_on(collectors[i].flag)) {
            return collectors[i].name;
        }
    }
    return "";
}

static int64_t max_memory(JNIEnv *jni) {
    jclass type = (*jni)->FindClass(jni, "java/lang/Runtime");
    jobject runtime = type ? host_call(jni, NULL, type, "getRuntime", "()Ljava/lang/Runtime;").l : NULL;
    return runtime ? host_call(jni, runtime, type, "maxMemory", "()J").j : 0;
}

void host_describe(JNIEnv *jni, const char *engine) {
    run.engine = engine;
    if (run.pid) {
        return;
    }
    struct error ignored;
    vm_open(&ignored);
    run.pid = getpid();
    run.start_ms = host_start_ms();
    run.collector = collector_name();
    run.heap_max = max_memory(jni);
    (*jni)->ExceptionClear(jni);
    first_word_of("java.vm.version", java_version, sizeof java_version);
    first_word_of("sun.java.command", main_class, sizeof main_class);
    gethostname(host_name, sizeof host_name - 1);
}

const struct census_run *host_run(void) {
    return &run;
}

jvalue host_call(JNIEnv *jni, jobject object, jclass type, const char *name, const char *signature) {
    jvalue result = {0};
    jmethodID method = object ? (*jni)->GetMethodID(jni, type, name, signature)
                              : (*jni)->GetStaticMethodID(jni, type, name, signature);
    if (method && !object) {
        result.l = (*jni)->CallStaticObjectMethod(jni, type, method);
    } else if (method && !strcmp(signature, "()J")) {
        result.j = (*jni)->CallLongMethod(jni, object, method);
    } else if (method) {
        result.l = (*jni)->CallObjectMethod(jni, object, method);
    }
    if ((*jni)->ExceptionCheck(jni)) {
        (*jni)->ExceptionClear(jni);
        return (jvalue){0};
    }
    return result;
}

int host_processors(void) {
    jint count = 1;
    (*host_jvmti())->GetAvailableProcessors(host_jvmti(), &count);
    return count;
}
