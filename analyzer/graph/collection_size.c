#include "analyzer/graph/collection_size.h"

#define MARK_SEEN UINT32_MAX
#define MIN_SIZE 3

struct count {
    struct labels *labels;
    VEC(uint32_t) parts;
};

static void add_part(struct count *count, uint32_t node) {
    struct node *header = heap_node(count->labels->heap, node);
    if (header->mark == MARK_SEEN) {
        return;
    }
    if (vec_push(&count->parts, node)) {
        header->mark = MARK_SEEN;
    } else {
        count->labels->has_memory = false;
    }
}

/* An entry is one element, whether it holds a key, a value or both. */
static uint64_t count_in_part(struct count *count, uint32_t part) {
    const struct heap *heap = count->labels->heap;
    uint32_t type = heap_node(heap, part)->type;
    struct slots slots = heap_slots(heap, part);
    uint64_t elements = 0;
    for (uint32_t i = 0; i < slots.count; i++) {
        uint32_t target = slots.targets[i];
        if (target == 0) {
            continue;
        }
        enum link link = labels_link(count->labels, type, i, heap_node(heap, target)->type);
        elements += link == LINK_ELEMENT;
        if (link == LINK_FOLDED) {
            add_part(count, target);
        }
    }
    return count->labels->roles[type] == ROLE_ARRAY ? elements : elements > 0;
}

uint64_t collection_size(struct labels *labels, uint32_t node) {
    const struct heap *heap = labels->heap;
    enum role role = labels->roles[heap_node(heap, node)->type];
    if (role != ROLE_COLLECTION) {
        return role == ROLE_ARRAY ? heap_node(heap, node)->cells[0] : 0;
    }
    struct count count = {.labels = labels};
    uint64_t size = 0;
    bool interleaves = false;
    add_part(&count, node);
    for (size_t i = 0; i < count.parts.count; i++) {
        uint32_t part = count.parts.items[i];
        size += count_in_part(&count, part);
        if (labels->roles[heap_node(heap, part)->type] == ROLE_COLLECTION) {
            interleaves =
                interleaves || class_interleaves(&heap->hprof->graph.classes[heap_type(heap, part)->class_index]);
        }
    }
    VEC_EACH (part, &count.parts) {
        heap_node(heap, *part)->mark = 0;
    }
    vec_finish(&count.parts);
    size = interleaves ? (size + 1) / 2 : size;
    return size < MIN_SIZE ? 0 : size;
}
