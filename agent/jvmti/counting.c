#include "agent/jvmti/counting.h"

#include "agent/engine.h"
#include "agent/jvmti/classes.h"
#include "agent/jvmti/collections.h"
#include "agent/jvmti/followed.h"
#include "agent/jvmti/new_objects.h"
#include "agent/jvmti/tags.h"
#include "common/clock.h"

#include <pthread.h>
#include <stdatomic.h>

/* A waiting thread may hold something that the walk needs, such as the lock of a class that is being initialized. */
#define PATIENCE_NS (5 * NS_PER_S)

static struct {
    atomic_bool missed_some;
    _Atomic uint32_t untagged_birth;
    _Atomic uint64_t latest_birth;

    pthread_mutex_t lock;
    pthread_cond_t caught_up;
    _Atomic uint64_t done_gen;
    int64_t give_up_ns;
} state = {.untagged_birth = BIRTH_UNSEEN, .lock = PTHREAD_MUTEX_INITIALIZER, .caught_up = PTHREAD_COND_INITIALIZER};

static uint64_t count_sample(JNIEnv *jni, const struct sample *sample, uint64_t birth) {
    uint32_t slot;
    if (state.latest_birth < birth) {
        state.latest_birth = birth;
    }
    if (!classes_slot(jni, sample->type, &slot) || !new_objects_add(slot, birth, sample)) {
        state.missed_some = true;
        return 0;
    }
    return (uint64_t)slot + 1;
}

static void wait_for_table(uint64_t gen) {
    pthread_mutex_lock(&state.lock);
    state.give_up_ns = state.give_up_ns || state.done_gen >= gen ? state.give_up_ns : clock_ns() + PATIENCE_NS;
    struct timespec deadline = clock_timespec(state.give_up_ns);
    while (state.done_gen < gen &&
           pthread_cond_clockwait(&state.caught_up, &state.lock, CLOCK_MONOTONIC, &deadline) == 0) {
    }
    pthread_mutex_unlock(&state.lock);
}

static void on_allocation(JNIEnv *jni, const struct sample *sample) {
    struct sample itself = *sample;
    itself.weight = 1;
    if (sample->interval) {
        state.missed_some = true;
    }
    jvmtiEnv *jvmti = classes_jvmti();
    uint64_t gen = collections_gen(jni);
    count_sample(jni, &itself, gen);
    jlong tag = 0;
    if (gen != state.untagged_birth && (*jvmti)->GetTag(jvmti, sample->object, &tag) == JVMTI_ERROR_NONE &&
        tag_kind(tag) != TAG_CLASS) {
        (*jvmti)->SetTag(jvmti, sample->object, tag_of(TAG_BIRTH, 0, (uint32_t)gen));
    }
    if (gen > state.done_gen) {
        wait_for_table(gen);
    }
}

bool counting_set(JNIEnv *jni, enum counting_mode mode) {
    bool listening = false;
    if (mode == COUNTING_EXACT) {
        listening = sampler_listen_between(SAMPLER_ENGINE, on_allocation, 0, 0);
        sampler_engage_thread(jni);
    } else if (mode == COUNTING_SAMPLED) {
        listening = followed_start(jni, FOLLOWER_ENGINE, count_sample, engine_jvmti.gen);
    }
    if (mode != COUNTING_EXACT) {
        sampler_leave(SAMPLER_ENGINE);
        state.untagged_birth = BIRTH_UNSEEN;
    }
    if (mode != COUNTING_SAMPLED) {
        followed_stop(FOLLOWER_ENGINE);
    }
    return listening;
}

bool counting_missed_some(bool forget) {
    return forget ? atomic_exchange(&state.missed_some, false) : state.missed_some;
}

bool counting_saw_birth(uint64_t gen) {
    return state.latest_birth >= gen;
}

uint32_t counting_untagged_birth(void) {
    return state.untagged_birth;
}

void counting_caught_up(uint64_t gen, bool tagged) {
    if (tagged) {
        state.untagged_birth = (uint32_t)gen;
    }
    pthread_mutex_lock(&state.lock);
    state.done_gen = gen;
    state.give_up_ns = 0;
    pthread_cond_broadcast(&state.caught_up);
    pthread_mutex_unlock(&state.lock);
}
