/* The order in which people read a tree: each item before its subtree, and the heaviest child first. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct outline_item {
    uint32_t parent; /* An earlier item, which weighs no less. Item 0 is the root. */
    uint64_t weight;
    uint32_t line, span, depth; /* Results. The `span` lines from `line` on are its subtree. */
};

/* Returns false when memory runs out. */
bool outline_arrange(struct outline_item *items, size_t count);
