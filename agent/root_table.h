/* Puts the roots that a walk reported together with threads and their stacks, into the form that a graph has.
 * It uses no JNI or JVMTI, so it works after a fork. A zeroed table is empty. */
#pragma once

#include "agent/stacks.h"
#include "common/graph.h"
#include "common/names.h"

struct reported_root {
    uint64_t id;
    int64_t tid;      /* Of the thread on whose stack it lies, or 0. */
    jmethodID method; /* Of the frame, or NULL. */
    jlocation location;
    jint depth;
    jvmtiHeapReferenceKind kind;
};

/* A java.lang.Thread in the heap. It counts as running if it is a root or has roots. */
struct reported_thread {
    uint64_t id;
    int64_t tid;
    const char *name;
    bool is_virtual;
};

struct root_table {
    VEC(struct reported_root) reported_roots;
    VEC(struct reported_thread) reported_threads;
    struct names names; /* For the texts of threads and frames. */

    VEC(struct graph_thread) threads;
    VEC(struct graph_frame) frames;
    VEC(struct graph_root) roots;
};

/* Leaves the frame as it is, or with no class, when the method is gone. */
typedef void frame_describer(void *source, jmethodID method, jlocation location, struct graph_frame *frame);

/* From the arguments of a callback for a root. */
struct reported_root root_table_convert(jvmtiHeapReferenceKind kind, const jvmtiHeapReferenceInfo *info, uint64_t id);

/* These return false when memory runs out. */
bool root_table_add_thread(struct root_table *table, const struct graph_encoding *encoding,
                           const struct graph_object *thread, const struct graph_text *name);
/* Points the graph, which has its classes already, at the table's threads and roots. */
bool root_table_build(struct root_table *table, const struct stacks *stacks, frame_describer *describe, void *source,
                      struct graph *graph);
void root_table_finish(struct root_table *table);
