#include "agent/stacks.h"

#include "agent/host.h"

#define DEPTH_MAX 4096

static void add_thread(struct stacks *stacks, jthread thread, int64_t tid) {
    jvmtiEnv *jvmti = host_jvmti();
    size_t first = stacks->frames.count;
    jint count;
    if (tid == 0 || !vec_reserve(&stacks->frames, first + DEPTH_MAX) ||
        (*jvmti)->GetStackTrace(jvmti, thread, 0, DEPTH_MAX, stacks->frames.items + first, &count)) {
        return;
    }
    uint64_t *range = map_insert(&stacks->ranges, (uint64_t)tid);
    if (range) {
        *range = first << 32 | (uint32_t)count;
        stacks->frames.count += (size_t)count;
    }
}

void stacks_init(struct stacks *stacks, JNIEnv *jni) {
    jvmtiEnv *jvmti = host_jvmti();
    jthread *threads;
    jint count;
    /* The field is read directly, since a subclass may override getId(). */
    jclass type = (*jni)->FindClass(jni, "java/lang/Thread");
    jfieldID tid = type ? (*jni)->GetFieldID(jni, type, "tid", "J") : NULL;
    (*jni)->ExceptionClear(jni);
    (*jni)->DeleteLocalRef(jni, type);
    if (!tid || (*jvmti)->GetAllThreads(jvmti, &count, &threads)) {
        return;
    }
    host_expect_references(jni, (size_t)count);
    for (jint i = 0; i < count; i++) {
        add_thread(stacks, threads[i], (*jni)->GetLongField(jni, threads[i], tid));
        (*jni)->DeleteLocalRef(jni, threads[i]);
    }
    (*jvmti)->Deallocate(jvmti, (unsigned char *)threads);
}

void stacks_finish(struct stacks *stacks) {
    vec_finish(&stacks->frames);
    map_finish(&stacks->ranges);
}
