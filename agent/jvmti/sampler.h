/* The one allocation sampler, on SampledObjectAlloc. It adapts its interval to the allocation rate, and holds the
 * capability, which only one agent in a JVM can have, only while somebody listens. */
#pragma once

#include "common/error.h"

#include <jni.h>
#include <stdint.h>

/* The mean distance between samples at which 120 MB of objects are estimated within 20% (three standard errors). */
#define SAMPLER_STANDARD_INTERVAL (UINT32_C(512) << 10)
#define SAMPLER_FINEST_INTERVAL (UINT32_C(8) << 10)

struct sample {
    jobject thread, object;
    jclass type;
    jlong size;
    /* How many such objects this one stands for. Weights differ as the interval adapts, so an estimate is only as
     * good as one from (sum of weights)^2 / (sum of squared weights) equal samples. */
    double weight;
    uint32_t interval; /* The mean distance in bytes at which it was drawn. At 0 nothing before it was passed over. */
};

enum sampler_client {
    SAMPLER_ENGINE,
    SAMPLER_FOLLOWED,
    SAMPLER_LARGE,
    SAMPLER_CLIENTS,
};

/* Runs on the allocating thread, so it does little and waits for nothing. It may still run just after its client left.
 */
typedef void sampler_listener(JNIEnv *jni, const struct sample *sample);

/* Returns false, having said so once, when another agent holds the capability. Repeating the call is harmless. */
bool sampler_listen(enum sampler_client client, sampler_listener *listener);
/* The same, with an interval that stays between these bounds. Two zeros ask for every allocation. */
bool sampler_listen_between(enum sampler_client client, sampler_listener *listener, uint32_t finest, uint32_t coarsest);
/* Gives a client a faster pace, where its samples are cheap. */
void sampler_be_generous(enum sampler_client client, bool generous);
void sampler_leave(enum sampler_client client);

/* No listener hears of what a muted thread allocates. Returns whether the calling thread was muted before. */
bool sampler_mute_thread(bool muted);
/* The JVM samples a thread only from its next allocation buffer on, and the main thread's first one may hold all that a
 * small program allocates. This uses up the calling thread's buffer, with arrays that no listener hears of. */
void sampler_engage_thread(JNIEnv *jni);
