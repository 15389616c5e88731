/* What is known about the JDK's collections, so that their insides can be folded into the field that owns them.
 * A dump lists no interfaces, so this goes by the names of classes and fields. */
#pragma once

#include "common/graph.h"

enum role {
    ROLE_PLAIN,
    ROLE_COLLECTION,
    ROLE_PART, /* A collection's node or entry. */
    ROLE_ARRAY,
    ROLE_TEXT, /* A string or a builder of one. */
};

enum field_role {
    FIELD_NAMED,   /* It means something to the program's author. */
    FIELD_INNER,   /* It links the parts of a collection. */
    FIELD_ELEMENT, /* It holds an element, a key or a value. */
};

enum role role_of_class(const struct graph_class *class);
/* `owner` is the class that declares the field. */
enum field_role role_of_field(const struct graph_class *owner, const char *name);
/* Whether the collection keeps keys and values side by side in one array. */
bool class_interleaves(const struct graph_class *class);
