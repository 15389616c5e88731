/* The tables of one INPUT, whatever its format.
 *
 * Opening lists every table's heading without decoding its rows. Reading one table costs the way from the keyframe
 * before it, or from the table read last if that is nearer, so read in rising order. */
#pragma once

#include "analyzer/input.h"
#include "common/census.h"
#include "common/vec.h"

enum series_source {
    SOURCE_RECORDING,
    SOURCE_TEXT,      /* The agent's tables: rounded sizes, shortened names, and no births or loaders. */
    SOURCE_HISTOGRAM, /* Only Live and Bytes. Tables are numbered from 1 in place of a Gen. */
    SOURCE_DUMP,
};

struct series_table {
    struct census_event event;
    uint64_t live, bytes;
    enum quality live_is;
    /* An input may hold several runs, one after the other. Tables of one run share this pointer, which is never NULL.
     * A row's id means the same class throughout a run. */
    const struct census_run *run;
    bool partial;  /* Only the top rows are there: a class that is missing is unknown, not zero. */
    bool lags;     /* As in a census. Such lower bounds rise and level off as the true figures do, only later. */
    bool keyframe; /* It can be read without those before it. */
    size_t offset, size;
};

struct series {
    struct input input; /* `input.name` names the series in messages. */
    enum series_source source;
    VEC(struct series_table) tables; /* In the input's order. Never empty. */
    size_t chosen;                   /* What INPUT@N picked, or else the last. */
    bool is_chosen;                  /* There was an @. */

    const struct series_reader *reader;
    void *state;
    char *path;
    char remark[256]; /* What the reader has to tell the user, such as that the input is cut off. */
};

/* Takes "PATH", "PATH@N", "PATH@first" or "PATH@last", and says the remark. Errors start with the path. */
struct series *series_open(const char *operand, struct error *err);
/* Borrows the bytes of `input`, and prints nothing. */
struct series *series_create(const struct input *input, struct error *err);
void series_destroy(struct series *series);

/* For a file that is still being written: it may have no table yet, and nothing is said. */
struct series *series_open_growing(const char *path, struct error *err);
bool series_grow(struct series *series, struct error *err);

/* Whether another operand names the same input, and then, what it picks there. */
bool series_is_named(const struct series *series, const char *operand);
bool series_choose(struct series *series, const char *operand, struct error *err);

/* The result lasts until the next read. Returns NULL on failure. */
const struct census *series_read(struct series *series, size_t index, struct error *err);

/* The rows of a histogram that went through `head` are reachable figures, although its totals are lower bounds. */
static inline bool series_table_is_reachable(const struct series_table *table) {
    return table->live_is == QUALITY_EXACT || table->live_is == QUALITY_ESTIMATE ||
           ((table->partial || table->lags) && table->live_is == QUALITY_AT_LEAST);
}

/* Fills `indexes` with at most `limit` tables from `first` to `last`, in rising order and evenly spread, and returns
 * how many. Each stretch gives a reachable table if it has one. In a long recording these are keyframes, and fewer
 * than `limit` if need be, so that reading them all takes about two seconds. */
size_t series_pick(const struct series *series, size_t first, size_t last, size_t limit, size_t *indexes);

/* A format is one file in readers/ and one row in series.c. */
struct series_reader {
    bool (*recognises)(const struct input *input);
    /* Sets `source` and `state`, and fills `tables`. */
    bool (*open)(struct series *series, struct error *err);
    const struct census *(*read)(struct series *series, size_t index, struct error *err);
    /* Adds the tables of an input that has grown. Without it, the input is opened anew. */
    bool (*list_more)(struct series *series, struct error *err);
    /* Also called after a failed `open`. */
    void (*close)(void *state);
};

/* Copies into the census what the list of tables already says. */
void series_table_describe(const struct series_table *table, struct census *census);

/* For a reader that knows nothing about the run. */
extern const struct census_run unknown_run;
