/* Each class's figures over some tables of one run. Classes of one name count as one, whatever their loader. */
#pragma once

#include "analyzer/leaks/timeline.h"
#include "common/names.h"

/* How one class's instances divide by birth in one table. */
struct cohorts {
    size_t point;
    size_t first, count; /* Of the history's `births`. Those of different loaders may overlap. */
    double weight;       /* Instances per sample, or 1 where all were followed. */
};

struct track {
    const char *name;
    double *live, *bytes;        /* One per point. NAN where the table does not say. */
    VEC(struct cohorts) cohorts; /* In rising order of point. Small classes have them at the marks only. */
    bool is_loader;              /* Its instances are class loaders. */

    /* As of the latest table that has the class. */
    size_t seen;                      /* That table's point, plus one. */
    struct census_row latest;         /* Only its figures are set. */
    uint32_t copies, copies_at_start; /* Classes of this name with instances, and the same at the first mark. */
};

/* The points that verdicts compare: the end of the warm-up, the middle of what follows, and the last. */
enum mark {
    MARK_START,
    MARK_MIDDLE,
    MARK_END,
    MARK_COUNT,
};

struct history {
    const struct timeline *timeline;
    VEC(const struct moment *) points;
    size_t marks[MARK_COUNT];
    VEC(struct track) tracks; /* Numbered as in `names`. */
    VEC(struct census_births) births;
    struct names names;
};

/* Reads `count` moments, at least one, in rising order. Call history_finish even after a failure. */
bool history_read(struct history *history, const struct timeline *timeline, const struct moment *const *moments,
                  size_t count, struct error *err);
void history_finish(struct history *history);

/* NULL if the births of that class at that point are not known. */
const struct cohorts *track_cohorts(const struct track *track, size_t point);
/* How many of the instances were born after the table of Gen `from` and before that of Gen `to`. */
double births_between(const struct census_births *births, size_t count, double from, double to);
double history_born(const struct history *history, const struct cohorts *cohorts, double from, double to);

static inline double history_x(const struct history *history, size_t point) {
    return history->points.items[point]->x;
}
