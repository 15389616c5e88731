/* Words for the fields, roots and types of a heap. A label is the number of its text, so equal words are one label,
 * and the classes that several loaders have loaded under one name merge. */
#pragma once

#include "analyzer/graph/heap.h"
#include "analyzer/graph/roles.h"

#define LABEL_ELEMENT 0

/* How a node belongs to its holder. */
enum link {
    LINK_NAMED,   /* Through a field worth naming. */
    LINK_ELEMENT, /* As an element of a collection or an array. */
    LINK_FOLDED,  /* As part of the insides of a collection or a string. */
};

struct labels {
    const struct heap *heap;
    struct names texts;
    bool has_memory; /* False once it has run out. Labels are then valid, but wrong. */
    bool has_stack_chunks;
    uint32_t weak, unrooted; /* The labels that stand in for a root. */
    uint8_t *roles;          /* By type. */
    uint32_t *type_names;    /* By type. */
    uint8_t *field_roles;    /* By slot, as in the heap's `slot_fields`. */
    uint32_t *fields;        /* Likewise. 0 until needed. */
};

/* Returns false when memory runs out. */
bool labels_init(struct labels *labels, const struct heap *heap);
void labels_finish(struct labels *labels);

uint32_t labels_add(struct labels *labels, const char *format, ...) PRINTF_LIKE(2);

static inline const char *labels_text(const struct labels *labels, uint32_t label) {
    return labels->texts.texts.items[label];
}

/* `slot` is NO_SLOT for the edge from an object to its class, and means nothing else in an array. */
static inline enum link labels_link(const struct labels *labels, uint32_t holder_type, uint32_t slot, uint32_t type) {
    const struct node_type *holder = &labels->heap->types.items[holder_type];
    enum role role = labels->roles[type];
    if (slot == NO_SLOT) {
        return LINK_NAMED;
    }
    if (type_is_array(holder)) {
        return role == ROLE_PART ? LINK_FOLDED : LINK_ELEMENT;
    }
    enum field_role field = labels->field_roles[holder->first_slot + slot];
    if (field == FIELD_INNER && role != ROLE_PLAIN && role != ROLE_TEXT) {
        return LINK_FOLDED;
    }
    return field == FIELD_ELEMENT ? LINK_ELEMENT : LINK_NAMED;
}

/* "Connection.openStatements" or "static Pool.shared". */
uint32_t labels_field(struct labels *labels, uint32_t holder_type, uint32_t slot);
/* For a node whose `via` is no node. With `merge_threads`, the numbers in a thread's name become "*". */
uint32_t labels_root(struct labels *labels, uint32_t node, bool merge_threads);

/* What follows the package. */
const char *short_class_name(const char *name);
