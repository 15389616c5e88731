#include "agent/cohorts.h"
#include "common/random.h"
#include "tests/unit/unit.h"

#define BIRTHS 5000

static void check_against(const struct cohorts *cohorts, const int32_t *samples, uint64_t live) {
    double weight = 0, sum = 0;
    uint32_t gens = 0;
    for (uint32_t birth = 0; birth < BIRTHS; birth++) {
        weight += samples[birth] * 2.0;
        sum += samples[birth] * 2.0 * birth;
        gens += samples[birth] > 0;
    }
    assert_int_equal(cohorts->gens, gens);
    assert_float_equal(cohorts->birth, gens ? sum / weight : 0, 1e-2);
    assert_in_range(cohorts->buckets.count, gens > 0, CENSUS_MAX_BIRTHS);
    uint64_t placed = 0;
    VEC_EACH (bucket, &cohorts->buckets) {
        assert_true(bucket == cohorts->buckets.items || bucket[-1].last < bucket->first);
        assert_true(samples[bucket->first] > 0 && samples[bucket->last] > 0);
        double inside = 0;
        for (uint32_t birth = bucket->first; birth <= bucket->last; birth++) {
            inside += samples[birth] * 2.0;
        }
        assert_float_equal((double)bucket->count, inside / weight * (double)live, 1.01);
        placed += bucket->count;
    }
    assert_int_equal(placed, gens ? live : 0);
}

static void agrees_with_a_plain_array(void **state) {
    (void)state;
    for (uint64_t seed = 1; seed <= 20; seed++) {
        uint64_t random = seed, span = 1 + random_below(&random, seed % 2 ? BIRTHS : 40);
        int32_t samples[BIRTHS] = {0};
        struct cohorts cohorts = {0};
        for (int step = 1; step <= 2000; step++) {
            uint32_t birth = (uint32_t)random_below(&random, span);
            int32_t change = samples[birth] && random_below(&random, 2) ? -1 : 1;
            samples[birth] += change;
            assert_true(cohorts_add(&cohorts, birth, change, change * 2.0));
            if (step % 250 == 0) {
                uint64_t live = 1 + random_below(&random, 100000);
                assert_true(cohorts_summarize(&cohorts, live));
                check_against(&cohorts, samples, live);
            }
        }
        cohorts_finish(&cohorts);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(agrees_with_a_plain_array)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
