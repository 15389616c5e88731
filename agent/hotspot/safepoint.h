/* Runs code at a safepoint, on the thread that also runs the GC callbacks, with the JVM's roots in hand.
 *
 * The safepoint is that of JVMTI's FollowReferences, which is told to follow nothing. */
#pragma once

#include "agent/hotspot/vm.h"
#include "common/vec.h"

#include <jvmti.h>

/* They come in the JVM's order: each thread's object and then what its frames hold, and then the global roots. */
struct root {
    vm_addr object;
    jvmtiHeapReferenceKind kind;
    /* For a local of either kind. */
    jint depth;
    jlong thread_id;
    jmethodID method;   /* NULL for a JNI local outside any frame. */
    jlocation location; /* -1 for a JNI local. */
};

typedef VEC(struct root) root_list;

enum safepoint_plan {
    PLAN_LEAVE,
    PLAN_RUN,
    PLAN_FORK,
};

struct safepoint_task {
    /* Called first, in the JVM's process. */
    enum safepoint_plan (*arrive)(struct safepoint_task *task);
    /* After PLAN_FORK, at a point where the child needs none of the JVM's locks. Returns PLAN_RUN where `run` is to
     * follow: in the child, or in the JVM if it could not fork. */
    enum safepoint_plan (*fork)(struct safepoint_task *task);
    /* `roots` is NULL if memory ran out. In a child this must not return. */
    void (*run)(struct safepoint_task *task, const root_list *roots);
};

bool safepoint_open(JNIEnv *jni, struct error *err);
/* A global reference to a small array of gcprof's own. */
jobject safepoint_anchor(void);
/* One at a time. */
bool safepoint_run(struct safepoint_task *task, struct error *err);

/* The slot behind a JNI global or weak reference, which holds the object's full address. */
static inline vm_addr *handle_slot(jobject handle) {
    return vm_pointer((vm_addr)handle & ~(vm_addr)3);
}
