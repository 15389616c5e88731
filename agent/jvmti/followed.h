/* Sampled objects, followed until they die. The table is bounded: when it fills up, all of it is thinned to a coarser
 * interval, so that early and late allocations stand the same chance. */
#pragma once

#include "agent/jvmti/sampler.h"

#include <stddef.h>

enum follower {
    FOLLOWER_ENGINE,
    FOLLOWER_SITES,
    FOLLOWERS,
};

struct followed {
    uint64_t id;        /* They rise along the table. */
    jweak object;       /* NULL for a humongous object. Resolving it may keep the object alive for another cycle. */
    uint64_t humongous; /* Its token. With neither, the object's fate is unknown and it is never judged. */
    double weight;
    uint64_t size, birth, pauses;
    uint64_t labels[FOLLOWERS]; /* 0 where that follower gave none. */
    /* Whether a collection or a walk since its birth would have found it dead. Only a concurrent one may not have. */
    bool is_judged;
};

/* Called for each sample, on the allocating thread. */
typedef uint64_t followed_labeler(JNIEnv *jni, const struct sample *sample, uint64_t birth);

/* Returns false when there is no sampler to be had. Calls of these two must not overlap. */
bool followed_start(JNIEnv *jni, enum follower follower, followed_labeler *labeler, uint64_t (*gen)(void));
/* What has been sampled is still followed. */
void followed_stop(enum follower follower);

/* Drops what has died, and returns the rest, which the caller must release. Allocating threads do not
 * wait for it. Hold it before starting a JVMTI walk, which suspends other threads, not during one. */
struct followed *followed_hold(JNIEnv *jni, size_t *count);
void followed_release(void);

/* How likely an unjudged sample is to be alive, by those like it. 1 where that is not known. */
double followed_odds(const struct followed *sample);
/* A walk has reached this sample of the table that the caller holds. */
void followed_confirm(struct followed *sample);
/* A walk has found these unreachable. `ids` rise. */
void followed_retire(JNIEnv *jni, const uint64_t *ids, size_t count);
/* Follows a piece of garbage, once per pause, whose death will tell how far a cycle has looked even where the program
 * makes no garbage of its own. The calling thread must be muted. */
void followed_drop_marker(JNIEnv *jni);
/* A concurrent cycle has ended that judged at least what was allocated before that many pauses. */
void followed_judge(JNIEnv *jni, uint64_t pauses);
