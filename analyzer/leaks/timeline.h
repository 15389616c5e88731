/* Sorts the tables of several INPUTs into runs.
 *
 * The parts of a rotated recording are one run, and so are histograms in separate files. Recordings of different JVMs
 * are not. Dumps form a run only when there is nothing else. */
#pragma once

#include "analyzer/series.h"

struct moment {
    struct series *series;
    size_t index;
    double x;     /* Seconds in a timed run, or else `gen`. It never falls. */
    double work;  /* `x` as it would be had the program run at one speed since its warm-up. See `has_work`. */
    uint64_t gen; /* For histograms and dumps: the position, from 1. */
};

struct timeline {
    VEC(struct moment) moments; /* Never empty. */
    bool timed;
    bool has_work; /* The program stayed busy, so what it allocated is a measure of the work that it did. */
};

struct timelines {
    VEC(struct series *) inputs; /* In the order given. */
    VEC(struct timeline) runs;
    struct series *dump; /* The last dump among the inputs, or NULL. */
};

/* INPUT@N ends a series at that table. Call timelines_finish even after a failure. */
bool timelines_open(struct timelines *timelines, char *const *operands, size_t count, struct error *err);
void timelines_finish(struct timelines *timelines);

static inline const struct series_table *moment_table(const struct moment *moment) {
    return &moment->series->tables.items[moment->index];
}

static inline const struct moment *timeline_last(const struct timeline *timeline) {
    return &timeline->moments.items[timeline->moments.count - 1];
}

/* Whether `moment` is in the last third of the time up to `end`. An earlier one cannot speak for the whole run. */
static inline bool timeline_is_late(const struct timeline *timeline, const struct moment *moment,
                                    const struct moment *end) {
    return 3 * (end->x - moment->x) <= end->x - timeline->moments.items[0].x;
}

/* Whether the tables stand for collections, and not for looks that someone took now and then. */
bool timeline_has_gens(const struct timeline *timeline);
/* Both interpolate, and stop at the ends of the run. */
double timeline_gen_at(const struct timeline *timeline, double x);
double timeline_x_at(const struct timeline *timeline, double gen);

/* Fills `picks` with at most `limit` of the first `count` moments, as series_pick() does, and returns how many. */
size_t timeline_pick(const struct timeline *timeline, size_t count, size_t limit, const struct moment **picks);
