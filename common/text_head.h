/* The parts of a text dump around its objects: the heading, the roots, the classes and the last line. */
#pragma once

#include "common/graph.h"
#include "common/names.h"
#include "common/outlet.h"

/* A name from the JVM made fit for one line of text, and kept in `names`. NULL when memory runs out. */
const char *text_keep_member(struct names *names, const char *name);
/* Likewise, and in Java's spelling. */
const char *text_keep_class(struct names *names, const char *name);

/* `class_names` holds each class's name as it is shown. Returns false when memory runs out. */
bool text_put_head(struct outlet_buffer *buffer, const struct graph *graph, const char *const *class_names,
                   bool values);
void text_put_ending(struct outlet_buffer *buffer, const struct graph_ending *ending, uint64_t objects, uint64_t bytes);
