/* The merged dominator tree as weighted stacks, for flame graphs and pprof. */
#pragma once

#include "analyzer/graph/dump.h"
#include "analyzer/profile.h"

#define TREE_PROFILE_BYTES 1 /* The index of the measure. */

/* Returns NULL on failure. */
struct profile *tree_profile_create(const struct dump *dump, struct error *err);
