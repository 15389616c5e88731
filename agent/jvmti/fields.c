#include "agent/jvmti/fields.h"

#include "agent/host.h"
#include "common/vec.h"

#include <classfile_constants.h>
#include <string.h>

struct interfaces {
    VEC(jclass) list;
};

static bool holds(JNIEnv *jni, const struct interfaces *seen, jclass type) {
    VEC_EACH (known, &seen->list) {
        if ((*jni)->IsSameObject(jni, *known, type)) {
            return true;
        }
    }
    return false;
}

static bool add_direct_interfaces(JNIEnv *jni, jclass type, struct interfaces *seen) {
    jvmtiEnv *jvmti = host_jvmti();
    jint count = 0;
    jclass *direct = NULL;
    if ((*jvmti)->GetImplementedInterfaces(jvmti, type, &count, &direct) != JVMTI_ERROR_NONE) {
        return false;
    }
    bool added = (*jni)->EnsureLocalCapacity(jni, count + 16) == JNI_OK;
    for (jint i = 0; added && i < count; i++) {
        added = holds(jni, seen, direct[i]) || vec_push(&seen->list, direct[i]);
    }
    (*jvmti)->Deallocate(jvmti, (unsigned char *)direct);
    return added;
}

static jint count_interface_fields(JNIEnv *jni, jclass type, struct interfaces *seen) {
    jvmtiEnv *jvmti = host_jvmti();
    for (; type; type = (*jni)->GetSuperclass(jni, type)) {
        if (!add_direct_interfaces(jni, type, seen)) {
            return -1;
        }
    }
    jint total = 0;
    for (size_t i = 0; i < seen->list.count; i++) {
        jint count = 0;
        jfieldID *fields = NULL;
        if (!add_direct_interfaces(jni, seen->list.items[i], seen) ||
            (*jvmti)->GetClassFields(jvmti, seen->list.items[i], &count, &fields) != JVMTI_ERROR_NONE) {
            return -1;
        }
        (*jvmti)->Deallocate(jvmti, (unsigned char *)fields);
        total += count;
    }
    return total;
}

jint fields_in_interfaces(JNIEnv *jni, jclass type) {
    jint total = -1;
    if ((*jni)->PushLocalFrame(jni, 64) == JNI_OK) {
        struct interfaces seen = {0};
        total = count_interface_fields(jni, type, &seen);
        vec_finish(&seen.list);
        (*jni)->PopLocalFrame(jni, NULL);
    }
    (*jni)->ExceptionClear(jni);
    return total;
}

jint fields_place(jclass type, const char *name) {
    jvmtiEnv *jvmti = host_jvmti();
    jint count = 0, place = -1;
    jfieldID *fields = NULL;
    (*jvmti)->GetClassFields(jvmti, type, &count, &fields);
    for (jint i = 0; i < count && place < 0; i++) {
        char *own_name = NULL;
        if ((*jvmti)->GetFieldName(jvmti, type, fields[i], &own_name, NULL, NULL) == JVMTI_ERROR_NONE) {
            place = strcmp(own_name, name) == 0 ? i : -1;
            (*jvmti)->Deallocate(jvmti, (unsigned char *)own_name);
        }
    }
    (*jvmti)->Deallocate(jvmti, (unsigned char *)fields);
    return place;
}

static bool is_instance_reference(jvmtiEnv *jvmti, jclass type, jfieldID field) {
    jint modifiers = JVM_ACC_STATIC;
    char *signature = NULL;
    (*jvmti)->GetFieldModifiers(jvmti, type, field, &modifiers);
    (*jvmti)->GetFieldName(jvmti, type, field, NULL, &signature, NULL);
    bool is_reference = signature && (*signature == 'L' || *signature == '[');
    (*jvmti)->Deallocate(jvmti, (unsigned char *)signature);
    return is_reference && !(modifiers & JVM_ACC_STATIC);
}

size_t fields_of_class_objects(JNIEnv *jni, jfieldID fields[FIELDS_OF_CLASS_OBJECTS_MAX]) {
    jvmtiEnv *jvmti = host_jvmti();
    jclass type = (*jni)->FindClass(jni, "java/lang/Class");
    jint count = 0;
    jfieldID *all = NULL;
    size_t found = 0;
    (*jni)->ExceptionClear(jni);
    (*jvmti)->GetClassFields(jvmti, type, &count, &all);
    for (jint i = 0; i < count && found < FIELDS_OF_CLASS_OBJECTS_MAX; i++) {
        if (is_instance_reference(jvmti, type, all[i])) {
            fields[found++] = all[i];
        }
    }
    (*jvmti)->Deallocate(jvmti, (unsigned char *)all);
    (*jni)->DeleteLocalRef(jni, type);
    return found;
}
