#include "agent/hotspot/methods.h"

#include <classfile_constants.h>
#include <dlfcn.h>

static jint (*count_methods)(JNIEnv *jni, jclass type);
static jint (*modifiers_of)(JNIEnv *jni, jclass type, jint index);
static const char *(*name_of)(JNIEnv *jni, jclass type, jint index);
static const char *(*signature_of)(JNIEnv *jni, jclass type, jint index);

bool methods_probe(void) {
    void *jvm = dlopen("libjvm.so", RTLD_LAZY | RTLD_NOLOAD);
    /* Other JVMs export the same names as stubs. */
    if (!jvm || !dlsym(jvm, "gHotSpotVMStructs")) {
        return false;
    }
    count_methods = dlsym(jvm, "JVM_GetClassMethodsCount");
    modifiers_of = dlsym(jvm, "JVM_GetMethodIxModifiers");
    name_of = dlsym(jvm, "JVM_GetMethodIxNameUTF");
    signature_of = dlsym(jvm, "JVM_GetMethodIxSignatureUTF");
    return count_methods && modifiers_of && name_of && signature_of;
}

void methods_visit_natives(JNIEnv *jni, jclass type, native_method_visitor *visit) {
    for (jint i = 0, count = count_methods(jni, type); i < count; i++) {
        if (modifiers_of(jni, type, i) & JVM_ACC_NATIVE) {
            visit(jni, type, name_of(jni, type, i), signature_of(jni, type, i));
        }
    }
}
