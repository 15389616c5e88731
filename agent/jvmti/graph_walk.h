/* The reference graph through the standard interface. One FollowReferences records it in memory, and it is written
 * once the application runs again. An engine's own counting can ride along, so that both come from one walk. */
#pragma once

#include "agent/dump.h"

#include <jvmti.h>

/* The walk numbers objects in the low half of their tags, and clears that half before it returns. */
#define GRAPH_WALK_TAG_BITS 32

struct walk_rider {
    jvmtiEnv *jvmti; /* Holds the rider's tags, whose low halves must be 0. */
    /* Called for every reference with only the high halves of the tags, which it may change. Its result says whether
     * the reference is followed, and so decides what is reachable. */
    jvmtiHeapReferenceCallback reference;
    void *data;
    /* Optional: an object's age, or GRAPH_NONE, from its tag as the rider left it on first meeting the object. */
    uint32_t (*age)(jlong tag, void *data);
    /* Optional: called once, just after the walk, to close the count. Returns what is orphaned. */
    struct census_orphans (*walked)(JNIEnv *jni, void *data);
};

/* Writes the dump, which the caller finishes. `rider` may be NULL. If `walked` was not called, the count is void. */
bool graph_walk(JNIEnv *jni, struct dump *dump, const struct walk_rider *rider, struct error *err);
