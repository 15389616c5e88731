/* The best paths from the roots to a set of objects, merged. */
#pragma once

#include "analyzer/graph/analysis.h"
#include "analyzer/graph/answer.h"

#define WHY_MAX_PATHS 1000

/* One node, or if that is 0 the objects of each class whose flag is set. */
struct why_targets {
    uint32_t node;
    const bool *classes;
};

/* The answer lasts as long as the analysis. */
bool why_explain(struct analysis *analysis, struct why_targets targets, struct dump_answer *answer, struct error *err);

/* Sets the flag of each class with this name or key, and returns false when memory runs out. */
bool why_flag_named(const struct hprof *hprof, const char *name, bool *classes);
