/* One table: what a source hands to every sink, in the agent and in the analyzer.
 *
 * A census is a view. Its arrays and strings belong to whoever filled it, and last until that source moves on.
 * A birth is the Gen at the time of an allocation, so an age is the table's Gen minus the birth. */
#pragma once

#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum quality {
    QUALITY_EXACT,
    QUALITY_KEPT,
    QUALITY_ESTIMATE,
    QUALITY_AT_LEAST,
    QUALITY_UNKNOWN,
    QUALITY_COUNT,
};

enum census_kind {
    KIND_YOUNG,
    KIND_MIXED,
    KIND_FULL,
    KIND_CYCLE,
    KIND_REQUEST,
    KIND_COUNT,
};

/* The names that every output format uses. */
extern const char *const quality_names[QUALITY_COUNT];
extern const char *const kind_names[KIND_COUNT];

/* Fewer samples than this of a larger population give no estimate. */
#define CENSUS_MIN_SAMPLES 10
/* A recording has only whole numbers, so that no locale has a say. A mean birth is in thousandths there. */
#define BIRTH_SCALE 1000.0
#define CENSUS_MAX_BIRTHS 32

/* Live instances born from `first` to `last`, both included. */
struct census_births {
    uint32_t first, last;
    uint64_t count;
};

struct census_row {
    uint64_t id;        /* Non-zero, and never used for another class in the same run. */
    const char *name;   /* Java spelling, in UTF-8. It may hold any character. */
    const char *loader; /* "boot", "platform", "app", or "com.shop.Loader#3". */
    uint64_t total, new_count, live, bytes;
    double birth; /* The mean over the live instances. */
    uint32_t gens;
    /* How many samples stand behind an estimate. 0 where the figure was counted. */
    uint32_t total_samples, new_samples, live_samples, age_samples;
    enum quality total_is, new_is, live_is, age_is;
    /* How `live` divides by birth: oldest first, no two overlapping, at most CENSUS_MAX_BIRTHS. */
    const struct census_births *births;
    size_t birth_count;
};

struct census_frame {
    const char *method; /* "com.shop.Cart.add" */
    const char *file;   /* "" when unknown. */
    uint32_t line;      /* 0 when unknown. */
};

/* A call path, innermost frame first. */
struct census_stack {
    const struct census_frame *frames;
    size_t depth;
};

/* The instances of one class that one call path allocated. All figures are estimates. */
struct census_site {
    uint64_t id; /* Non-zero, and never used for another site in the same run. */
    const char *class_name;
    struct census_stack stack;
    uint64_t total, total_bytes, live, bytes;
    double birth;
    uint32_t gens, total_samples, live_samples;
    const struct census_births *births;
    size_t birth_count;
};

/* One allocation of at least `large=SIZE`, made since the previous table. */
struct census_large {
    const char *class_name, *thread;
    uint64_t bytes;
    double time_s;
    struct census_stack stack;
};

/* What is still in the heap but was not reachable at the last walk. */
struct census_orphans {
    uint64_t gen, objects, bytes;
    enum quality is;
};

/* When and how a table came about. A negative figure is unknown. */
struct census_event {
    uint64_t gen;
    enum census_kind kind;
    double time_s; /* Since the run's `start_ms`. */
    double pause_ms, gcprof_ms;
    int64_t heap_before, heap_after;
};

struct census {
    struct census_event event;
    uint64_t live, bytes;
    enum quality live_is;
    struct census_orphans orphans;
    uint64_t lost_tables; /* Tables that a slow or full disk has cost so far. */

    const struct census_row *rows; /* In no set order. */
    size_t row_count;
    bool partial;         /* Only some classes have a row, as in a table read back from text. */
    bool lags;            /* Live is a lower bound only because the cycle passed over recent allocations. */
    size_t unlisted_rows; /* How many others there are, if known. */
    const struct census_site *sites;
    size_t site_count;
    enum quality sites_live_is; /* QUALITY_KEPT while dead old samples may still be counted, else an estimate. */
    const struct census_large *large;
    size_t large_count;
};

/* The run that a series of tables comes from. A text is "" and a number 0 when unknown. */
struct census_run {
    int64_t pid, start_ms, heap_max;
    const char *java_version, *collector, *engine, *main_class, *host;
};

static inline enum quality quality_worse(enum quality a, enum quality b) {
    return a > b ? a : b;
}

/* To the precision of a recording, so that the agent and the analyzer print the same. */
static inline double census_age(const struct census *census, double birth) {
    return (double)census->event.gen - round(birth * BIRTH_SCALE) / BIRTH_SCALE;
}
