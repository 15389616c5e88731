/* One table that adds up those of several runs. Ids stay the same from one sum to the next. A zeroed one is empty. */
#pragma once

#include "analyzer/site_sums.h"

/* Live instances by birth, in equal ranges from 0 to the sum's Gen. */
struct birth_spread {
    double counts[CENSUS_MAX_BIRTHS];
    struct census_births births[CENSUS_MAX_BIRTHS];
};

struct class_total {
    struct census_row row;
    size_t partial_parts; /* How many of the partial tables hold the class. */
    size_t last_part;     /* The last table that does, from 1 up. */
    struct birth_spread spread;
};

struct census_sum {
    struct census census;
    size_t parts, partial_parts;
    struct names keys, texts;
    VEC(struct class_total) classes; /* By the key's number. */
    struct site_sums sites;
    VEC(struct birth_spread) site_spreads;
    VEC(struct census_row) rows;
    VEC(struct census_site) site_rows;
};

/* What has happened in a run since the table that the previous sum took from it. */
enum stride {
    STRIDE_NONE, /* It is the same table, so nothing is new. */
    STRIDE_ONE,
    STRIDE_MANY,
};

/* Starts again from nothing. `gen` must be the highest of the tables to come. Their ages stay, so their births move. */
void census_sum_begin(struct census_sum *sum, uint64_t gen);
/* These return false or NULL when memory runs out. */
bool census_sum_add(struct census_sum *sum, const struct census *census, enum stride stride);
const struct census *census_sum_end(struct census_sum *sum);
void census_sum_finish(struct census_sum *sum);
