/* What differs between two tables, by class or by site. */
#pragma once

#include "analyzer/site_sums.h"
#include "common/class_sums.h"

#define CHANGES_MAX_POINTS 12

struct table_choice {
    struct series *series;
    size_t index;
};

struct amount {
    uint64_t live, bytes;
    enum quality is;
};

struct change {
    const char *name;
    struct census_stack stack; /* Of a site. */
    struct amount before, after;
    double curve[CHANGES_MAX_POINTS]; /* Live instances, from `before` to `after`. */
};

/* A zeroed one is empty. */
struct changes {
    VEC(struct change) items; /* In no set order. Those that did not change are left out. */
    size_t points;
    enum quality before_is, after_is; /* Of the two tables. */
    struct class_sums classes[2];
    struct site_sums sites[2];
};

bool changes_by_class(struct changes *changes, struct table_choice before, struct table_choice after,
                      struct error *err);
bool changes_by_site(struct changes *changes, struct table_choice before, struct table_choice after,
                     struct site_choice choice, struct error *err);
/* Adds points to the classes' curves from the tables between the two, where there are any. */
bool changes_trace(struct changes *changes, struct table_choice before, struct table_choice after, struct error *err);
void changes_finish(struct changes *changes);

/* The mark of a difference. Nothing is known of one with a lower bound. That a side is kept is said once for the table.
 */
enum quality quality_of_change(enum quality before, enum quality after);

static inline int64_t change_in_live(const struct change *change) {
    return (int64_t)(change->after.live - change->before.live);
}

static inline int64_t change_in_bytes(const struct change *change) {
    return (int64_t)(change->after.bytes - change->before.bytes);
}

static inline const struct series_table *table_of(struct table_choice choice) {
    return &choice.series->tables.items[choice.index];
}
