/* Which rows of a table a person wants to see, and in what order. */
#pragma once

#include "common/census.h"

#define FILTER_MAX_GLOBS 16

/* A name passes if it matches any `include`, or there is none, and no `exclude`. The strings are borrowed. */
struct name_filter {
    const char *include[FILTER_MAX_GLOBS], *exclude[FILTER_MAX_GLOBS];
    size_t include_count, exclude_count;
};

enum table_sort {
    SORT_BYTES,
    SORT_LIVE,
    SORT_NEW,
    SORT_TOTAL,
    SORT_AGE,
    SORT_GENS,
    SORT_CLASS,
    SORT_COUNT,
};

extern const char *const sort_names[SORT_COUNT];

struct table_view {
    size_t top; /* 0 is all. */
    enum table_sort sort;
    struct name_filter filter;
    size_t width;
};

#define TABLE_DEFAULT_TOP 20
#define TABLE_DEFAULT_WIDTH 120
#define TABLE_VIEW_DEFAULT ((struct table_view){.top = TABLE_DEFAULT_TOP, .width = TABLE_DEFAULT_WIDTH})

bool name_filter_passes(const struct name_filter *filter, const char *name);

/* The rows that the view shows, in its order. The caller frees the array. Returns NULL when memory runs out. */
const struct census_row **table_view_select(const struct table_view *view, const struct census *census, size_t *count);
