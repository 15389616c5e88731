/* The objects that retain the most. */
#pragma once

#include "analyzer/graph/analysis.h"
#include "common/table_view.h"

struct big_object {
    uint32_t entry, step;
    uint32_t depth; /* In an outline: how many of the listed objects dominate it. */
    uint64_t retained;
};

struct biggest {
    /* The caller sets these. */
    size_t top; /* 0 is all. */
    const struct name_filter *filter;
    bool by_own_size;
    /* Leave out what a field's line stands for already (the insides of collections, the rest of a linked list, and
     * classes that are roots), and list each object under its dominators. Otherwise the largest comes first. */
    bool as_outline;

    VEC(struct big_object) objects;
    struct steps steps;
    uint64_t reachable_objects, reachable_bytes;
};

bool biggest_find(struct biggest *biggest, struct analysis *analysis, struct error *err);
void biggest_finish(struct biggest *biggest);
