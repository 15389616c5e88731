/* A dump's reference graph in memory.
 *
 * Every object and every class is a node in one array of 32-bit cells, and is known by the index of its first cell. A
 * node's references follow its header, so that visiting it costs one cache miss. They keep their places, nulls
 * included, so that the place of a reference tells its field. */
#pragma once

#include "analyzer/readers/hprof.h"

/* Values of `via` that are not nodes. */
enum {
    VIA_NOTHING,  /* Not reached yet. */
    VIA_ROOT,     /* See `root_indexes`. */
    VIA_WEAK,     /* Only weak and phantom references lead here. */
    VIA_UNROOTED, /* It starts a structure to which nothing in the dump leads. */
    FIRST_NODE,
};

struct node {
    uint32_t type, rank;
    uint32_t via;     /* What holds it on the best path from a root. */
    uint32_t mark;    /* For the walk in progress. Each walk clears what it needs. */
    uint32_t cells[]; /* An array's length, and then the references. */
};

#define NODE_HEADER_CELLS (sizeof(struct node) / sizeof(uint32_t))
#define NO_SLOT UINT32_MAX

/* The first slots of a class's node. Its static references follow. */
enum {
    SLOT_SUPER,
    SLOT_LOADER,
    SLOT_SIGNERS,
    SLOT_PROTECTION_DOMAIN,
    CLASS_SLOTS,
};

enum node_shape {
    SHAPE_INSTANCE,
    SHAPE_CLASS,
    SHAPE_OBJECT_ARRAY,
    SHAPE_PRIMITIVE_ARRAY,
};

/* A class gives two types: one for its objects, with the class's own index, and one for its node. */
struct node_type {
    uint8_t shape;
    uint8_t element_size;         /* If not 0, the node starts with a length. A StackChunk has one too, in words. */
    bool only_finder_holds_class; /* Of its objects, only the `via` of the class has an edge to it. */
    uint32_t size;                /* Of an instance, or an array's header. A dump does not tell that of a class. */
    uint32_t slot_count;          /* 0 for arrays. */
    uint32_t first_slot;          /* In `slot_fields`. */
    uint32_t referent_slot;       /* Of a java.lang.ref.Reference, or NO_SLOT. */
    uint32_t class_node;          /* Which its objects keep alive. 0 if that needs no keeping. */
    uint32_t class_index;
};

struct heap_root {
    uint32_t node;
    enum graph_root_kind kind;
    bool is_thread; /* The thread's own object. */
    uint32_t thread, frame;
};

struct heap {
    struct hprof *hprof;
    bool all_references;
    struct id_set ids;
    uint32_t *cells;
    uint32_t end; /* The cell after the last node. */
    size_t node_count;

    VEC(struct node_type) types;
    VEC(uint32_t) slot_fields; /* The index of each slot among its class's fields, or statics. */

    /* One for each node that is a root: the most lasting reason why it is. */
    VEC(struct heap_root) roots;
    struct map root_indexes;
};

/* Reads the dump. The paths are left to reach.h. Borrows `input`. Errors start with its name. */
struct heap *heap_create(const struct input *input, bool all_references, struct error *err);
void heap_destroy(struct heap *heap);

/* Returns 0 if there is none. */
uint32_t heap_find(struct heap *heap, uint64_t id);
/* The slot of `holder` that refers to `target`, or NO_SLOT. It takes time in proportion to the slots. */
uint32_t heap_slot_between(const struct heap *heap, uint32_t holder, uint32_t target);
void heap_clear_marks(struct heap *heap);

static inline struct node *heap_node(const struct heap *heap, uint32_t node) {
    return (struct node *)(heap->cells + node);
}

static inline const struct node_type *heap_type(const struct heap *heap, uint32_t node) {
    return &heap->types.items[heap_node(heap, node)->type];
}

static inline bool type_is_array(const struct node_type *type) {
    return type->shape >= SHAPE_OBJECT_ARRAY;
}

static inline bool type_has_length(const struct node_type *type) {
    return type->element_size != 0;
}

struct slots {
    uint32_t *targets; /* 0 for null. */
    uint32_t count;
};

static inline struct slots heap_slots(const struct heap *heap, uint32_t node) {
    const struct node_type *type = heap_type(heap, node);
    uint32_t *cells = heap_node(heap, node)->cells;
    return (struct slots){cells + type_has_length(type),
                          type->shape == SHAPE_OBJECT_ARRAY ? cells[0] : type->slot_count};
}

/* The class that the node keeps alive, or 0. */
static inline uint32_t heap_held_class(const struct heap *heap, uint32_t node) {
    const struct node_type *type = heap_type(heap, node);
    return type->only_finder_holds_class && heap_node(heap, type->class_node)->via != node ? 0 : type->class_node;
}

static inline uint32_t heap_next(const struct heap *heap, uint32_t node) {
    struct slots slots = heap_slots(heap, node);
    return (uint32_t)(slots.targets + slots.count - heap->cells);
}

#define HEAP_EACH(node, heap) for (uint32_t node = FIRST_NODE; (node) < (heap)->end; (node) = heap_next(heap, node))

static inline uint64_t heap_size(const struct heap *heap, uint32_t node) {
    const struct node_type *type = heap_type(heap, node);
    if (!type_has_length(type)) {
        return type->size;
    }
    uint64_t length = heap_node(heap, node)->cells[0];
    return align_up(type->size + length * type->element_size, heap->hprof->layout.alignment);
}

static inline uint64_t heap_id(const struct heap *heap, uint32_t node) {
    return id_set_id(&heap->ids, heap_node(heap, node)->rank);
}

/* The node of a class gives that class, not java.lang.Class. */
static inline const struct hprof_class *heap_class(const struct heap *heap, uint32_t node) {
    return &heap->hprof->classes.items[heap_type(heap, node)->class_index];
}

static inline bool heap_is_permanent_class(const struct heap *heap, size_t type) {
    const struct node_type *described = &heap->types.items[type];
    return described->shape == SHAPE_CLASS && heap->hprof->classes.items[described->class_index].is_permanent;
}

static inline void heap_prefetch(const struct heap *heap, uint32_t node) {
    __builtin_prefetch(heap->cells + node, 1);
    __builtin_prefetch(heap->cells + node + NODE_HEADER_CELLS + 1);
}
