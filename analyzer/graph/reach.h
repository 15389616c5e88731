/* The best path to every node. */
#pragma once

#include "analyzer/graph/heap.h"

/* Sets each node's `via`, and clears the references that keep nothing alive. Returns false when memory runs out. */
bool reach_all(struct heap *heap);
