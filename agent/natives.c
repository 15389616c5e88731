/* A call may be declared in several shapes: static or not, taking boolean or int, giving void, int or boolean. Each
 * shape gets one libffi closure when a class first declares it, and all classes share it, so nothing here grows with
 * the number of classes or refers to one. */
#include "agent/natives.h"

#include "agent/calls.h"
#include "agent/host.h"
#include "agent/hotspot/methods.h"
#include "agent/output.h"
#include "common/text.h"
#include "common/vec.h"

#include <ffi.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

struct java_type {
    const char *descriptor;
    ffi_type *ffi;
};

static const struct {
    struct java_type type;
    enum call_parameter parameter;
} parameters[] = {
    {{"", NULL}, PARAMETER_NONE},
    {{"Z", &ffi_type_uint8}, PARAMETER_FLAG},
    {{"I", &ffi_type_sint32}, PARAMETER_FLAG},
    {{"Ljava/lang/String;", &ffi_type_pointer}, PARAMETER_TEXT},
};

static const struct {
    struct java_type type;
    ffi_sarg success, failure;
} results[] = {
    {{"V", &ffi_type_void}, 0, 0},
    {{"I", &ffi_type_sint32}, 0, -1},
    {{"Z", &ffi_type_uint8}, JNI_TRUE, JNI_FALSE},
};

struct shape {
    const struct call *call;
    size_t result;
    ffi_type *types[3]; /* The JNIEnv, the class or instance, and the parameter if there is one. */
    ffi_cif cif;
    void *code;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct shape shapes[CALL_COUNT][COUNT_OF(parameters)][COUNT_OF(results)];
static jvmtiEnv *jvmti;
static bool is_hotspot;

static char *create_text(JNIEnv *jni, jstring string) {
    const char *modified = string ? (*jni)->GetStringUTFChars(jni, string, NULL) : NULL;
    if (!modified) {
        (*jni)->ExceptionClear(jni);
        return NULL;
    }
    char *text = text_create_utf8(modified, strlen(modified));
    (*jni)->ReleaseStringUTFChars(jni, string, modified);
    return text;
}

static void on_call(ffi_cif *cif, void *result, void **arguments, void *context) {
    const struct shape *shape = context;
    const ffi_type *given = shape->types[2];
    JNIEnv *jni = *(JNIEnv **)arguments[0];
    char *text = given == &ffi_type_pointer ? create_text(jni, *(jstring *)arguments[2]) : NULL;
    bool flag =
        given == &ffi_type_uint8 ? *(jboolean *)arguments[2] : given == &ffi_type_sint32 && *(jint *)arguments[2];
    bool succeeded = call_run(shape->call, jni, (struct call_argument){.flag = flag, .text = text});
    free(text);
    if (cif->rtype != &ffi_type_void) {
        *(ffi_sarg *)result = succeeded ? results[shape->result].success : results[shape->result].failure;
    }
}

static void make_closure(struct shape *shape) {
    void *code = NULL;
    ffi_closure *closure = ffi_closure_alloc(sizeof *closure, &code);
    if (closure &&
        ffi_prep_cif(&shape->cif, FFI_DEFAULT_ABI, shape->types[2] ? 3 : 2, results[shape->result].type.ffi,
                     shape->types) == FFI_OK &&
        ffi_prep_closure_loc(closure, &shape->cif, on_call, shape, code) == FFI_OK) {
        shape->code = code;
    } else if (closure) {
        ffi_closure_free(closure);
    }
}

static void *shape_code(size_t call, size_t parameter, size_t result) {
    struct shape *shape = &shapes[call][parameter][result];
    pthread_mutex_lock(&lock);
    if (!shape->code) {
        *shape = (struct shape){
            .call = &calls[call],
            .result = result,
            .types = {&ffi_type_pointer, &ffi_type_pointer, parameters[parameter].type.ffi},
        };
        make_closure(shape);
    }
    void *code = shape->code;
    pthread_mutex_unlock(&lock);
    return code;
}

static void *find_code(size_t call, const char *signature, struct error *err) {
    for (size_t parameter = 0; parameter < COUNT_OF(parameters); parameter++) {
        for (size_t result = 0; result < COUNT_OF(results); result++) {
            char wanted[32];
            snprintf(wanted, sizeof wanted, "(%s)%s", parameters[parameter].type.descriptor,
                     results[result].type.descriptor);
            if (parameters[parameter].parameter == calls[call].parameter && strcmp(signature, wanted) == 0) {
                error_set(err, "no executable memory is left");
                return shape_code(call, parameter, result);
            }
        }
    }
    static const char *const takes[] = {
        [PARAMETER_NONE] = "nothing", [PARAMETER_FLAG] = "a boolean or an int", [PARAMETER_TEXT] = "a String"};
    error_set(err, "it must take %s, and return void, int or boolean", takes[calls[call].parameter]);
    return NULL;
}

static void bind_method(JNIEnv *jni, jclass type, const char *name, const char *signature) {
    static atomic_bool has_complained[CALL_COUNT];
    for (size_t call = 0; call < CALL_COUNT; call++) {
        if (!calls[call].function || strcmp(calls[call].function, name) != 0) {
            continue;
        }
        struct error err;
        JNINativeMethod method = {(char *)name, (char *)signature, find_code(call, signature, &err)};
        if (method.fnPtr) {
            (*jni)->RegisterNatives(jni, type, &method, 1);
            (*jni)->ExceptionClear(jni);
        } else if (!atomic_exchange(&has_complained[call], true)) {
            output_say("cannot bind the native method %s%s: %s", name, signature, err.text);
        }
    }
}

static void bind_through_jvmti(JNIEnv *jni, jclass type) {
    jint count = 0;
    jmethodID *methods = NULL;
    if ((*jvmti)->GetClassMethods(jvmti, type, &count, &methods) != JVMTI_ERROR_NONE) {
        return;
    }
    for (jint i = 0; i < count; i++) {
        jboolean is_native = JNI_FALSE;
        char *name, *signature;
        (*jvmti)->IsMethodNative(jvmti, methods[i], &is_native);
        if (is_native && (*jvmti)->GetMethodName(jvmti, methods[i], &name, &signature, NULL) == JVMTI_ERROR_NONE) {
            bind_method(jni, type, name, signature);
            (*jvmti)->Deallocate(jvmti, (unsigned char *)name);
            (*jvmti)->Deallocate(jvmti, (unsigned char *)signature);
        }
    }
    (*jvmti)->Deallocate(jvmti, (unsigned char *)methods);
}

static void JNICALL bind_class(jvmtiEnv *env, JNIEnv *jni, jthread thread, jclass type) {
    (void)env;
    (void)thread;
    if (is_hotspot) {
        methods_visit_natives(jni, type, bind_method);
    } else {
        bind_through_jvmti(jni, type);
    }
}

static bool bind_loaded_classes(JNIEnv *jni, struct error *err) {
    jint count = 0;
    jclass *types = NULL;
    if (!host_check((*jvmti)->GetLoadedClasses(jvmti, &count, &types), "GetLoadedClasses", err)) {
        return false;
    }
    /* This only tells -Xcheck:jni that so many references are meant. */
    (*jni)->EnsureLocalCapacity(jni, count);
    (*jni)->ExceptionClear(jni);
    for (jint i = 0; i < count; i++) {
        bind_class(jvmti, jni, NULL, types[i]);
        (*jni)->DeleteLocalRef(jni, types[i]);
    }
    (*jvmti)->Deallocate(jvmti, (unsigned char *)types);
    return true;
}

bool natives_start(JNIEnv *jni, struct error *err) {
    if (jvmti) {
        return true;
    }
    is_hotspot = methods_probe();
    jvmti = host_environment(&(jvmtiCapabilities){0}, err);
    jvmtiEventCallbacks callbacks = {.ClassPrepare = bind_class};
    return jvmti && host_listen(jvmti, &callbacks, (const jvmtiEvent[]){JVMTI_EVENT_CLASS_PREPARE, 0}, err) &&
           bind_loaded_classes(jni, err);
}
