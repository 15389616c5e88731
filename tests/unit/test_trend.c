/* Seeded series of known kinds, each drawn many times with random parameters. */
#include "analyzer/leaks/trend.h"
#include "common/random.h"
#include "common/vec.h"
#include "tests/unit/unit.h"

#include <math.h>

#define DRAWS 400

/* One series' random parameters, from 0 to 1, and its state. Time runs from 0 to 1. */
struct draw {
    uint64_t seed;
    double a, b, level;
};

static double noise(struct draw *draw) {
    return random_fraction(&draw->seed) - 0.5;
}

static double tooth(struct draw *draw, double t, double period) {
    return fmod(t / period + draw->b, 1);
}

static double constant(struct draw *draw, double t) {
    (void)t;
    return draw->a;
}

static double white_noise(struct draw *draw, double t) {
    (void)t;
    return noise(draw);
}

static double random_walk(struct draw *draw, double t) {
    (void)t;
    return draw->level += noise(draw);
}

static double full_cache(struct draw *draw, double t) {
    return fmin(t, 0.1 + 0.65 * draw->a) + 0.02 * draw->b * noise(draw);
}

static double warming_cache(struct draw *draw, double t) {
    return 1 - exp(-t / (0.05 + 0.55 * draw->a));
}

static double logarithm(struct draw *draw, double t) {
    return log(t + 0.01 * draw->a + 0.001);
}

static double sawtooth(struct draw *draw, double t) {
    return tooth(draw, t, 0.1 + 0.5 * draw->a);
}

static double one_step(struct draw *draw, double t) {
    return t > draw->a;
}

static double two_steps(struct draw *draw, double t) {
    return (t > draw->a) + (t > draw->b);
}

static double two_slow_steps(struct draw *draw, double t) {
    double first = 0.3 + 0.25 * draw->a, second = 0.6 + 0.35 * draw->b;
    return fmin(1, fmax(0, (t - first) / 0.03)) + fmin(1, fmax(0, (t - second) / 0.03));
}

static double released(struct draw *draw, double t) {
    return t < 0.6 + 0.25 * draw->a ? t : 0;
}

static double straight(struct draw *draw, double t) {
    return t * (1 + draw->a);
}

static double uneven(struct draw *draw, double t) {
    return t + 0.04 * noise(draw);
}

static double square_root(struct draw *draw, double t) {
    return sqrt(t) * (1 + draw->a);
}

static double staircase(struct draw *draw, double t) {
    return floor(t / (0.05 + 0.17 * draw->a) + draw->b);
}

static double leak_on_sawtooth(struct draw *draw, double t) {
    return t + 0.5 * tooth(draw, t, 0.05 + 0.1 * draw->a);
}

static double leak_after_warm_up(struct draw *draw, double t) {
    return t + 20 * fmin(t, 0.45 * draw->a);
}

static double late_leak(struct draw *draw, double t) {
    return fmax(0, t - 0.75 * draw->a);
}

struct kind {
    const char *name;
    double (*at)(struct draw *draw, double t);
    size_t fewest_points; /* That the kind can be told from. */
    double errors;        /* The share of wrong answers that it may get. */
};

static void check_kind(const struct kind *kind, bool leaks) {
    static const size_t lengths[] = {5, 8, 12, 24, 48, 96};
    for (size_t i = 0; i < COUNT_OF(lengths); i++) {
        size_t count = lengths[i], wrong = 0;
        for (uint64_t seed = 0; count >= kind->fewest_points && seed < DRAWS; seed++) {
            struct draw draw = {.seed = seed};
            draw.a = random_fraction(&draw.seed);
            draw.b = random_fraction(&draw.seed);
            struct point points[TREND_POINTS_MAX];
            for (size_t k = 0; k < count; k++) {
                points[k].x = ((double)k + 1 + 0.4 * noise(&draw)) / (double)count;
                points[k].y = kind->at(&draw, points[k].x);
            }
            wrong += (trend_judge(points, count, points[0].x).shape >= TREND_NOISY) != leaks;
        }
        if ((double)wrong > kind->errors * DRAWS) {
            fail_msg("%s with %zu points: wrong for %zu of the seeds below %d", kind->name, count, wrong, DRAWS);
        }
    }
}

static void bounded_series_do_not_grow(void **state) {
    (void)state;
    static const struct kind kinds[] = {
        {"constant", constant, 0, 0},
        {"white noise", white_noise, 0, 0.02},
        /* Now and then a walk does rise all the way. Only ages can tell that from a leak. */
        {"random walk", random_walk, 0, 0.1},
        {"full cache", full_cache, 0, 0.01},
        {"warming cache", warming_cache, 0, 0},
        {"logarithm", logarithm, 24, 0},
        {"sawtooth", sawtooth, 0, 0.04},
        {"one step", one_step, 0, 0},
        {"two steps", two_steps, 0, 0.02},
        {"two slow steps", two_slow_steps, 24, 0.02},
        {"released", released, 0, 0},
    };
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        check_kind(&kinds[i], false);
    }
}

static void leaks_grow(void **state) {
    (void)state;
    static const struct kind kinds[] = {
        {"straight", straight, 0, 0},
        {"uneven", uneven, 0, 0.02},
        {"square root", square_root, 0, 0},
        {"staircase", staircase, 24, 0.03},
        {"leak on a sawtooth", leak_on_sawtooth, 48, 0.05},
        {"leak after warm-up", leak_after_warm_up, 8, 0},
        {"late leak", late_leak, 48, 0},
    };
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        check_kind(&kinds[i], true);
    }
}

static enum trend_shape judge_buffer(double factor, double end_of_growth) {
    struct point points[TREND_POINTS_MAX];
    for (size_t i = 0; i < TREND_POINTS_MAX; i++) {
        double t = (double)(i + 1) / TREND_POINTS_MAX;
        points[i] = (struct point){t, pow(factor, ceil(log(1e6 * fmin(t, end_of_growth)) / log(factor)))};
    }
    return trend_judge_doubling(points, TREND_POINTS_MAX, 0).shape;
}

static void a_buffer_grows_until_its_next_step_is_overdue(void **state) {
    (void)state;
    assert_int_equal(judge_buffer(2, 1), TREND_STEADY);
    assert_int_equal(judge_buffer(1.5, 1), TREND_STEADY);
    assert_int_equal(judge_buffer(2, 0.3), TREND_NONE);
    assert_int_equal(judge_buffer(1.5, 0.45), TREND_NONE);
}

static void the_last_tooth_of_a_sawtooth_is_no_buffer(void **state) {
    (void)state;
    const struct point points[] = {{1.5, 0.7},  {4, 2.4},     {5.5, 2.1},   {6.2, 3.2},   {7, 2.2},     {7.9, 3.5},
                                   {10.2, 2.1}, {12.8, 1.88}, {14.3, 1.97}, {16.1, 2.08}, {18.1, 2.24}, {20.2, 3.25}};
    assert_int_equal(trend_judge_doubling(points, sizeof points / sizeof *points, 1.5).shape, TREND_NONE);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bounded_series_do_not_grow),
        cmocka_unit_test(leaks_grow),
        cmocka_unit_test(a_buffer_grows_until_its_next_step_is_overdue),
        cmocka_unit_test(the_last_tooth_of_a_sawtooth_is_no_buffer),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
