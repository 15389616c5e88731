/* What the writer and the reader of a recording must agree on. docs/formats.md describes the format.
 *
 * Both keep the same roster of classes, and one of sites. A line holds only what brings them up to date. */
#pragma once

#include "common/census.h"
#include "common/map.h"
#include "common/vec.h"

#define RECORDING_FORMAT "gcprof recording"
#define RECORDING_VERSION 1
#define RECORDING_MAX_GRADES 1024

/* A class's figures, in the order written. Those that change most come first, since trailing zeros are left out. */
enum class_figure {
    CLASS_NEW,
    CLASS_LIVE,
    CLASS_BYTES,
    CLASS_BIRTH,
    CLASS_GENS,
    CLASS_GRADE,
    CLASS_AGE_SAMPLES,
    CLASS_NEW_SAMPLES,
    CLASS_TOTAL_SAMPLES,
    CLASS_EARLIER, /* Total without New. */
    CLASS_LIVE_SAMPLES,
    ENTRY_FIGURES,
};

enum site_figure {
    SITE_TOTAL,
    SITE_TOTAL_BYTES,
    SITE_TOTAL_SAMPLES,
    SITE_LIVE,
    SITE_BYTES,
    SITE_LIVE_SAMPLES,
    SITE_BIRTH,
    SITE_GENS,
};

/* A row names its qualities by the number of a grade. Thousands of rows change quality together, and then only the
 * list of grades is written again. */
struct grade {
    uint8_t total_is, new_is, live_is, age_is;
};

/* Figures wrap around, so that a change can be added whatever its sign. */
struct roster_entry {
    uint64_t id, figures[ENTRY_FIGURES];
    struct census_births *births;
    size_t birth_count;
    union {
        uint64_t seen;     /* The writer's: the last table that held it. */
        size_t definition; /* The reader's: where its names are. */
    };
};

/* A zeroed one is empty. */
struct roster {
    VEC(struct roster_entry) entries;
    struct map places;
};

/* The pointers that these two return last until the next add or remove. */
struct roster_entry *roster_find(const struct roster *roster, uint64_t id);
/* `id` must be new and non-zero. Returns NULL when memory runs out. */
struct roster_entry *roster_add(struct roster *roster, uint64_t id);
/* The last entry takes its place. */
void roster_remove(struct roster *roster, struct roster_entry *entry);
void roster_finish(struct roster *roster);

/* What happens to every class between two tables: its New joins the earlier allocations. */
void roster_advance_classes(struct roster *classes);
bool entry_set_births(struct roster_entry *entry, const struct census_births *births, size_t count);

/* Writes `a` plus `sign` times `b`, matching buckets by their bounds and dropping those that come to 0.
 * Returns how many it wrote, which is at most both counts together. */
size_t births_combine(const struct census_births *a, size_t a_count, const struct census_births *b, size_t b_count,
                      int sign, struct census_births *result);
