/* How a group of live objects divides by birth, as far as a weighted sample of them tells. A zeroed one is empty. */
#pragma once

#include "common/census.h"
#include "common/vec.h"

struct cohort {
    uint32_t birth;
    int32_t samples;
    double weight;
};

struct cohorts {
    VEC(struct cohort) by_birth;

    /* What `cohorts_summarize` found. */
    double birth, weight;
    uint32_t gens, samples;
    VEC(struct census_births) buckets;
};

/* Negative figures take samples out again. Returns false when memory runs out. */
bool cohorts_add(struct cohorts *cohorts, uint32_t birth, int32_t samples, double weight);
/* Works out the mean birth, and buckets whose counts add up to `live`. Returns false when memory runs out. */
bool cohorts_summarize(struct cohorts *cohorts, uint64_t live);
void cohorts_finish(struct cohorts *cohorts);
