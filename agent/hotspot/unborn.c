#include "agent/hotspot/unborn.h"

#include "agent/host.h"
#include "agent/hotspot/callback.h"
#include "agent/hotspot/vm.h"
#include "agent/jvmti/fields.h"

#include <stdatomic.h>

/* The jfieldID of an instance field is its offset above two flags. */
#define FIELD_ID_SHIFT 2
/* Generational ZGC keeps flags in these bits even of a null reference. */
#define COLOR_BITS 16

/* FindClass would initialize the class, and so start the threads of its scheduler. */
static jclass find_class(JNIEnv *jni, jvmtiEnv *jvmti) {
    jclass *types = NULL, found = NULL;
    jint count = 0;
    (*jvmti)->GetLoadedClasses(jvmti, &count, &types);
    host_expect_references(jni, (size_t)count);
    for (jint i = 0; i < count; i++) {
        char *signature = NULL;
        if (!found && !(*jvmti)->GetClassSignature(jvmti, types[i], &signature, NULL) &&
            strcmp(signature, "Ljava/lang/VirtualThread;") == 0) {
            found = (*jni)->NewGlobalRef(jni, types[i]);
        }
        (*jvmti)->Deallocate(jvmti, (unsigned char *)signature);
        (*jni)->DeleteLocalRef(jni, types[i]);
    }
    (*jvmti)->Deallocate(jvmti, (unsigned char *)types);
    return found;
}

/* 0 while the class is not linked. Any instance that the walk then meets is only moments old. */
static uintptr_t find_offset(jvmtiEnv *jvmti, jclass type) {
    jint count = 0;
    jfieldID *fields = NULL;
    (*jvmti)->GetClassFields(jvmti, type, &count, &fields);
    jint place = fields_place(type, "cont");
    uintptr_t offset = place >= 0 && place < count ? (uintptr_t)fields[place] >> FIELD_ID_SHIFT : 0;
    (*jvmti)->Deallocate(jvmti, (unsigned char *)fields);
    return offset;
}

struct unborn unborn_prepare(JNIEnv *jni, jvmtiEnv *jvmti) {
    static _Atomic(jclass) found;
    jclass type = found;
    struct unborn unborn = {0};
    if (vm_open(&(struct error){0}) && vm_release() >= 19 && (type || (type = find_class(jni, jvmti)))) {
        found = type;
        (*jvmti)->GetTag(jvmti, type, &unborn.class_tag);
        unborn.offset = find_offset(jvmti, type);
        unborn.is_narrow = vm_flag_is_on("UseCompressedOops");
    }
    return unborn;
}

bool unborn_is(const struct unborn *unborn, jlong size, const jlong *tag) {
    if (!callback_has_address(tag, size) || unborn->offset >= (uintptr_t)size) {
        return false;
    }
    vm_addr field = callback_address(tag) + unborn->offset;
    return !unborn->offset || (unborn->is_narrow ? vm_load32(field) : vm_load64(field) >> COLOR_BITS) == 0;
}
