/* What a trace is expected to cost, and from that whether and where to run one. */
#pragma once

#include "agent/hotspot/mailbox.h"

enum place {
    PLACE_NOWHERE,
    PLACE_PAUSE,
    PLACE_CHILD,
    PLACE_CHILD_OR_PAUSE, /* In the pause only if the fork fails. */
};

/* What one trace took, in processor time, which a busy machine does not inflate. Negative where it was not measured. */
struct look_cost {
    uint64_t threads, objects, heap_used;
    int64_t roots_ns, fork_ns, trace_ns;
};

/* For the collection that the note tells of, by the governor. */
enum place look_place_if_due(const struct note *note);
/* Whether that is likely to be somewhere. This does no I/O, so a pause may ask. */
bool look_is_likely(const struct note *note);
/* For a look that was asked for. */
enum place look_place_on_request(uint64_t heap_used, bool writes_dump);
void look_cost_learn(const struct look_cost *cost);
/* What the application pays for a fork, which is followed by page faults. */
int64_t look_cost_of_fork(int64_t fork_ns);
