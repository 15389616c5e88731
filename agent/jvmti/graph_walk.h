/* The reference graph through the standard interface. One FollowReferences records it in memory, and it is written
 * once the application runs again. An engine's own counting can ride along, so that both come from one walk. */
#pragma once

#include "agent/dump.h"

#include <jvmti.h>

/* The walk numbers objects in the low half of their tags, and clears that half before it returns. */
#define GRAPH_WALK_TAG_BITS 32

/* Its functions are called on the walking thread, just after the application's stop, and see only the high halves of
 * tags. What is reachable is decided here: not what only weak or phantom references lead to, but also what the fields
 * of a reachable java.lang.Class hold. */
struct walk_rider {
    jvmtiEnv *jvmti; /* Holds the rider's tags, whose low halves must be 0. */
    /* Called once for each reachable object, classes first. A changed tag takes effect before `walked`. */
    void (*meet)(jlong class_tag, jlong size, jlong *tag, void *data);
    void *data;
    /* Optional: an object's age, or GRAPH_NONE, from its tag as `meet` left it. */
    uint32_t (*age)(jlong tag, void *data);
    /* Optional: called once, after the last `meet`, to close the count. Returns what is orphaned. */
    struct census_orphans (*walked)(JNIEnv *jni, void *data);
    bool tags_all; /* Whether `meet` gives tags to objects that have none. */
};

/* Writes the dump, which the caller finishes. `rider` may be NULL. If `walked` was not called, the count is void. */
bool graph_walk(JNIEnv *jni, struct dump *dump, const struct walk_rider *rider, struct error *err);
