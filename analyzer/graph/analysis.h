/* A dump with its dominator tree: where every question about retained memory starts. */
#pragma once

#include "analyzer/graph/dominators.h"
#include "analyzer/graph/steps.h"

struct analysis {
    struct heap *heap;
    struct dominator_tree tree;
    struct labels labels;
};

/* Borrows `input`. Errors start with its name. */
bool analysis_init(struct analysis *analysis, const struct input *input, bool all_references, struct error *err);
void analysis_finish(struct analysis *analysis);

/* One node of the dominator tree. */
struct retainer {
    uint32_t entry, node;
    struct placing placing;
    uint64_t retained;
    bool is_outermost; /* No object of its class dominates it. */
};

/* Returns false when memory runs out. */
typedef bool retainer_action(void *context, const struct retainer *retainer);

/* Merges the tree into `steps`, tallies their `objects` and `bytes`, and passes each node to `action` after those
 * that it dominates. */
bool analysis_walk(struct analysis *analysis, struct steps *steps, retainer_action *action, void *context,
                   struct error *err);
