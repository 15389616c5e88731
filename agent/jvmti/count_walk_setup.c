/* What is done around a walk, while the application runs: classes and followed samples get their tags. */
#include "agent/jvmti/count_walk.h"

#include "agent/host.h"
#include "agent/jvmti/classes.h"
#include "agent/jvmti/fields.h"
#include "agent/jvmti/followed.h"
#include "agent/jvmti/tags.h"

struct well_known {
    jclass weak, phantom;
    jint referent_place;
    jfieldID class_fields[FIELDS_OF_CLASS_OBJECTS_MAX];
    size_t class_field_count;
};

static bool find_well_known(JNIEnv *jni, struct well_known *known) {
    known->weak = (*jni)->FindClass(jni, "java/lang/ref/WeakReference");
    known->phantom = known->weak ? (*jni)->FindClass(jni, "java/lang/ref/PhantomReference") : NULL;
    if (!known->phantom) {
        (*jni)->ExceptionClear(jni);
        return false;
    }
    known->referent_place = fields_place((*jni)->GetSuperclass(jni, known->weak), "referent");
    known->class_field_count = fields_of_class_objects(jni, known->class_fields);
    return known->referent_place >= 0;
}

static jint find_referent(JNIEnv *jni, const struct well_known *known, jclass type) {
    if (!(*jni)->IsAssignableFrom(jni, type, known->weak) && !(*jni)->IsAssignableFrom(jni, type, known->phantom)) {
        return REFERENT_NONE;
    }
    jint before = fields_in_interfaces(jni, type);
    return before < 0 ? REFERENT_UNKNOWN : before + known->referent_place;
}

/* Makes roots of what FollowReferences would miss. That is right only for a class that cannot be unloaded. */
static void hold_fields(JNIEnv *jni, struct count_walk *walk, const struct well_known *known, jclass type) {
    for (size_t i = 0; i < known->class_field_count; i++) {
        jobject value = (*jni)->GetObjectField(jni, type, known->class_fields[i]);
        if (value && vec_reserve(&walk->held, walk->held.count + 1)) {
            walk->held.items[walk->held.count++] = (*jni)->NewGlobalRef(jni, value);
            (*jni)->DeleteLocalRef(jni, value);
        }
    }
}

static bool prepare_class(JNIEnv *jni, struct count_walk *walk, const struct well_known *known, jclass type) {
    uint32_t slot;
    if (!classes_slot(jni, type, &slot)) {
        return false;
    }
    struct class_record *record = classes_record(slot);
    if (record->referent == REFERENT_UNKNOWN) {
        record->referent = find_referent(jni, known, type);
    }
    if (record->is_permanent) {
        hold_fields(jni, walk, known, type);
    }
    return walk->jvmti == classes_jvmti() ||
           (*walk->jvmti)->SetTag(walk->jvmti, type, tag_of(TAG_CLASS, 0, slot)) == JVMTI_ERROR_NONE;
}

static bool prepare_each(JNIEnv *jni, struct count_walk *walk, bool hold_class_fields, const jclass *types,
                         jint count) {
    struct well_known known;
    /* A frame of its own, since -Xcheck:jni complains of one with as many references as there are classes. */
    if ((*jni)->PushLocalFrame(jni, 32) != JNI_OK) {
        return false;
    }
    bool prepared = find_well_known(jni, &known);
    known.class_field_count = prepared && hold_class_fields ? known.class_field_count : 0;
    for (jint i = 0; prepared && i < count; i++) {
        prepared = prepare_class(jni, walk, &known, types[i]);
    }
    (*jni)->PopLocalFrame(jni, NULL);
    return prepared;
}

static bool prepare_classes(JNIEnv *jni, struct count_walk *walk, bool hold_class_fields) {
    jint count = 0;
    jclass *types = NULL;
    bool prepared = false;
    if ((*jni)->PushLocalFrame(jni, 65536) == JNI_OK) {
        prepared = (*walk->jvmti)->GetLoadedClasses(walk->jvmti, &count, &types) == JVMTI_ERROR_NONE &&
                   prepare_each(jni, walk, hold_class_fields, types, count);
        (*walk->jvmti)->Deallocate(walk->jvmti, (unsigned char *)types);
        (*jni)->PopLocalFrame(jni, NULL);
    }
    (*jni)->ExceptionClear(jni);
    return prepared;
}

static bool is_on_trial(const struct count_walk *walk, const struct followed *sample) {
    return sample->object && sample->birth < walk->gen && sample->id <= walk->last_sample;
}

static void tag_samples(JNIEnv *jni, struct count_walk *walk) {
    size_t count;
    const struct followed *samples = followed_hold(jni, &count);
    walk->last_sample = count ? samples[count - 1].id : 0;
    for (size_t i = 0; !walk->has_births && i < count; i++) {
        jlong tag = 0;
        if (is_on_trial(walk, &samples[i]) &&
            (*walk->jvmti)->GetTag(walk->jvmti, samples[i].object, &tag) == JVMTI_ERROR_NONE &&
            tag_kind(tag) != TAG_CLASS) {
            (*walk->jvmti)->SetTag(walk->jvmti, samples[i].object, tag_of(TAG_BIRTH, 0, (uint32_t)samples[i].birth));
        }
    }
    followed_release();
}

void count_walk_judge_samples(JNIEnv *jni, const struct count_walk *walk) {
    VEC(uint64_t) unreached = {0};
    size_t count;
    struct followed *samples = followed_hold(jni, &count);
    for (size_t i = 0; i < count; i++) {
        jlong tag = 0;
        if (is_on_trial(walk, &samples[i])) {
            (*walk->jvmti)->GetTag(walk->jvmti, samples[i].object, &tag);
            if (tag_mark(tag) == walk->mark || !vec_push(&unreached, samples[i].id)) {
                followed_confirm(&samples[i]);
            }
        }
    }
    followed_release();
    followed_retire(jni, unreached.items, unreached.count);
    vec_finish(&unreached);
}

bool count_walk_init(JNIEnv *jni, struct count_walk *walk, bool hold_class_fields, struct error *err) {
    static unsigned last_mark;
    walk->mark = last_mark = last_mark % (TAG_MARKS - 1) + 1;
    walk->filling = &walk->reachable;
    if (!prepare_classes(jni, walk, hold_class_fields)) {
        return error_set(err, "cannot list the loaded classes");
    }
    tag_samples(jni, walk);
    walk->unborn = unborn_prepare(jni, walk->jvmti);
    walk->slot_count = classes_count();
    return walk_tally_init(&walk->reachable, walk->slot_count) || error_no_memory(err);
}

void count_walk_finish(JNIEnv *jni, struct count_walk *walk) {
    VEC_EACH (object, &walk->held) {
        (*jni)->DeleteGlobalRef(jni, *object);
    }
    vec_finish(&walk->held);
    walk_tally_finish(&walk->reachable);
}
