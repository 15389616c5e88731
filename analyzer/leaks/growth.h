/* Whether one class leaks, from its counts and from the births of its survivors. */
#pragma once

#include "analyzer/leaks/history.h"
#include "analyzer/leaks/trend.h"

enum growth_proof {
    PROOF_NONE,
    PROOF_WANTING,   /* It rises, and more tables would settle it. */
    PROOF_COUNT,     /* The number of instances keeps rising. */
    PROOF_FLOOR,     /* That number rises and falls, and its floor keeps rising. */
    PROOF_BACKLOG,   /* That number keeps rising. Old instances do die, but ever later. */
    PROOF_SURVIVORS, /* Every stretch of the run has left survivors, and the older ones do not die. */
    PROOF_SIZE,      /* Arrays, whose bytes keep rising. */
    PROOF_DOUBLING,  /* An array that is replaced by a larger one again and again. */
};

struct growth {
    const struct track *track;
    enum growth_proof proof;
    struct trend trend;
    bool by_size;       /* The trend is one of bytes, and not of instances. */
    double live, bytes; /* Gained over the stretch of `trend`. */
};

/* `later` is NULL, or has one kept table from after the end of `history`. */
struct growth growth_judge(const struct history *history, const struct track *track, const struct history *later);

static inline double growth_bytes_rate(const struct growth *growth) {
    return growth->bytes / (growth->trend.to.x - growth->trend.from.x);
}
