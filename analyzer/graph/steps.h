/* Paths through a heap, merged into one tree of steps. A step stands for all objects of one type that one field holds
 * at the end of one merged path. The insides of collections stay in their owner's step, and a field that comes up
 * again leads back to its first step, so that a list or a tree of any size takes a few steps.
 *
 * `why` merges the best paths from the roots, and `retained` those of the dominator tree. */
#pragma once

#include "analyzer/graph/labels.h"

#define STEP_CACHE_BITS 13

/* Step 0 stands for the roots together. A step comes after its parent. */
struct step {
    uint32_t parent, depth;
    uint32_t field, type; /* Labels. */
    uint32_t owner;       /* `field`, or for an element that of the collection. */
    uint32_t first_node;
    bool is_shared; /* `field` is just one of the holders, and the parent is what they all hang from. */
    bool recurs;
    uint64_t count;          /* Of the objects that the field holds. */
    uint64_t objects, bytes; /* For the caller to tally. */
};

struct placing {
    uint32_t step;
    bool is_new_level; /* Neither folded nor recursion. */
    bool is_folded;
};

struct steps {
    struct labels *labels;
    bool merge_threads;
    VEC(struct step) all;

    struct map edges, children;
    VEC(uint32_t) climbed;
    struct step_cache_entry {
        uint32_t from, holder_type, slot, type;
        struct placing placing;
    } * cache;
};

/* Borrows `labels`, whose `has_memory` also tells of the functions below. */
bool steps_init(struct steps *steps, struct labels *labels, bool merge_threads);
void steps_finish(struct steps *steps);

/* Counts the node in, after the step `from` of its `via`. */
struct placing steps_follow(struct steps *steps, uint32_t from, uint32_t node);
/* The same after the step of its dominator, which is 0 or a node. Needs cleared marks at first, and uses them. */
struct placing steps_follow_dominator(struct steps *steps, uint32_t from, uint32_t dominator, uint32_t node);

/* The step's field as people read it. */
const char *steps_field_text(const struct steps *steps, const struct step *step);
