#include "agent/hotspot/look_cost.h"

#include "agent/governor.h"
#include "agent/hotspot/snapshot.h"
#include "agent/hotspot/workers.h"
#include "agent/options.h"
#include "common/clock.h"

#include <math.h>

/* A trace that takes less than this is not worth a fork. */
#define BRIEF_NS (10 * NS_PER_MS)
#define TYPICAL_OBJECT_BYTES 32
/* A heap that has grown many times over since the last trace is more likely filling up than churning. */
#define DEAD_SHARE_OF_GROWTH (2.0 / 3)
#define MOST_DEAD_PER_KNOWN 3

/* Processor time: by threads, by reachable objects, and by bytes in use. */
static struct forecast roots_cost = {1e6, 50e3}, trace_cost = {1e6, 14}, fork_cost = {2e6, 0.01};
static _Atomic uint64_t last_reachable;

int64_t look_cost_of_fork(int64_t fork_ns) {
    return 2 * fork_ns;
}

enum place look_place_on_request(uint64_t heap_used, bool writes_dump) {
    int64_t trace_ns = forecast_ns(&trace_cost, (double)heap_used / TYPICAL_OBJECT_BYTES);
    bool is_brief = !writes_dump && workers_wall_ns(trace_ns) <= BRIEF_NS;
    return !is_brief && snapshot_is_possible(heap_used, false) ? PLACE_CHILD_OR_PAUSE : PLACE_PAUSE;
}

struct verdict {
    bool in_pause, in_child, is_worth_a_fork;
};

static struct verdict ask_governor(const struct note *note) {
    int64_t roots_ns = forecast_ns(&roots_cost, (double)note->threads);
    /* The note's count includes the dead, which pile up for as long as no trace runs. So only the stall is forecast
     * from all of it. Where the cost turns out higher, the next trace has to wait. */
    double known = (double)last_reachable, growth = fmax((double)note->objects - known, 0);
    double likely_dead = fmin(growth * DEAD_SHARE_OF_GROWTH, known * MOST_DEAD_PER_KNOWN);
    int64_t trace_ns = forecast_ns(&trace_cost, (double)note->objects - likely_dead);
    int64_t longest_ns = workers_wall_ns(forecast_ns(&trace_cost, (double)note->objects));
    int64_t fork_ns = forecast_ns(&fork_cost, (double)note->heap_used);
    /* One walk of eden that is missed makes Total an estimate for good, so traces leave credit for those. */
    int64_t reserve_ns = governor_reserve_ns();
    return (struct verdict){
        governor_wants_reach(roots_ns + longest_ns, roots_ns + trace_ns, reserve_ns),
        governor_wants_reach(roots_ns + fork_ns, roots_ns + look_cost_of_fork(fork_ns) + trace_ns, reserve_ns),
        longest_ns > BRIEF_NS && trace_ns > look_cost_of_fork(fork_ns),
    };
}

bool look_is_likely(const struct note *note) {
    struct verdict verdict = ask_governor(note);
    return verdict.in_pause || (verdict.in_child && verdict.is_worth_a_fork);
}

enum place look_place_if_due(const struct note *note) {
    enum reach_mode mode = options_current()->reach;
    /* A silent update has no counts to show until a trace has been made, whatever that costs. */
    if (note->update->silent) {
        return mode == REACH_OFF ? PLACE_PAUSE : look_place_on_request(note->heap_used, false);
    }
    struct verdict verdict = ask_governor(note);
    if ((verdict.in_pause || verdict.in_child) && verdict.is_worth_a_fork &&
        snapshot_is_possible(note->heap_used, mode == REACH_AUTO)) {
        return !verdict.in_child ? PLACE_NOWHERE : mode == REACH_AUTO ? PLACE_CHILD : PLACE_CHILD_OR_PAUSE;
    }
    return verdict.in_pause ? PLACE_PAUSE : PLACE_NOWHERE;
}

void look_cost_learn(const struct look_cost *cost) {
    last_reachable = cost->objects;
    forecast_learn(&trace_cost, (double)cost->objects, cost->trace_ns);
    if (cost->fork_ns >= 0) {
        forecast_learn(&fork_cost, (double)cost->heap_used, cost->fork_ns);
    }
    if (cost->roots_ns >= 0) {
        /* Twice, because stacks differ so much in depth, and a low forecast here means a stop past `maxpause`. */
        forecast_learn(&roots_cost, (double)cost->threads, cost->roots_ns);
        forecast_learn(&roots_cost, (double)cost->threads, cost->roots_ns);
    }
}
