#pragma once

#include "analyzer/graph/labels.h"

/* The length of an array, or the elements of a JDK collection. These are counted, since many collections keep no size.
 * Returns 0 for any other node, and for a collection of under three, where placeholders could mislead. Uses marks. */
uint64_t collection_size(struct labels *labels, uint32_t node);
