#include "analyzer/graph/heap.h"

#include "analyzer/graph/big.h"

#define MAX_CELLS (UINT32_MAX - 1024)

static bool describe_objects(struct heap *heap, uint32_t index, struct node_type *type) {
    const struct hprof_layout *layout = &heap->hprof->layout;
    const struct graph_class *class = &heap->hprof->graph.classes[index];
    if (class->element_type) {
        type->shape = class->element_type == GRAPH_REFERENCE ? SHAPE_OBJECT_ARRAY : SHAPE_PRIMITIVE_ARRAY;
        type->element_size = (uint8_t)hprof_element_size(layout, class->element_type);
        type->size = (uint32_t)align_up(layout->array_header_size, type->element_size);
        return true;
    }
    type->shape = SHAPE_INSTANCE;
    type->size = heap->hprof->classes.items[index].is_filler ? 0 : class->instance_size;
    if (heap->hprof->classes.items[index].stack_size) {
        type->size = 0;
        type->element_size = 8;
    }
    uint32_t field = 0;
    for (const struct graph_class *owner = class; owner; owner = owner->super) {
        bool is_reference = strcmp(owner->name, "java/lang/ref/Reference") == 0;
        for (size_t i = 0; i < owner->own_field_count; i++, field++) {
            if (class->fields[field].type != GRAPH_REFERENCE) {
                continue;
            }
            if (is_reference && strcmp(class->fields[field].name, "referent") == 0) {
                type->referent_slot = type->slot_count;
            }
            if (!vec_push(&heap->slot_fields, field)) {
                return false;
            }
            type->slot_count++;
        }
    }
    return true;
}

static bool describe_class(struct heap *heap, uint32_t index, struct node_type *type) {
    const struct graph_class *class = &heap->hprof->graph.classes[index];
    type->shape = SHAPE_CLASS;

    bool ok = vec_extend(&heap->slot_fields, heap->slot_fields.count + CLASS_SLOTS);
    for (uint32_t i = 0; i < class->static_count; i++) {
        ok = ok && (class->statics[i].type != GRAPH_REFERENCE || vec_push(&heap->slot_fields, i));
    }
    type->slot_count = (uint32_t)heap->slot_fields.count - type->first_slot;
    return ok;
}

static bool describe_types(struct heap *heap) {
    size_t class_count = heap->hprof->classes.count;
    for (size_t i = 0; i < 2 * class_count; i++) {
        struct node_type type = {
            .first_slot = (uint32_t)heap->slot_fields.count,
            .referent_slot = NO_SLOT,
            .class_index = (uint32_t)(i < class_count ? i : i - class_count),
        };
        if (!(i < class_count ? describe_objects : describe_class)(heap, type.class_index, &type) ||
            !vec_push(&heap->types, type)) {
            return false;
        }
    }
    return true;
}

static uint64_t count_cells(const struct heap *heap) {
    uint64_t cells = FIRST_NODE;
    VEC_EACH (type, &heap->types) {
        const struct hprof_class *class = &heap->hprof->classes.items[type->class_index];
        uint64_t count = type->shape == SHAPE_CLASS ? class->offset != 0 : class->count;
        cells += count * (NODE_HEADER_CELLS + type_has_length(type) + type->slot_count);
        cells += type->shape == SHAPE_OBJECT_ARRAY ? class->elements : 0;
    }
    return cells;
}

/* Until every node has its place, a slot holds one more than its target's rank. The JVM leaves some objects out of its
 * dumps, so an id that names nothing is taken for null. */
static inline uint32_t slot_for(struct heap *heap, uint64_t id) {
    return id ? id_set_rank(&heap->ids, id) + 1 : 0;
}

/* `places` leads from such a slot to the node. */
static inline uint32_t *add_node(struct heap *heap, uint32_t *places, uint32_t type, uint64_t id) {
    struct node *node = heap_node(heap, heap->end);
    *node = (struct node){.type = type, .rank = id_set_rank(&heap->ids, id)};
    places[node->rank + 1] = heap->end;
    return node->cells;
}

static void add_classes(struct heap *heap, uint32_t *places) {
    const struct graph *graph = &heap->hprof->graph;
    for (uint32_t i = 0; i < graph->class_count; i++) {
        if (heap->hprof->classes.items[i].offset == 0) {
            continue;
        }
        const struct graph_class *class = &graph->classes[i];
        const struct node_type *type = &heap->types.items[graph->class_count + i];
        heap->types.items[i].class_node = heap->end;
        uint32_t *slots = add_node(heap, places, (uint32_t)graph->class_count + i, class->id);
        /* A class that is never unloaded needs no holder, so edges that would only blur its place are left out. */
        bool is_permanent = heap->hprof->classes.items[i].is_permanent;
        slots[SLOT_SUPER] = slot_for(heap, class->super && !is_permanent ? class->super->id : 0);
        slots[SLOT_LOADER] = slot_for(heap, class->element_type && is_permanent ? 0 : class->loader);
        slots[SLOT_SIGNERS] = slot_for(heap, class->signers);
        slots[SLOT_PROTECTION_DOMAIN] = slot_for(heap, class->protection_domain);
        for (uint32_t slot = CLASS_SLOTS; slot < type->slot_count; slot++) {
            slots[slot] = slot_for(heap, class->statics[heap->slot_fields.items[type->first_slot + slot]].bits);
        }
        heap->end = heap_next(heap, heap->end);
    }
}

static inline void add_object(struct heap *heap, uint32_t *places, const struct hprof_object *object) {
    size_t id_size = heap->hprof->id_size;
    uint32_t index = hprof_class_of(heap->hprof, object);
    uint32_t *cell = add_node(heap, places, index, object->id);
    if (object->tag == HPROF_INSTANCE_DUMP) {
        const struct node_type *type = &heap->types.items[index];
        const struct graph_field *fields = heap->hprof->graph.classes[index].fields;
        if (type_has_length(type)) {
            *cell++ = (uint32_t)(hprof_object_size(heap->hprof, index, object) / 8);
        }
        for (uint32_t slot = type->first_slot, end = slot + type->slot_count; slot < end; slot++) {
            *cell++ = slot_for(heap, hprof_id(object->data + fields[heap->slot_fields.items[slot]].offset, id_size));
        }
    } else {
        *cell++ = object->length;
        for (size_t i = 0; object->tag == HPROF_OBJECT_ARRAY_DUMP && i < object->length; i++) {
            *cell++ = slot_for(heap, hprof_id(object->data + i * id_size, id_size));
        }
    }
    heap->end = (uint32_t)(cell - heap->cells);
}

static void add_objects(struct heap *heap, uint32_t *places) {
    const struct hprof *hprof = heap->hprof;
    VEC_EACH (chunk, &hprof->chunks) {
        for (size_t at = chunk->offset; at < chunk->end;) {
            struct hprof_object object;
            at += hprof_decode(hprof->input->data + at, hprof->id_size, &object);
            add_object(heap, places, &object);
        }
        hprof_pass_by(hprof, chunk->offset, chunk->end, "Indexing");
    }
}

static void link_nodes(struct heap *heap, const uint32_t *places) {
    HEAP_EACH(node, heap) {
        struct slots slots = heap_slots(heap, node);
        for (uint32_t i = 0; i < slots.count; i++) {
            slots.targets[i] = places[slots.targets[i]];
        }
    }
}

static bool add_root(struct heap *heap, struct heap_root root) {
    if (root.node == 0 || map_find(&heap->root_indexes, root.node)) {
        return true;
    }
    uint64_t *index = map_insert(&heap->root_indexes, root.node);
    if (index) {
        *index = heap->roots.count;
    }
    return index && vec_push(&heap->roots, root);
}

/* A dump makes roots of the boot loader's classes only. The other built-in loaders never unload theirs either, and
 * calling them roots gives memory to a static field instead of the loader's list of classes.
 * With all references the dump's own roots stand, and such a class belongs to that list, as in VisualVM, unless an
 * instance is the shorter way to it. */
static bool add_roots(struct heap *heap, const uint32_t *places) {
    const struct graph *graph = &heap->hprof->graph;
    bool ok = true;
    for (size_t i = 0; i < graph->class_count; i++) {
        bool is_listed = heap->all_references && !heap->hprof->partial && !graph->classes[i].element_type;
        if (heap->hprof->classes.items[i].is_permanent && !is_listed) {
            ok = ok && add_root(heap, (struct heap_root){heap->types.items[i].class_node, GRAPH_ROOT_SYSTEM_CLASS,
                                                         false, GRAPH_NONE, GRAPH_NONE});
        }
    }
    for (uint32_t i = 0; i < graph->thread_count; i++) {
        uint32_t node = places[slot_for(heap, graph->threads[i].id)];
        ok = ok && add_root(heap, (struct heap_root){node, GRAPH_ROOT_VM, true, i, GRAPH_NONE});
    }
    static const enum graph_root_kind most_lasting_first[] = {
        GRAPH_ROOT_SYSTEM_CLASS, GRAPH_ROOT_JNI_GLOBAL, GRAPH_ROOT_LOCAL,
        GRAPH_ROOT_JNI_LOCAL,    GRAPH_ROOT_VM,         GRAPH_ROOT_MONITOR,
    };
    for (size_t kind = 0; kind < COUNT_OF(most_lasting_first); kind++) {
        /* A thread lists its innermost frame first, and the outermost holds an object longest. */
        for (size_t i = graph->root_count; i-- > 0;) {
            const struct graph_root *root = &graph->roots[i];
            if (root->kind == most_lasting_first[kind]) {
                uint32_t node = places[slot_for(heap, root->id)];
                ok = ok && add_root(heap, (struct heap_root){node, root->kind, false, root->thread, root->frame});
            }
        }
    }
    VEC_EACH (type, &heap->types) {
        const uint64_t *root = type->class_node ? map_find(&heap->root_indexes, type->class_node) : NULL;
        if (root && heap->roots.items[*root].kind == GRAPH_ROOT_SYSTEM_CLASS) {
            type->class_node = 0;
        }
        type->only_finder_holds_class = type->class_node && heap->hprof->classes.items[type->class_index].is_permanent;
    }
    return ok;
}

static bool load(struct heap *heap, const struct input *input, struct error *err) {
    if (!(heap->hprof = hprof_create(input, &heap->ids, err)) || !hprof_read_threads(heap->hprof, err)) {
        return false;
    }
    id_set_number(&heap->ids);
    heap->node_count = heap->ids.count;
    if (!describe_types(heap)) {
        return error_no_memory(err);
    }
    uint64_t cell_count = count_cells(heap);
    if (cell_count > MAX_CELLS) {
        return error_set(err, "too large: four times the objects, plus their references, must stay under 4.29 billion");
    }
    heap->cells = big_create(cell_count + NODE_HEADER_CELLS + 2, sizeof *heap->cells);
    uint32_t *places = big_create(heap->node_count + 1, sizeof *places);
    bool ok = heap->cells && places;
    if (ok) {
        heap->end = FIRST_NODE;
        add_classes(heap, places);
        add_objects(heap, places);
        link_nodes(heap, places);
        ok = add_roots(heap, places);
    }
    free(places);
    input_release(input, 0, input->size);
    return ok || error_no_memory(err);
}

struct heap *heap_create(const struct input *input, bool all_references, struct error *err) {
    struct heap *heap = calloc(1, sizeof *heap);
    if (heap) {
        heap->all_references = all_references;
    }
    if (!(heap ? load(heap, input, err) : error_no_memory(err))) {
        error_prefix(err, "%s", input->name);
        heap_destroy(heap);
        return NULL;
    }
    return heap;
}

void heap_destroy(struct heap *heap) {
    if (!heap) {
        return;
    }
    hprof_destroy(heap->hprof);
    id_set_finish(&heap->ids);
    free(heap->cells);
    vec_finish(&heap->types);
    vec_finish(&heap->slot_fields);
    vec_finish(&heap->roots);
    map_finish(&heap->root_indexes);
    free(heap);
}

uint32_t heap_find(struct heap *heap, uint64_t id) {
    uint32_t rank = id_set_rank(&heap->ids, id);
    HEAP_EACH(node, heap) {
        if (heap_node(heap, node)->rank == rank) {
            return node;
        }
    }
    return 0;
}

uint32_t heap_slot_between(const struct heap *heap, uint32_t holder, uint32_t target) {
    struct slots slots = heap_slots(heap, holder);
    for (uint32_t i = 0; i < slots.count; i++) {
        if (slots.targets[i] == target) {
            return i;
        }
    }
    return NO_SLOT;
}

void heap_clear_marks(struct heap *heap) {
    HEAP_EACH(node, heap) {
        heap_node(heap, node)->mark = 0;
    }
}
