/* Describes the classes that a trace has reached, and their methods, for a graph. At a safepoint or in a snapshot. */
#pragma once

#include "agent/class_table.h"
#include "agent/hotspot/heap.h"
#include "agent/root_table.h"

/* What a sweep needs to know about the instances of a class. */
struct swept_class {
    const struct graph_class *type; /* NULL if they are left out of the dump. */
    uint32_t name_offset;           /* Of a thread's or an enum constant's name, or 0. */
    bool is_thread, is_string;
};

struct swept_classes {
    struct class_table table;
    VEC(struct swept_class) by_slot;
    VEC(struct graph_field) class_fields; /* The references in a java.lang.Class. */
    uint32_t string_value, string_coder;
};

/* Fills a zeroed struct, and points the graph at the classes. */
bool swept_classes_init(struct swept_classes *classes, mark_bitmap reached, struct graph *graph, struct error *err);
void swept_classes_finish(struct swept_classes *classes);

/* A frame_describer whose source is the struct above. */
void swept_classes_describe_frame(void *source, jmethodID method, jlocation location, struct graph_frame *frame);

/* Whether any value at all is the address of an object that the trace has reached. */
static inline bool is_reached(mark_bitmap reached, vm_addr address) {
    return address - heap.start < heap.end - heap.start && !(address & layout.align_mask) &&
           is_marked(reached, address);
}
