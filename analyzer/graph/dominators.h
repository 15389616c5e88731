/* The dominator tree of a heap: each node under the nearest one that every path from the roots to it passes. */
#pragma once

#include "analyzer/graph/heap.h"

/* In preorder, so that the `span` entries from any one on are its subtree. Entry 0 stands for the roots together, and
 * has no node. Nodes without a path from a root are left out. */
struct dominator_tree {
    uint32_t *nodes, *spans;
    uint32_t count;
};

/* Returns false when memory runs out. */
bool dominator_tree_init(struct dominator_tree *tree, struct heap *heap);
void dominator_tree_finish(struct dominator_tree *tree);

/* For a pass over the entries in order. */
static inline void dominator_tree_prefetch(const struct dominator_tree *tree, const struct heap *heap, size_t entry) {
    if (entry + 24 < tree->count) {
        heap_prefetch(heap, tree->nodes[entry + 24]);
    }
}
