/* The governor on a clock of the test's own. */
#include "agent/governor.h"
#include "agent/options.h"
#include "common/clock.h"
#include "tests/unit/unit.h"

#define MS NS_PER_MS

static struct options options;
static int64_t now_ns = 1000 * NS_PER_S;

const struct options *options_current(void) {
    return &options;
}

int64_t clock_ns(void) {
    return now_ns;
}

/* Asks ten times a second, and returns how much work it was allowed. */
static int64_t work_for(int seconds, int64_t cost_ns) {
    int64_t spent = 0;
    for (int step = 0; step < seconds * 10; step++) {
        now_ns += 100 * MS;
        if (governor_wants_reach(MS, cost_ns, 0)) {
            governor_spend(cost_ns, true);
            spent += cost_ns;
        }
    }
    return spent;
}

static void starts_with_credit_but_keeps_to_maxpause(void **state) {
    (void)state;
    assert_true(governor_allows(50 * MS, 100 * MS));
    assert_false(governor_allows(51 * MS, 51 * MS));
    assert_false(governor_allows(MS, 101 * MS));
}

static void only_a_short_run_may_spend_its_credit_in_large_pieces(void **state) {
    (void)state;
    assert_true(governor_tolerates(40 * MS));
    now_ns += 5 * NS_PER_S;
    assert_false(governor_tolerates(40 * MS));
    assert_true(governor_tolerates(10 * MS));
}

static void keeps_to_the_budget_with_small_and_large_work(void **state) {
    (void)state;
    for (int64_t cost_ns = 5 * MS; cost_ns <= 500 * MS; cost_ns *= 10) {
        assert_in_range(work_for(3600, cost_ns), 35000 * MS, 36600 * MS);
    }
}

static void an_idle_day_saves_up_no_burst(void **state) {
    (void)state;
    now_ns += 86400 * NS_PER_S;
    assert_in_range(work_for(10, 20 * MS), 300 * MS, 420 * MS);
}

static void a_debt_does_not_stop_walks_for_good(void **state) {
    (void)state;
    governor_spend(100 * NS_PER_S, false);
    assert_in_range(work_for(300, 10 * MS), 90 * MS, 100 * MS);
}

static void an_interval_overrides_the_budget(void **state) {
    (void)state;
    options = (struct options){.reach = REACH_INTERVAL, .reach_interval_ns = NS_PER_S};
    assert_in_range(work_for(10, NS_PER_S), 10 * NS_PER_S, 11 * NS_PER_S);
    options.reach = REACH_OFF;
    assert_int_equal(work_for(1000, MS), 0);
}

static void a_forecast_learns_but_not_from_one_stall(void **state) {
    (void)state;
    struct forecast forecast = {1000, 1};
    forecast_learn(&forecast, 1e6, 1000 * MS);
    assert_true(forecast_ns(&forecast, 1e6) <= 2002000);
    for (int i = 0; i < 30; i++) {
        forecast_learn(&forecast, 1e6, 7 * MS);
    }
    assert_in_range(forecast_ns(&forecast, 2e6), 13900000, 14100000);
}

int main(void) {
    governor_configure(0.01, 50 * MS);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(starts_with_credit_but_keeps_to_maxpause),
        cmocka_unit_test(only_a_short_run_may_spend_its_credit_in_large_pieces),
        cmocka_unit_test(keeps_to_the_budget_with_small_and_large_work),
        cmocka_unit_test(an_idle_day_saves_up_no_burst),
        cmocka_unit_test(a_debt_does_not_stop_walks_for_good),
        cmocka_unit_test(an_interval_overrides_the_budget),
        cmocka_unit_test(a_forecast_learns_but_not_from_one_stall),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
