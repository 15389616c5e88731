#include "agent/class_table.h"

#include <stdio.h>

bool class_table_add(struct class_table *table, const struct graph_class *type, uint64_t super) {
    struct graph_class copy = *type;
    copy.name = names_keep(&table->names, type->name);
    uint64_t *index = map_insert(&table->indexes, type->id);
    if (index) {
        *index = table->classes.count;
    }
    return copy.name && index && vec_push(&table->supers, super) && vec_push(&table->classes, copy);
}

bool class_table_add_field(struct class_table *table, struct graph_field field) {
    field.name = names_keep(&table->names, field.name);
    table->classes.items[table->classes.count - 1].own_field_count++;
    return field.name && vec_push(&table->own_fields, field);
}

bool class_table_add_static(struct class_table *table, struct graph_static field) {
    field.name = names_keep(&table->names, field.name);
    table->classes.items[table->classes.count - 1].static_count++;
    return field.name && vec_push(&table->statics, field);
}

bool class_table_add_class_field(struct class_table *table, const char *name, uint64_t id) {
    struct graph_class *type = &table->classes.items[table->classes.count - 1];
    uint64_t *place = strcmp(name, "classLoader") == 0 ? &type->loader
                      : strcmp(name, "signers") == 0   ? &type->signers
                      : strcmp(name, "protectionDomain") == 0 || strcmp(name, "protection_domain") == 0
                          ? &type->protection_domain
                          : NULL;
    if (place) {
        *place = id;
        return true;
    }
    char bracketed[128];
    snprintf(bracketed, sizeof bracketed, "<%s>", name);
    return !id || class_table_add_static(table, (struct graph_static){bracketed, GRAPH_REFERENCE, id});
}

const struct graph_class *class_table_find(const struct class_table *table, uint64_t id) {
    const uint64_t *index = id ? map_find(&table->indexes, id) : NULL;
    return index ? &table->classes.items[*index] : NULL;
}

bool class_table_link(struct class_table *table, struct graph *graph) {
    if (!vec_reserve(&table->own_fields, 1) || !vec_reserve(&table->statics, 1)) {
        return false;
    }
    size_t own = 0, statics = 0, total = 1;
    VEC_EACH (type, &table->classes) {
        type->super = class_table_find(table, table->supers.items[type - table->classes.items]);
        type->fields = table->own_fields.items + own;
        type->statics = table->statics.items + statics;
        own += type->own_field_count;
        statics += type->static_count;
    }
    VEC_EACH (type, &table->classes) {
        for (const struct graph_class *owner = type; owner; owner = owner->super) {
            type->field_count += owner->own_field_count;
        }
        total += type->field_count;
    }
    if (!vec_reserve(&table->fields, total)) {
        return false;
    }
    /* Whether or not a superclass has had its turn, its list starts with its own fields. */
    struct graph_field *next = table->fields.items;
    VEC_EACH (type, &table->classes) {
        for (const struct graph_class *owner = type; owner; owner = owner->super) {
            memcpy(next, owner->fields, owner->own_field_count * sizeof *next);
            next += owner->own_field_count;
        }
        type->fields = next - type->field_count;
    }
    graph->classes = table->classes.items;
    graph->class_count = table->classes.count;
    return true;
}

void class_table_finish(struct class_table *table) {
    vec_finish(&table->classes);
    vec_finish(&table->supers);
    vec_finish(&table->own_fields);
    vec_finish(&table->fields);
    vec_finish(&table->statics);
    map_finish(&table->indexes);
    names_finish(&table->names);
}
