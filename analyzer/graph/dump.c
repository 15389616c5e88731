#include "analyzer/graph/dump.h"

#include "analyzer/graph/outline.h"
#include "analyzer/graph/why.h"

/* With more threads than this, a pool's threads share their branches. */
#define MAX_SEPARATE_THREADS 64
/* A retainer has at least this share of the heap. */
#define MIN_RETAINER_SHARE 0.02
/* A branch gives way to its large children if they have this share of it. */
#define MIN_CHILDREN_SHARE 0.7

struct dump_state {
    struct analysis analysis;
    struct steps steps;
    struct class_tally {
        uint64_t retained;
        uint32_t last_owner; /* Objects of a class mostly come in runs with one owner, so a run is added up first. */
        uint64_t last_bytes;
        uint32_t best_owner;
        uint64_t best_bytes;
    } * tallies;
    struct map owned; /* From a class and an owner to what the one retains through the other. */
};

static bool end_run(struct dump_state *state, uint32_t class) {
    struct class_tally *tally = &state->tallies[class];
    if (tally->last_bytes == 0) {
        return true;
    }
    uint64_t *bytes = map_insert(&state->owned, ((uint64_t) class << 32 | tally->last_owner) + 1);
    if (!bytes) {
        return false;
    }
    *bytes += tally->last_bytes;
    tally->last_bytes = 0;
    if (*bytes > tally->best_bytes) {
        tally->best_bytes = *bytes;
        tally->best_owner = tally->last_owner;
    }
    return true;
}

static bool tally_class(void *context, const struct retainer *retainer) {
    struct dump_state *state = context;
    const struct node_type *type = heap_type(state->analysis.heap, retainer->node);
    if (!retainer->is_outermost || type->shape == SHAPE_CLASS) {
        return true;
    }
    struct class_tally *tally = &state->tallies[type->class_index];
    uint32_t owner = state->steps.all.items[retainer->placing.step].owner;
    if (owner != tally->last_owner && !end_run(state, type->class_index)) {
        return false;
    }
    tally->last_owner = owner;
    tally->last_bytes += retainer->retained;
    tally->retained += retainer->retained;
    return true;
}

static int compare_classes(const void *a, const void *b) {
    const struct dump_class *first = a;
    const struct dump_class *second = b;
    return first->retained != second->retained ? COMPARE(second->retained, first->retained)
                                               : COMPARE(first->id, second->id);
}

static bool list_classes(struct dump *dump) {
    struct dump_state *state = dump->state;
    const struct hprof *hprof = state->analysis.heap->hprof;
    for (uint32_t i = 0; i < hprof->classes.count; i++) {
        const struct hprof_class *class = &hprof->classes.items[i];
        const struct class_tally *tally = &state->tallies[i];
        if (!end_run(state, i)) {
            return false;
        }
        const char *held_by = tally->best_bytes ? labels_text(&state->analysis.labels, tally->best_owner) : "";
        struct dump_class row = {class->name,  class->loader,   class->id, class->count,
                                 class->bytes, tally->retained, held_by};
        if (class->count > 0 && !class->is_filler && !vec_push(&dump->classes, row)) {
            return false;
        }
    }
    vec_sort(&dump->classes, compare_classes);
    return true;
}

static void fill_branches(struct dump *dump, const struct outline_item *items) {
    const struct steps *steps = &dump->state->steps;
    for (size_t i = 0; i < steps->all.count; i++) {
        const struct step *step = &steps->all.items[i];
        dump->branches.items[items[i].line] = (struct dump_branch){
            .field = steps_field_text(steps, step),
            .type = labels_text(steps->labels, step->type),
            .count = step->count,
            .own_objects = step->objects,
            .own_bytes = step->bytes,
            .retained = items[i].weight,
            .parent = items[step->parent].line,
            .depth = step->depth,
            .span = items[i].span,
        };
        dump->reachable_objects += step->objects;
    }
    dump->reachable_bytes = items[0].weight;
}

static bool list_branches(struct dump *dump) {
    const struct step *steps = dump->state->steps.all.items;
    size_t count = dump->state->steps.all.count;
    struct outline_item *items = calloc(count, sizeof *items);
    for (size_t i = count; items && i-- > 0;) {
        items[i].parent = steps[i].parent;
        items[i].weight += steps[i].bytes;
        items[items[i].parent].weight += i ? items[i].weight : 0;
    }
    bool ok = items && outline_arrange(items, count) && vec_extend(&dump->branches, count);
    if (ok) {
        fill_branches(dump, items);
    }
    free(items);
    return ok && dump->state->analysis.labels.has_memory;
}

/* A child that has many times the objects of its parent is what has piled up there, not a better place to look. */
static bool is_candidate(const struct dump *dump, const struct dump_branch *branch) {
    return (double)branch->retained >= MIN_RETAINER_SHARE * (double)dump->reachable_bytes && branch->retained > 0 &&
           (branch->depth == 1 || branch->count <= 2 * dump->branches.items[branch->parent].count);
}

static bool gives_way(const struct dump *dump, const struct dump_branch *branch) {
    uint64_t bytes = 0;
    for (const struct dump_branch *child = branch + 1; child < branch + branch->span; child += child->span) {
        bytes += is_candidate(dump, child) ? child->retained : 0;
    }
    return (double)bytes >= MIN_CHILDREN_SHARE * (double)branch->retained;
}

static int compare_retainers(const void *a, const void *b, void *branches) {
    const struct dump_branch *first = (const struct dump_branch *)branches + *(const uint32_t *)a;
    const struct dump_branch *second = (const struct dump_branch *)branches + *(const uint32_t *)b;
    return first->retained != second->retained ? COMPARE(second->retained, first->retained) : COMPARE(first, second);
}

static bool list_retainers(struct dump *dump) {
    for (uint32_t i = 1; i < dump->branches.count;) {
        const struct dump_branch *branch = &dump->branches.items[i];
        if (is_candidate(dump, branch) && gives_way(dump, branch)) {
            i++;
            continue;
        }
        if (is_candidate(dump, branch) && !vec_push(&dump->retainers, i)) {
            return false;
        }
        i += branch->span;
    }
    if (dump->retainers.count > 1) {
        qsort_r(dump->retainers.items, dump->retainers.count, sizeof(uint32_t), compare_retainers,
                dump->branches.items);
    }
    return true;
}

static bool explain(struct dump *dump, const struct input *input, bool all_references, struct error *err) {
    struct dump_state *state = dump->state;
    if (!analysis_init(&state->analysis, input, all_references, err)) {
        return false;
    }
    const struct hprof *hprof = state->analysis.heap->hprof;
    dump->name = input->name;
    dump->layout = hprof->layout.text;
    dump->remark = hprof->remark;
    dump->partial = hprof->partial;
    dump->objects = hprof->objects;
    dump->bytes = hprof->bytes;
    state->tallies = calloc(hprof->classes.count + 1, sizeof *state->tallies);
    bool ok = state->tallies &&
              steps_init(&state->steps, &state->analysis.labels, hprof->graph.thread_count > MAX_SEPARATE_THREADS) &&
              analysis_walk(&state->analysis, &state->steps, tally_class, state, err) && list_classes(dump) &&
              list_branches(dump) && list_retainers(dump);
    steps_finish(&state->steps);
    map_finish(&state->owned);
    free(state->tallies);
    return ok || error_no_memory(err);
}

struct dump *dump_create(const struct input *input, bool all_references, struct error *err) {
    struct dump *dump = calloc(1, sizeof *dump);
    bool has_memory = dump && (dump->state = calloc(1, sizeof *dump->state));
    if (!(has_memory ? explain(dump, input, all_references, err) : error_no_memory(err))) {
        dump_destroy(dump);
        return NULL;
    }
    return dump;
}

void dump_destroy(struct dump *dump) {
    if (!dump) {
        return;
    }
    if (dump->state) {
        analysis_finish(&dump->state->analysis);
    }
    vec_finish(&dump->classes);
    vec_finish(&dump->branches);
    vec_finish(&dump->retainers);
    free(dump->state);
    free(dump);
}

bool dump_why(struct dump *dump, const char *class_name, struct dump_answer *answer, struct error *err) {
    struct analysis *analysis = &dump->state->analysis;
    bool *classes = calloc(analysis->heap->hprof->classes.count + 1, sizeof *classes);
    bool ok = classes && why_flag_named(analysis->heap->hprof, class_name, classes)
                  ? why_explain(analysis, (struct why_targets){.classes = classes}, answer, err)
                  : error_no_memory(err);
    free(classes);
    return ok;
}
