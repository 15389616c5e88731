#include "analyzer/graph/why.h"

#include "analyzer/graph/collection_size.h"
#include "analyzer/terminal.h"
#include "common/class_name.h"
#include "common/format.h"

/* With more than this many threads behind the paths, a pool's threads are shown as one. */
#define MAX_SEPARATE_THREADS 8
/* Where paths multiply by less than this, nothing accumulates. */
#define MIN_FAN_OUT 4.0

struct question {
    struct analysis *analysis;
    struct why_targets targets;
    struct steps steps; /* A step's `objects` and `bytes` are those of the targets in it. */
    VEC(uint32_t) climbed;
    uint32_t *values; /* By step: the label of what it holds, or 0 until needed. */
};

static inline bool is_target(const struct question *question, uint32_t node) {
    const struct node_type *type = heap_type(question->analysis->heap, node);
    return question->targets.node ? node == question->targets.node
                                  : type->shape != SHAPE_CLASS && question->targets.classes[type->class_index];
}

static uint64_t sum_retained(const struct question *question) {
    const struct heap *heap = question->analysis->heap;
    const struct dominator_tree *tree = &question->analysis->tree;
    uint64_t bytes = 0;
    for (uint32_t entry = 1, end = 0; entry < tree->count; entry++) {
        dominator_tree_prefetch(tree, heap, entry);
        if (entry >= end && is_target(question, tree->nodes[entry])) {
            end = entry + tree->spans[entry];
        }
        bytes += entry < end ? heap_size(heap, tree->nodes[entry]) : 0;
    }
    return bytes;
}

/* A mark is one more than the node's step, so a path is climbed only as far as the first node that has one. */
static bool place_target(struct question *question, uint32_t target) {
    const struct heap *heap = question->analysis->heap;
    uint32_t node = target;
    for (; node >= FIRST_NODE && heap_node(heap, node)->mark == 0; node = heap_node(heap, node)->via) {
        if (!vec_push(&question->climbed, node)) {
            return false;
        }
    }
    uint32_t step = node >= FIRST_NODE ? heap_node(heap, node)->mark - 1 : 0;
    while (question->climbed.count > 0) {
        node = question->climbed.items[--question->climbed.count];
        step = steps_follow(&question->steps, step, node).step;
        heap_node(heap, node)->mark = step + 1;
    }
    question->steps.all.items[step].objects++;
    question->steps.all.items[step].bytes += heap_size(heap, target);
    return true;
}

static bool merge_paths(struct question *question, bool merge_threads) {
    struct heap *heap = question->analysis->heap;
    steps_finish(&question->steps);
    heap_clear_marks(heap);
    if (!steps_init(&question->steps, &question->analysis->labels, merge_threads)) {
        return false;
    }
    size_t seen = 0;
    HEAP_EACH(node, heap) {
        if (seen++ % 0x10000 == 0) {
            progress_show("Merging paths", seen, heap->node_count);
        }
        if (is_target(question, node) && !place_target(question, node)) {
            return false;
        }
    }
    return true;
}

/* Many threads with similar shares make a list that says less than one line for the pool. */
static bool is_spread_over_threads(const struct question *question) {
    const struct heap *heap = question->analysis->heap;
    size_t threads = 0;
    uint64_t total = 0;
    uint64_t largest = 0;
    VEC_EACH (step, &question->steps.all) {
        if (step->depth == 1 && heap_node(heap, step->first_node)->via == VIA_ROOT) {
            threads += heap->roots.items[*map_find(&heap->root_indexes, step->first_node)].thread != GRAPH_NONE;
        }
        total += step->bytes;
        largest = step->bytes > largest ? step->bytes : largest;
    }
    return threads > MAX_SEPARATE_THREADS && largest < total / 2;
}

static enum role role_of(const struct question *question, const struct step *step) {
    return question->analysis->labels.roles[heap_node(question->analysis->heap, step->first_node)->type];
}

static uint32_t describe_value(struct question *question, const struct step *step) {
    struct labels *labels = &question->analysis->labels;
    const char *type = short_class_name(labels_text(labels, step->type));
    if (step->count > 1) {
        return labels_add(labels, "%s × %s%s", format_count(step->count).text, type, step->recurs ? ", linked" : "");
    }
    uint64_t size = collection_size(labels, step->first_node);
    return size ? labels_add(labels, "%s of %s", type, format_count(size).text) : labels_add(labels, "%s", type);
}

static const char *value_text(struct question *question, const struct step *step) {
    uint32_t *label = &question->values[step - question->steps.all.items];
    *label = *label ? *label : describe_value(question, step);
    return labels_text(&question->analysis->labels, *label);
}

/* The step after which there are the most objects on the way for each one before, or NULL. */
static const struct step *find_accumulation(const struct question *question, const struct step *last) {
    const struct step *steps = question->steps.all.items;
    const struct step *best = NULL;
    double best_fan_out = MIN_FAN_OUT;
    uint64_t after = last->objects;
    for (const struct step *step = last, *next = NULL; step->depth > 0; next = step, step = &steps[step->parent]) {
        double fan_out = (double)after / (double)step->count;
        if (fan_out >= best_fan_out) {
            best_fan_out = fan_out;
            best = next && next->recurs && next->field != LABEL_ELEMENT ? next : step;
        }
        after = step->count;
    }
    return best;
}

/* An element needs no line if it is the target itself, or if the field on the next line names its class. */
static bool is_implied(const struct question *question, const struct step *step, const struct step *last) {
    if (step->field != LABEL_ELEMENT || step->depth == 1) {
        return false;
    }
    return step == last ? is_target(question, step->first_node) : role_of(question, step) == ROLE_PLAIN;
}

static bool names_type(const char *field, const char *type) {
    return strncmp(field, type, strlen(type)) == 0 && field[strlen(type)] == '.';
}

static bool describe_path(struct question *question, const struct step *last, struct dump_path *path) {
    const struct step *steps = question->steps.all.items;
    struct dump_step *lines = hprof_allocate(question->analysis->heap->hprof, last->depth, sizeof *lines);
    if (!lines) {
        return false;
    }
    const struct step *accumulation = find_accumulation(question, last);
    struct dump_step *line = lines + last->depth;
    bool accumulates = false;
    const char *next_field = "";
    for (const struct step *step = last; step->depth > 0; step = &steps[step->parent]) {
        accumulates = accumulates || step == accumulation;
        if (is_implied(question, step, last)) {
            continue;
        }
        const char *value = value_text(question, step);
        value = names_type(next_field, value) ? "" : value;
        if (step->field == LABEL_ELEMENT && !*value && step->depth > 1) {
            continue;
        }
        next_field = steps_field_text(&question->steps, step);
        *--line = (struct dump_step){next_field, value, accumulates};
        accumulates = false;
    }
    path->steps = line;
    path->step_count = (size_t)(lines + last->depth - line);
    return true;
}

static int compare_steps(const void *a, const void *b) {
    const struct step *first = *(const struct step *const *)a;
    const struct step *second = *(const struct step *const *)b;
    return first->bytes != second->bytes ? COMPARE(second->bytes, first->bytes) : COMPARE(first, second);
}

static bool list_paths(struct question *question, struct dump_answer *answer) {
    VEC(const struct step *) ends = {0};
    bool ok = true;
    VEC_EACH (step, &question->steps.all) {
        answer->count += step->objects;
        answer->bytes += step->bytes;
        ok = ok && (step->objects == 0 || vec_push(&ends, step));
    }
    vec_sort(&ends, compare_steps);
    answer->path_count = ends.count < WHY_MAX_PATHS ? ends.count : WHY_MAX_PATHS;
    struct dump_path *paths = hprof_allocate(question->analysis->heap->hprof, answer->path_count, sizeof *paths);
    question->values = calloc(question->steps.all.count, sizeof *question->values);
    ok = ok && paths && question->values && question->analysis->labels.has_memory;
    for (size_t i = 0; ok && i < answer->path_count; i++) {
        paths[i].count = ends.items[i]->objects;
        paths[i].share = answer->bytes ? (double)ends.items[i]->bytes / (double)answer->bytes
                                       : (double)paths[i].count / (double)answer->count;
        ok = describe_path(question, ends.items[i], &paths[i]);
    }
    answer->paths = paths;
    vec_finish(&ends);
    return ok;
}

bool why_explain(struct analysis *analysis, struct why_targets targets, struct dump_answer *answer, struct error *err) {
    struct question question = {.analysis = analysis, .targets = targets};
    *answer = (struct dump_answer){.retained = sum_retained(&question)};
    bool ok = merge_paths(&question, false) && (!is_spread_over_threads(&question) || merge_paths(&question, true)) &&
              list_paths(&question, answer);
    progress_clear();
    steps_finish(&question.steps);
    vec_finish(&question.climbed);
    free(question.values);
    return (ok && analysis->labels.has_memory) || error_no_memory(err);
}

bool why_flag_named(const struct hprof *hprof, const char *name, bool *classes) {
    for (size_t i = 0; i < hprof->classes.count; i++) {
        char *key = class_key_create(hprof->classes.items[i].name);
        if (!key) {
            return false;
        }
        classes[i] = strcmp(hprof->classes.items[i].name, name) == 0 || strcmp(key, name) == 0;
        free(key);
    }
    return true;
}
