/* What a dump may show without `values`: only what viewers need to make sense of it. Every other primitive field,
 * the content of every other array and so the text of every other string is left out, or written as zeros. */
#pragma once

#include "common/graph.h"

/* Whether a primitive field's value stays in. `field` is an index into the class's `fields`. */
bool disclosure_shows_field(const struct graph_class *type, size_t field);
bool disclosure_shows_static(const struct graph_class *type, const struct graph_static *field);

/* The field whose string stays in, which is the name of a thread or an enum constant, or NULL. */
const struct graph_field *disclosure_name_field(const struct graph_class *type);

static inline bool disclosure_shows_content(const struct graph_object *object, bool values) {
    return values || object->is_name;
}
