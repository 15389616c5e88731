/* The one allocation sampler, on SampledObjectAlloc. It adapts its interval to the allocation rate, and holds the
 * capability, which only one agent in a JVM can have, only while somebody listens. */
#pragma once

#include "common/error.h"

#include <jni.h>

struct sample {
    jobject thread, object;
    jclass type;
    jlong size;
    double weight; /* How many such objects this one stands for. */
};

enum sampler_client {
    SAMPLER_ENGINE,
    SAMPLER_SITES,
    SAMPLER_CLIENTS,
};

/* Runs on the allocating thread, so it does little and waits for nothing. */
typedef void sampler_listener(JNIEnv *jni, const struct sample *sample);

/* Returns false, having said so once, when another agent holds the capability. Repeating the call is harmless. */
bool sampler_listen(enum sampler_client client, sampler_listener *listener);
void sampler_leave(enum sampler_client client);
