#include "agent/cohorts.h"

#include <math.h>
#include <string.h>

bool cohorts_add(struct cohorts *cohorts, uint32_t birth, int32_t samples, double weight) {
    size_t at = 0, count = cohorts->by_birth.count;
    for (size_t end = count; at < end;) {
        size_t middle = (at + end) / 2;
        if (cohorts->by_birth.items[middle].birth < birth) {
            at = middle + 1;
        } else {
            end = middle;
        }
    }
    if (at == count || cohorts->by_birth.items[at].birth != birth) {
        if (!vec_extend(&cohorts->by_birth, count + 1)) {
            return false;
        }
        struct cohort *items = cohorts->by_birth.items;
        memmove(items + at + 1, items + at, (count - at) * sizeof *items);
        items[at] = (struct cohort){.birth = birth};
    }
    cohorts->by_birth.items[at].samples += samples;
    cohorts->by_birth.items[at].weight += weight;
    return true;
}

static size_t count_buckets(const struct cohorts *cohorts, unsigned shift) {
    size_t buckets = 0;
    VEC_EACH (cohort, &cohorts->by_birth) {
        buckets += buckets == 0 || cohort->birth >> shift != cohort[-1].birth >> shift;
    }
    return buckets;
}

/* Buckets are aligned to a power of two, so that their edges stay put from one table to the next. */
static bool fill_buckets(struct cohorts *cohorts, uint64_t live) {
    unsigned shift = 0;
    while (count_buckets(cohorts, shift) > CENSUS_MAX_BIRTHS) {
        shift++;
    }
    cohorts->buckets.count = 0;
    if (!vec_reserve(&cohorts->buckets, count_buckets(cohorts, shift))) {
        return false;
    }
    struct census_births *bucket = NULL;
    double weight = 0;
    uint64_t placed = 0;
    VEC_EACH (cohort, &cohorts->by_birth) {
        if (!bucket || cohort->birth >> shift != bucket->first >> shift) {
            bucket = &cohorts->buckets.items[cohorts->buckets.count++];
            *bucket = (struct census_births){.first = cohort->birth};
        }
        weight += cohort->weight;
        uint64_t up_to_here = (uint64_t)llround(weight / cohorts->weight * (double)live);
        bucket->last = cohort->birth;
        bucket->count += up_to_here - placed;
        placed = up_to_here;
    }
    return true;
}

bool cohorts_summarize(struct cohorts *cohorts, uint64_t live) {
    double births = 0;
    cohorts->weight = 0;
    cohorts->gens = cohorts->samples = 0;
    VEC_EACH (cohort, &cohorts->by_birth) {
        if (cohort->samples > 0 && cohort->weight > 0) {
            births += cohort->weight * cohort->birth;
            cohorts->weight += cohort->weight;
            cohorts->samples += (uint32_t)cohort->samples;
            cohorts->by_birth.items[cohorts->gens++] = *cohort;
        }
    }
    cohorts->by_birth.count = cohorts->gens;
    cohorts->birth = cohorts->gens ? births / cohorts->weight : 0;
    return fill_buckets(cohorts, live);
}

void cohorts_finish(struct cohorts *cohorts) {
    vec_finish(&cohorts->by_birth);
    vec_finish(&cohorts->buckets);
}
