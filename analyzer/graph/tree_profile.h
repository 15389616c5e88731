/* The merged dominator tree as weighted stacks, for flame graphs and pprof. */
#pragma once

#include "analyzer/graph/dump.h"
#include "analyzer/profile.h"
#include "common/table_view.h"

enum tree_measure {
    TREE_OBJECTS,
    TREE_BYTES,
};

/* The filter picks branches by their type. Returns NULL on failure. */
struct profile *tree_profile_create(const struct dump *dump, const struct name_filter *filter, struct error *err);
