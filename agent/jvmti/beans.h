/* The GarbageCollectorMXBeans. Gen is defined by their counts, and they are the only standard source that tells a
 * collection from any other pause, or the end of a concurrent cycle at all. */
#pragma once

#include "common/census.h"

#include <jni.h>

#define BEANS_MAX 4

/* What the collections that one bean counts are like. */
struct bean_traits {
    const char *name;
    enum census_kind kind;
    bool is_thorough;   /* They find dead objects of any age. */
    bool is_concurrent; /* The application allocates while they run, and they pass over those objects. */
    bool spares_weak;   /* They take a weak reference for a strong one. */
    bool has_regions;   /* G1: large arrays are humongous, and marking happens in pauses that are no collections. */
};

/* Returns how many beans count towards Gen, those of young collections first. None without java.management. */
size_t beans_open(JNIEnv *jni);
const struct bean_traits *beans_traits(size_t bean);
/* Runs no Java code and allocates nothing, so an allocation callback may ask. */
uint64_t beans_count(JNIEnv *jni, size_t bean);

int64_t beans_heap_used(JNIEnv *jni);
/* Whether gcprof may allocate a few objects without bringing on a collection or an OutOfMemoryError. */
bool beans_heap_has_room(JNIEnv *jni);
/* Fills in the heap before and after, and tells mixed from young, if the bean's latest collection is still its
 * `count`th. This allocates a few objects, so it does nothing without room. */
void beans_describe(JNIEnv *jni, size_t bean, uint64_t count, struct census_event *event);
