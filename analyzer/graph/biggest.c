#include "analyzer/graph/biggest.h"

#include "analyzer/graph/outline.h"

struct selection {
    struct biggest *biggest;
    const struct analysis *analysis;
    bool *is_wanted; /* By type. */
    uint64_t least;  /* What is smaller cannot make the list any more. */
};

static uint64_t weight_of(const struct selection *selection, const struct big_object *object) {
    const struct analysis *analysis = selection->analysis;
    return selection->biggest->by_own_size ? heap_size(analysis->heap, analysis->tree.nodes[object->entry])
                                           : object->retained;
}

static int compare_weights(const void *a, const void *b, void *selection) {
    const struct big_object *first = a;
    const struct big_object *second = b;
    int order = COMPARE(weight_of(selection, second), weight_of(selection, first));
    return order ? order : COMPARE(first->entry, second->entry);
}

static int compare_entries(const void *a, const void *b) {
    return COMPARE(((const struct big_object *)a)->entry, ((const struct big_object *)b)->entry);
}

static void keep_top(struct selection *selection) {
    struct biggest *biggest = selection->biggest;
    if (biggest->objects.count > 1) {
        qsort_r(biggest->objects.items, biggest->objects.count, sizeof(struct big_object), compare_weights, selection);
    }
    if (biggest->top && biggest->objects.count >= biggest->top) {
        biggest->objects.count = biggest->top;
        selection->least = weight_of(selection, &biggest->objects.items[biggest->top - 1]) + 1;
    }
}

static bool consider(void *context, const struct retainer *retainer) {
    struct selection *selection = context;
    struct biggest *biggest = selection->biggest;
    struct big_object object = {retainer->entry, retainer->placing.step, 0, retainer->retained};
    if (weight_of(selection, &object) < selection->least || (biggest->as_outline && !retainer->placing.is_new_level) ||
        !selection->is_wanted[heap_node(selection->analysis->heap, retainer->node)->type]) {
        return true;
    }
    if (biggest->top && biggest->objects.count / 2 > biggest->top) {
        keep_top(selection);
    }
    return vec_push(&biggest->objects, object);
}

static bool arrange(struct biggest *biggest, const struct dominator_tree *tree) {
    size_t count = biggest->objects.count;
    struct outline_item *items = calloc(count + 1, sizeof *items);
    struct big_object *arranged = calloc(count + 1, sizeof *arranged);
    const struct big_object *objects = biggest->objects.items;
    vec_sort(&biggest->objects, compare_entries);
    /* Item i is object i - 1, since item 0 is the root. */
    for (uint32_t i = 1; items && i <= count; i++) {
        uint32_t parent = i - 1;
        while (parent && objects[parent - 1].entry + tree->spans[objects[parent - 1].entry] <= objects[i - 1].entry) {
            parent = items[parent].parent;
        }
        items[i] = (struct outline_item){.parent = parent, .weight = objects[i - 1].retained};
    }
    if (items) {
        items[0].weight = UINT64_MAX;
    }
    bool ok = items && arranged && outline_arrange(items, count + 1);
    for (size_t i = 1; ok && i <= count; i++) {
        arranged[items[i].line - 1] = objects[i - 1];
        arranged[items[i].line - 1].depth = items[i].depth - 1;
    }
    if (ok && count) {
        memcpy(biggest->objects.items, arranged, count * sizeof *arranged);
    }
    free(items);
    free(arranged);
    return ok;
}

bool biggest_find(struct biggest *biggest, struct analysis *analysis, struct error *err) {
    const struct heap *heap = analysis->heap;
    struct selection selection = {biggest, analysis, calloc(heap->types.count + 1, sizeof(bool)), 0};
    if (!selection.is_wanted || !steps_init(&biggest->steps, &analysis->labels, false)) {
        free(selection.is_wanted);
        return error_no_memory(err);
    }
    for (size_t i = 0; i < heap->types.count; i++) {
        bool is_root_class = heap_is_permanent_class(heap, i);
        const char *name = labels_text(&analysis->labels, analysis->labels.type_names[i]);
        selection.is_wanted[i] = !(biggest->as_outline && is_root_class) && name_filter_passes(biggest->filter, name);
    }
    bool ok = analysis_walk(analysis, &biggest->steps, consider, &selection, err);
    free(selection.is_wanted);
    keep_top(&selection);
    VEC_EACH (step, &biggest->steps.all) {
        biggest->reachable_objects += step->objects;
        biggest->reachable_bytes += step->bytes;
    }
    return ok && (!biggest->as_outline || arrange(biggest, &analysis->tree) || error_no_memory(err));
}

void biggest_finish(struct biggest *biggest) {
    vec_finish(&biggest->objects);
    steps_finish(&biggest->steps);
}
