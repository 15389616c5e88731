/* The part of an HPROF file that comes before the objects: names, classes, stack traces and roots. */
#pragma once

#include "common/graph.h"
#include "common/hprof_stream.h"

static inline unsigned hprof_size_of(enum graph_type type) {
    return type == GRAPH_REFERENCE ? HPROF_ID_SIZE : graph_primitive_size(type);
}

/* The bytes that the values of an instance take in the file. */
size_t hprof_body_size(const struct graph_class *type);

/* Returns false when memory runs out. */
bool hprof_write_head(struct outlet *outlet, const struct graph *graph, bool values);
