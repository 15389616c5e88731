/* Makes sense of a record: finds its classes, decides what is reachable, and describes the classes and frames. */
#pragma once

#include "agent/class_table.h"
#include "agent/jvmti/graph_record.h"

/* An instance is rebuilt with this many bytes for each field that JVMTI counts, from java.lang.Object's down. */
#define SLOT_SIZE 8

struct walked_class {
    jclass type; /* A local reference, which keeps the class loaded. */
    uint32_t number, super;
    jint first_index;                /* JVMTI's index of slot 0. */
    uint32_t weak_key;               /* The key of a link that keeps nothing alive, or 0. */
    uint32_t slot_count;             /* Set by `walked_classes_describe`. */
    size_t first_field, field_count; /* Of the record's `class_fields`. */
    const struct graph_class *described;
};

struct walked_classes {
    struct record *record;
    JNIEnv *jni;
    jvmtiEnv *jvmti; /* One that can tell source files and lines. */
    VEC(struct walked_class) list;
    struct map indexes; /* From a class's number to its place in the list. */
    struct class_table table;
};

/* These return false when memory runs out. The first sets `is_reached` and `is_class` in the record's nodes. */
bool walked_classes_mark(struct walked_classes *classes);
bool walked_classes_describe(struct walked_classes *classes, struct graph *graph);
/* A frame_describer whose source is the struct above. */
void walked_classes_describe_frame(void *source, jmethodID method, jlocation location, struct graph_frame *frame);
void walked_classes_finish(struct walked_classes *classes);

static inline struct walked_class *walked_class_find(const struct walked_classes *classes, uint32_t number) {
    const uint64_t *index = number ? map_find(&classes->indexes, number) : NULL;
    return index ? &classes->list.items[*index] : NULL;
}

/* 0 for an object that is not in the dump. */
static inline uint64_t walked_id(const struct record *record, uint32_t number) {
    return record->nodes.items[number].is_reached ? (uint64_t)number << NODE_ID_SHIFT : 0;
}
