#include "analyzer/graph/analysis.h"

#include "analyzer/graph/reach.h"
#include "analyzer/terminal.h"

bool analysis_init(struct analysis *analysis, const struct input *input, bool all_references, struct error *err) {
    *analysis = (struct analysis){.heap = heap_create(input, all_references, err)};
    if (!analysis->heap) {
        return false;
    }
    if (!reach_all(analysis->heap) || !dominator_tree_init(&analysis->tree, analysis->heap) ||
        !labels_init(&analysis->labels, analysis->heap)) {
        error_no_memory(err);
        return error_prefix(err, "%s", input->name);
    }
    return true;
}

void analysis_finish(struct analysis *analysis) {
    labels_finish(&analysis->labels);
    dominator_tree_finish(&analysis->tree);
    heap_destroy(analysis->heap);
    analysis->heap = NULL;
}

struct walk {
    const struct analysis *analysis;
    VEC(struct retainer) open; /* From the root down. Until one closes, `retained` is the `bytes` before it. */
    uint32_t *class_ends;      /* By type: the entry after the subtree of its latest outermost object. */
    uint64_t bytes;
    retainer_action *action;
    void *context;
};

static inline bool close_before(struct walk *walk, uint32_t entry) {
    for (; walk->open.count > 1; walk->open.count--) {
        struct retainer *last = &walk->open.items[walk->open.count - 1];
        if (last->entry + walk->analysis->tree.spans[last->entry] > entry) {
            break;
        }
        last->retained = walk->bytes - last->retained;
        if (!walk->action(walk->context, last)) {
            return false;
        }
    }
    return true;
}

static inline bool open_entry(struct walk *walk, struct steps *steps, uint32_t entry) {
    const struct heap *heap = walk->analysis->heap;
    const struct retainer *dominator = &walk->open.items[walk->open.count - 1];
    uint32_t node = walk->analysis->tree.nodes[entry];
    uint32_t *class_end = &walk->class_ends[heap_node(heap, node)->type];
    struct retainer retainer = {
        .entry = entry,
        .node = node,
        .placing = steps_follow_dominator(steps, dominator->placing.step, dominator->node, node),
        .retained = walk->bytes,
        .is_outermost = *class_end <= entry,
    };
    if (retainer.is_outermost) {
        *class_end = entry + walk->analysis->tree.spans[entry];
    }
    uint64_t size = heap_size(heap, node);
    walk->bytes += size;
    steps->all.items[retainer.placing.step].objects += heap_type(heap, node)->shape != SHAPE_CLASS;
    steps->all.items[retainer.placing.step].bytes += size;
    return vec_push(&walk->open, retainer);
}

bool analysis_walk(struct analysis *analysis, struct steps *steps, retainer_action *action, void *context,
                   struct error *err) {
    struct walk walk = {
        .analysis = analysis,
        .class_ends = calloc(analysis->heap->types.count + 1, sizeof *walk.class_ends),
        .action = action,
        .context = context,
    };
    const struct dominator_tree *tree = &analysis->tree;
    heap_clear_marks(analysis->heap);
    bool ok = walk.class_ends && vec_push(&walk.open, (struct retainer){0});
    for (uint32_t entry = 1; ok && entry < tree->count; entry++) {
        dominator_tree_prefetch(tree, analysis->heap, entry);
        if (entry % 0x10000 == 0) {
            progress_show("Adding up", entry, tree->count);
        }
        ok = close_before(&walk, entry) && open_entry(&walk, steps, entry);
    }
    ok = ok && close_before(&walk, tree->count);
    free(walk.class_ends);
    vec_finish(&walk.open);
    progress_clear();
    return (ok && analysis->labels.has_memory) || error_no_memory(err);
}
