/* Gathers the classes of a graph. It uses no JNI or JVMTI, so it works after a fork. A zeroed table is empty. */
#pragma once

#include "common/graph.h"
#include "common/names.h"

struct class_table {
    VEC(struct graph_class) classes;
    VEC(uint64_t) supers; /* The id of each class's superclass, or 0. */
    VEC(struct graph_field) own_fields, fields;
    VEC(struct graph_static) statics;
    struct map indexes; /* From a class's id to its index. */
    struct names names;
};

/* These copy the names, and return false when memory runs out. Fields go to the class that was added last. */
bool class_table_add(struct class_table *table, const struct graph_class *type, uint64_t super);
bool class_table_add_field(struct class_table *table, struct graph_field field);
bool class_table_add_static(struct class_table *table, struct graph_static field);
/* Something that the java.lang.Class holds, other than in a static field. It may be null. */
bool class_table_add_class_field(struct class_table *table, const char *name, uint64_t id);
/* Completes the classes, and points the graph at them. */
bool class_table_link(struct class_table *table, struct graph *graph);

/* NULL if no class has that id. */
const struct graph_class *class_table_find(const struct class_table *table, uint64_t id);
void class_table_finish(struct class_table *table);
