/* Decides on optional work: a token bucket filled at `budget`, and a forecast against `maxpause`.
 * It takes no lock, so a GC callback may ask. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Learns what one kind of work costs for its size, in whatever unit suits the work: bytes or objects. */
struct forecast {
    _Atomic double fixed_ns, ns_per_unit; /* One thread teaches it, and any may ask. */
};

int64_t forecast_ns(const struct forecast *forecast, double units);
void forecast_learn(struct forecast *forecast, double units, int64_t measured_ns);

void governor_configure(double budget, int64_t maxpause_ns);
/* Whether work may run now that stops the application for `stall_ns` and costs it `cost_ns` in all. */
bool governor_allows(int64_t stall_ns, int64_t cost_ns);
/* Whether work that costs this much every `period_ns` can go on for good and leave room for other work. It
 * then needs no credit. */
bool governor_sustains(int64_t stall_ns, int64_t cost_ns, int64_t period_ns);
/* Whether work that cannot is still worth credit, because the program may be short or the rush may pass. */
bool governor_tolerates(int64_t cost_ns);
/* Whether a reachability walk is due, by `reach` and, where that is `auto`, by the two costs. It is to leave
 * `reserve_ns` of credit untouched. Half of the starting credit suits that. */
bool governor_wants_reach(int64_t stall_ns, int64_t cost_ns, int64_t reserve_ns);
int64_t governor_reserve_ns(void);
/* Charges work that was done. `reach` says that it was a reachability walk. */
void governor_spend(int64_t cost_ns, bool reach);
