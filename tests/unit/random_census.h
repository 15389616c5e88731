/* A run of random tables. The same seed gives the same run, so a test can make any table of it again. */
#pragma once

#include "common/census.h"

#define RANDOM_CLASSES 60
#define RANDOM_SITES 8

struct random_run {
    uint64_t seed, last_id;
    struct census census;
    struct census_row rows[RANDOM_CLASSES];
    char names[RANDOM_CLASSES][96];
    struct census_births births[RANDOM_CLASSES][CENSUS_MAX_BIRTHS];
    struct census_site sites[RANDOM_SITES];
    struct census_large large;
};

extern const struct census_run random_run_facts;

/* Set `seed` and zero the rest before the first call. */
const struct census *random_run_next(struct random_run *run);
