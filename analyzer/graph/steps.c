#include "analyzer/graph/steps.h"

/* Past these limits, objects are folded into the step before. */
#define MAX_STEPS (1u << 20)
#define MAX_DEPTH 200

bool steps_init(struct steps *steps, struct labels *labels, bool merge_threads) {
    *steps = (struct steps){
        .labels = labels,
        .merge_threads = merge_threads,
        .cache = malloc(sizeof *steps->cache << STEP_CACHE_BITS),
    };
    if (steps->cache) {
        memset(steps->cache, 0xFF, sizeof *steps->cache << STEP_CACHE_BITS);
    }
    uint32_t label = labels_add(labels, "heap");
    struct step root = {.field = label, .owner = label, .type = labels_add(labels, "%s", "")};
    return steps->cache && vec_push(&steps->all, root);
}

void steps_finish(struct steps *steps) {
    vec_finish(&steps->all);
    vec_finish(&steps->climbed);
    map_finish(&steps->edges);
    map_finish(&steps->children);
    free(steps->cache);
    *steps = (struct steps){0};
}

/* An element says nothing about where it is, so it repeats an earlier one only if no named field lies between. */
static uint32_t find_repeated(const struct steps *steps, const struct step *wanted) {
    for (uint32_t at = wanted->parent; at != 0; at = steps->all.items[at].parent) {
        const struct step *step = &steps->all.items[at];
        if (step->field == wanted->field && step->type == wanted->type && step->is_shared == wanted->is_shared) {
            return at;
        }
        if (wanted->field == LABEL_ELEMENT && step->field != LABEL_ELEMENT) {
            break;
        }
    }
    return 0;
}

static uint32_t add_step(struct steps *steps, struct step step) {
    uint32_t repeated = find_repeated(steps, &step);
    if (repeated) {
        steps->all.items[repeated].recurs = true;
        return repeated;
    }
    const struct step *parent = &steps->all.items[step.parent];
    step.depth = parent->depth + 1;
    step.owner = step.field == LABEL_ELEMENT ? parent->owner : step.field;
    if (!vec_push(&steps->all, step)) {
        steps->labels->has_memory = false;
        return 0;
    }
    return (uint32_t)steps->all.count - 1;
}

static struct placing find_step(struct steps *steps, uint32_t from, uint32_t field, bool is_shared, uint32_t node) {
    const struct placing folded = {.step = from, .is_folded = true};
    uint32_t type = steps->labels->type_names[heap_node(steps->labels->heap, node)->type];
    uint64_t *edge = map_insert(&steps->edges, ((uint64_t)field << 32 | (uint64_t)type << 1 | is_shared) + 1);
    if (edge && *edge == 0) {
        *edge = steps->edges.count;
    }
    uint64_t *index = edge ? map_insert(&steps->children, (uint64_t)from << 32 | *edge) : NULL;
    if (!index) {
        steps->labels->has_memory = false;
        return folded;
    }
    if (*index == 0 && (from == 0 || steps->all.count < MAX_STEPS) && steps->all.items[from].depth < MAX_DEPTH) {
        *index = add_step(
            steps, (struct step){from, .field = field, .type = type, .first_node = node, .is_shared = is_shared});
    }
    return *index ? (struct placing){.step = (uint32_t)*index, .is_new_level = *index > from} : folded;
}

static uint32_t slot_of(const struct heap *heap, uint32_t holder, uint32_t node) {
    const struct node_type *type = heap_type(heap, holder);
    if (type_is_array(type)) {
        return node == type->class_node ? NO_SLOT : 0;
    }
    return heap_slot_between(heap, holder, node);
}

static inline struct placing count_in(struct steps *steps, struct placing placing) {
    steps->all.items[placing.step].count += !placing.is_folded;
    return placing;
}

static struct placing place(struct steps *steps, const struct step_cache_entry *edge, uint32_t node) {
    struct labels *labels = steps->labels;
    enum link link = labels_link(labels, edge->holder_type, edge->slot, edge->type);
    if (link == LINK_FOLDED) {
        return (struct placing){.step = edge->from, .is_folded = true};
    }
    /* Nothing needs to explain a class that is never unloaded, so its fields start paths of their own. */

    bool is_start = heap_is_permanent_class(labels->heap, edge->holder_type);
    uint32_t field = link == LINK_ELEMENT ? LABEL_ELEMENT : labels_field(labels, edge->holder_type, edge->slot);
    struct placing placing = find_step(steps, is_start ? 0 : edge->from, field, false, node);
    placing.is_new_level = placing.is_new_level || is_start;
    return placing;
}

struct placing steps_follow(struct steps *steps, uint32_t from, uint32_t node) {
    const struct heap *heap = steps->labels->heap;
    uint32_t holder = heap_node(heap, node)->via;
    if (holder < FIRST_NODE) {
        return count_in(steps,
                        find_step(steps, 0, labels_root(steps->labels, node, steps->merge_threads), false, node));
    }
    uint32_t holder_type = heap_node(heap, holder)->type;
    uint32_t slot = slot_of(heap, holder, node);
    uint32_t type = heap_node(heap, node)->type;
    uint32_t hash = from * 0x9E3779B1u + holder_type * 0x85EBCA6Bu + slot * 0xC2B2AE35u + type * 0x27D4EB2Fu;
    struct step_cache_entry *entry = &steps->cache[hash >> (32 - STEP_CACHE_BITS)];
    if (entry->from != from || entry->holder_type != holder_type || entry->slot != slot || entry->type != type) {
        *entry = (struct step_cache_entry){from, holder_type, slot, type, {0}};
        entry->placing = place(steps, entry, node);
    }
    return count_in(steps, entry->placing);
}

static enum link link_to(const struct steps *steps, uint32_t node, uint32_t *slot) {
    const struct heap *heap = steps->labels->heap;
    uint32_t holder = heap_node(heap, node)->via;
    *slot = slot_of(heap, holder, node);
    return labels_link(steps->labels, heap_node(heap, holder)->type, *slot, heap_node(heap, node)->type);
}

/* The last named field or root on the best path to the node. Marks keep the answers, so a long list is climbed once. */
static uint32_t find_owner(struct steps *steps, uint32_t node) {
    const struct heap *heap = steps->labels->heap;
    uint32_t label = heap_node(heap, node)->mark;
    while (label == 0 && steps->labels->has_memory) {
        steps->labels->has_memory = vec_push(&steps->climbed, node);
        uint32_t holder = heap_node(heap, node)->via;
        uint32_t slot;
        if (holder < FIRST_NODE) {
            label = labels_root(steps->labels, node, steps->merge_threads);
        } else if (link_to(steps, node, &slot) == LINK_NAMED) {
            label = labels_field(steps->labels, heap_node(heap, holder)->type, slot);
        } else {
            node = holder;
            label = heap_node(heap, node)->mark;
        }
    }
    while (steps->climbed.count > 0) {
        heap_node(heap, steps->climbed.items[--steps->climbed.count])->mark = label;
    }
    return label;
}

struct placing steps_follow_dominator(struct steps *steps, uint32_t from, uint32_t dominator, uint32_t node) {
    const struct heap *heap = steps->labels->heap;
    uint32_t holder = heap_node(heap, node)->via;
    if (holder == dominator || holder < FIRST_NODE) {
        return steps_follow(steps, from, node);
    }
    /* Many collections link their parts both ways, which leaves the collection itself as the only dominator. */
    uint32_t slot;
    enum role role = dominator ? steps->labels->roles[heap_node(heap, dominator)->type] : ROLE_PLAIN;
    if (role != ROLE_PLAIN && link_to(steps, node, &slot) != LINK_NAMED) {
        return steps_follow(steps, from, node);
    }
    from = dominator && heap_is_permanent_class(heap, heap_node(heap, dominator)->type) ? 0 : from;
    return count_in(steps, find_step(steps, from, find_owner(steps, node), true, node));
}

const char *steps_field_text(const struct steps *steps, const struct step *step) {
    struct labels *labels = steps->labels;
    const char *field = labels_text(labels, step->field);
    return step->is_shared ? labels_text(labels, labels_add(labels, "%s (shared)", field)) : field;
}
