#include "agent/governor.h"

#include "agent/options.h"
#include "common/clock.h"

#include <stdatomic.h>

/* The bucket starts with what this much run time earns, so that a short program gets exact figures throughout. */
#define STARTING_TIME_NS (10 * NS_PER_S)
/* It holds what this much earns, or one piece of work where that costs more. */
#define SAVING_TIME_NS (30 * NS_PER_S)
/* Past this much run time, one piece of work that cannot go on for good may take only a part of all credit so far. */
#define SHORT_RUN_NS (2 * NS_PER_S)
#define BURST_PARTS 10
/* A reachability walk is overdue after this long, or after one of this many parts of the run so far. */
#define OVERDUE_NS (30 * NS_PER_S)
#define OVERDUE_PARTS 10

static _Atomic double share;
static _Atomic int64_t longest_stall_ns;
/* The moment by which all work done so far is paid for. The time since then, times the share, is the credit. */
static _Atomic int64_t paid_until_ns;
static _Atomic int64_t start_ns, last_reach_ns;

int64_t forecast_ns(const struct forecast *forecast, double units) {
    return (int64_t)(forecast->fixed_ns + forecast->ns_per_unit * units);
}

void forecast_learn(struct forecast *forecast, double units, int64_t measured_ns) {
    /* The error goes to the two parts in proportion. It counts for half, and for no more than a doubling, because one
     * stall of the machine must not stop the work for good: work that is never done is never measured again. */
    double expected = forecast->fixed_ns + forecast->ns_per_unit * units;
    if (expected <= 0) {
        return;
    }
    double ratio = (double)measured_ns / expected, step = ratio > 3 ? 1 : (ratio - 1) / 2;
    double fixed_part = forecast->fixed_ns / expected;
    forecast->fixed_ns = forecast->fixed_ns * (1 + step * fixed_part);
    forecast->ns_per_unit = forecast->ns_per_unit * (1 + step * (1 - fixed_part));
}

void governor_configure(double budget, int64_t maxpause_ns) {
    int64_t never = 0;
    share = budget;
    longest_stall_ns = maxpause_ns;
    if (atomic_compare_exchange_strong(&paid_until_ns, &never, clock_ns() - STARTING_TIME_NS)) {
        start_ns = last_reach_ns = clock_ns();
    }
}

bool governor_allows(int64_t stall_ns, int64_t cost_ns) {
    return stall_ns <= longest_stall_ns && (double)cost_ns <= (double)(clock_ns() - paid_until_ns) * share;
}

bool governor_sustains(int64_t stall_ns, int64_t cost_ns, int64_t period_ns) {
    return stall_ns <= longest_stall_ns && (double)cost_ns <= (double)period_ns * share / 2;
}

bool governor_tolerates(int64_t cost_ns) {
    int64_t run_ns = clock_ns() - start_ns;
    return run_ns < SHORT_RUN_NS || (double)cost_ns <= (double)(STARTING_TIME_NS + run_ns) * share / BURST_PARTS;
}

bool governor_wants_reach(int64_t stall_ns, int64_t cost_ns, int64_t reserve_ns) {
    const struct options *options = options_current();
    int64_t now = clock_ns(), since_ns = now - last_reach_ns;
    if (options->reach != REACH_AUTO) {
        return options->reach == REACH_INTERVAL && since_ns >= options->reach_interval_ns;
    }
    /* A verdict needs reachable figures from all through a run. So a walk that is overdue may use the reserve, and
     * debts do not hold it back if the time since the last one pays for it. */
    bool is_overdue = since_ns > OVERDUE_NS || since_ns > (now - start_ns) / OVERDUE_PARTS;
    bool pays_its_way = stall_ns <= longest_stall_ns && (double)cost_ns <= (double)since_ns * share;
    reserve_ns = is_overdue && now - start_ns > SHORT_RUN_NS ? 0 : reserve_ns;
    return (is_overdue && pays_its_way) || governor_allows(stall_ns, cost_ns + reserve_ns);
}

int64_t governor_reserve_ns(void) {
    return (int64_t)(share * STARTING_TIME_NS / 2);
}

void governor_spend(int64_t cost_ns, bool reach) {
    int64_t now = clock_ns(), before = paid_until_ns, after;
    double rate = share;
    if (reach) {
        last_reach_ns = now;
    }
    /* Walks at a set interval are the user's choice, and must not cost the other figures their quality. */
    if (rate <= 0 || (reach && options_current()->reach == REACH_INTERVAL)) {
        return;
    }
    int64_t price_ns = (int64_t)((double)cost_ns / rate);
    int64_t earliest = now - (price_ns > SAVING_TIME_NS ? price_ns : SAVING_TIME_NS);
    do {
        after = (before > earliest ? before : earliest) + price_ns;
    } while (!atomic_compare_exchange_weak(&paid_until_ns, &before, after));
}
