/* Keeps FollowReferences away from virtual threads that are still being constructed.
 *
 * When HotSpot 25 visits a VirtualThread, it first asks its continuation whether it is done, and crashes if the
 * constructor has not stored one yet. No callback tells of the field in time, so this reads it from the object. */
#pragma once

#include <jvmti.h>
#include <stdbool.h>
#include <stdint.h>

struct unborn {
    jlong class_tag; /* Of java.lang.VirtualThread, or 0 on a JVM without the fault. */
    uintptr_t offset;
    bool is_narrow;
};

/* Call this once the classes have their tags in `jvmti`. */
struct unborn unborn_prepare(JNIEnv *jni, jvmtiEnv *jvmti);
/* From the arguments of a reference callback for an instance of that class: whether it must not be visited. */
bool unborn_is(const struct unborn *unborn, jlong size, const jlong *tag);
