/* No callback marks the last root. So one root, the anchor, is let through, and the report of its class comes after
 * all roots. That is also the place to fork, since a child that still had stacks to walk would wait for locks of
 * threads that it does not have. But once JDK 17 is past the roots it ends with a pass over the whole heap, so there
 * the fork comes a little earlier, among the last roots, and the parent gives up at once. */
#include "agent/hotspot/safepoint.h"

#include "agent/host.h"
#include "agent/hotspot/callback.h"
#include "agent/hotspot/layout.h"

#define ANCHOR_TAG 1

struct visit {
    struct safepoint_task *task;
    bool arrived, past_classes, out_of_memory, unrecognized;
    enum safepoint_plan plan;
    root_list roots;
};

static jvmtiEnv *jvmti;
static jobject anchor;

bool safepoint_open(JNIEnv *jni, struct error *err) {
    if (anchor) {
        return true;
    }
    jvmti = jvmti ? jvmti : host_environment(&(jvmtiCapabilities){.can_tag_objects = 1}, err);
    jobject array = jvmti ? (*jni)->NewByteArray(jni, 0) : NULL;
    if (array && host_check((*jvmti)->SetTag(jvmti, array, ANCHOR_TAG), "SetTag", err)) {
        anchor = (*jni)->NewGlobalRef(jni, array);
    }
    (*jni)->ExceptionClear(jni);
    return anchor || (jvmti && error_no_memory(err));
}

jobject safepoint_anchor(void) {
    return anchor;
}

static void add_root(struct visit *visit, struct root root, const jvmtiHeapReferenceInfo *info) {
    if (root.kind == JVMTI_HEAP_REFERENCE_STACK_LOCAL) {
        const jvmtiHeapReferenceInfoStackLocal *local = &info->stack_local;
        root = (struct root){root.object, root.kind, local->depth, local->thread_id, local->method, local->location};
    } else if (root.kind == JVMTI_HEAP_REFERENCE_JNI_LOCAL) {
        const jvmtiHeapReferenceInfoJniLocal *local = &info->jni_local;
        root = (struct root){root.object, root.kind, local->depth, local->thread_id, local->method, -1};
    }
    visit->out_of_memory |= !vec_push(&visit->roots, root);
    visit->past_classes |= root.kind == JVMTI_HEAP_REFERENCE_SYSTEM_CLASS;
}

static jint JNICALL on_reference(jvmtiHeapReferenceKind kind, const jvmtiHeapReferenceInfo *info, jlong class_tag,
                                 jlong referrer_class_tag, jlong size, jlong *tag, jlong *referrer_tag, jint length,
                                 void *context) {
    (void)class_tag, (void)referrer_class_tag, (void)referrer_tag, (void)length;
    struct visit *visit = context;
    struct safepoint_task *task = visit->task;
    visit->unrecognized |=
        !callback_has_address(tag, size) || (*tag == ANCHOR_TAG && callback_address(tag) != *handle_slot(anchor));
    if (!visit->arrived && !visit->unrecognized) {
        visit->arrived = true;
        visit->plan = task->arrive(task);
    }
    if (visit->plan == PLAN_LEAVE || visit->unrecognized) {
        return JVMTI_VISIT_ABORT;
    }
    bool is_root = kind >= JVMTI_HEAP_REFERENCE_JNI_GLOBAL;
    bool among_last = layout.release < 21 && visit->past_classes && kind == JVMTI_HEAP_REFERENCE_OTHER;
    if (visit->plan == PLAN_FORK && (!is_root || among_last)) {
        visit->plan = task->fork(task);
    }
    if (visit->plan == PLAN_RUN && !is_root) {
        task->run(task, visit->out_of_memory ? NULL : &visit->roots);
        visit->plan = PLAN_LEAVE;
    }
    if (visit->plan == PLAN_LEAVE) {
        return JVMTI_VISIT_ABORT;
    }
    add_root(visit, (struct root){.object = callback_address(tag), .kind = kind}, info);
    return *tag == ANCHOR_TAG ? JVMTI_VISIT_OBJECTS : 0;
}

bool safepoint_run(struct safepoint_task *task, struct error *err) {
    struct visit visit = {.task = task};
    const jvmtiHeapCallbacks callbacks = {.heap_reference_callback = on_reference};
    jvmtiError status = (*jvmti)->FollowReferences(jvmti, 0, NULL, NULL, &callbacks, &visit);
    vec_finish(&visit.roots);
    if (!host_check(status, "FollowReferences", err)) {
        return false;
    }
    return (visit.arrived && !visit.unrecognized && visit.plan == PLAN_LEAVE) ||
           error_set(err, "the JVM reports its roots in an unknown way");
}
