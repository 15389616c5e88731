/* What one FollowReferences reports, kept in memory as it comes. Nothing is interpreted during the stop, so it does
 * not matter which classes were loaded or linked just before it.
 *
 * Each object gets a number. The standard place for that is its tag, but a tag costs several times as much as all the
 * rest of the walk. So where the JVM shows addresses, an object that has no tag yet is known by its address. */
#pragma once

#include "agent/hotspot/unborn.h"
#include "agent/jvmti/address_table.h"
#include "agent/root_table.h"

#include <jvmti.h>

/* In a tag the number is the low half. An object's id is its number times eight. */
#define NODE_ID_SHIFT 3

enum link_kind {
    LINK_PRIMITIVE = 32, /* Lower values are those of jvmtiHeapReferenceKind. */
    LINK_HIGH_HALF,      /* Of the primitive field before it. */
};

/* A reference or a field's value. In an array the key is the index. Elsewhere it is the kind and JVMTI's index. */
struct link {
    uint32_t key, value;
};

#define LINK_KIND_SHIFT 26

static inline unsigned link_kind(const struct link *link) {
    return link->key >> LINK_KIND_SHIFT;
}

static inline uint32_t link_index(const struct link *link) {
    return link->key & ((UINT32_C(1) << LINK_KIND_SHIFT) - 1);
}

struct node {
    uint64_t first : 48; /* Its first link, or where a primitive array's content starts. */
    bool is_met : 1, is_array : 1, has_content : 1, is_reached : 1, is_name : 1;
    bool is_class : 1, has_instance : 1, is_sought : 1;
    uint32_t link_count, length, size_in_words;
    uint32_t type; /* The number of its class. */
    uint32_t high_half;
};

/* What a field of a java.lang.Class holds. */
struct class_field {
    uint32_t owner, target;
    const char *name;
};

struct record {
    jvmtiEnv *jvmti;
    bool values, by_address;
    bool addresses_failed;  /* The walk was given up, and would work without `by_address`. */
    VEC(struct node) nodes; /* By number. The first stands for null. */
    VEC(struct link) links;
    VEC(uint64_t) contents;
    VEC(struct class_field) class_fields; /* Those of one class lie together. */
    struct map pins;                      /* From a number to how many local references of our own hold it. */
    struct root_table roots;
    struct address_table addresses; /* During the walk. */
    struct unborn unborn;
    uint32_t current; /* The object whose references are arriving. */
    size_t next_memory_check;
    const char *failure;
};

/* Walks the heap. The caller has set `jvmti`, `values` and `by_address`, and has pushed a local frame. */
bool record_walk(struct record *record, JNIEnv *jni, struct error *err);
/* Goes through the heap once more, to meet the classes that are marked as sought and one instance of each. That one's
 * number goes into the class's `length`. */
void record_seek(struct record *record);
/* An object's number, or 0. */
uint32_t record_number(const struct record *record, jobject object);
/* Takes the numbers out of the tags, and with `keep_changes` puts each node's `high_half` in. */
void record_restore_tags(struct record *record, bool keep_changes);
void record_finish(struct record *record);
