/* What one run's reachable figures say: which classes leak, folded and ranked, or that none does. */
#pragma once

#include "analyzer/leaks/growth.h"
#include "common/table_view.h"

/* Worst first. */
enum outcome {
    OUTCOME_LEAK,
    OUTCOME_ONLY_KEPT,    /* There are no reachable figures, or none from the last third of the run. */
    OUTCOME_ONLY_SAMPLED, /* The heap has grown, but its samples are too few to say in which class. */
    OUTCOME_TOO_FEW,      /* There are too few tables, in all or to settle what the suspects do. */
    OUTCOME_HEALTHY,
};

/* Classes that grow in lockstep. */
struct suspect {
    VEC(struct growth) members; /* The leader, and then the others, those that gained most first. */
    double bytes;               /* What has leaked so far, of all members. */
    double rate;                /* Bytes per unit of the run's clock. */
    double bytes_per_gc;
    const struct track *copied; /* In a leak of class loaders: a class that they each define, if one is known. */
    bool is_loader_leak;
};

struct verdict {
    const struct timeline *timeline;
    enum outcome outcome;
    size_t reachable_tables;
    struct history history;       /* The tables that were judged. It has no points if none were. */
    VEC(struct suspect) suspects; /* Fastest first. Proven for OUTCOME_LEAK, and not for OUTCOME_TOO_FEW. */
    struct growth minor;          /* The fastest class that keeps growing but is too small to matter, if any. */
    struct growth levelled;       /* The class that gained most and then levelled off, if any gained much. */
};

#define VERDICT_MIN_TABLES 4

/* A suspect whose leader fails `filter` does not count. Call verdict_finish even after a failure. */
bool verdict_reach(struct verdict *verdict, const struct timeline *timeline, const struct name_filter *filter,
                   struct error *err);
void verdict_finish(struct verdict *verdict);

static inline const struct growth *suspect_leader(const struct suspect *suspect) {
    return &suspect->members.items[0];
}

static inline const struct moment *verdict_last(const struct verdict *verdict) {
    return verdict->history.points.items[verdict->history.marks[MARK_END]];
}
