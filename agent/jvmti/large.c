#include "agent/jvmti/large.h"

#include "agent/host.h"
#include "agent/jvmti/frames.h"
#include "agent/jvmti/sampler.h"
#include "agent/output.h"
#include "common/text.h"
#include "common/vec.h"

#include <inttypes.h>
#include <pthread.h>
#include <string.h>

/* An object of 16 intervals is passed over once in nine million times. */
#define INTERVALS_PER_SIZE 16
#define MAX_INTERVAL (UINT32_C(4) << 20)
#define MAX_WAITING_BYTES ((size_t)8 << 20)

struct allocation {
    struct census_large large;
    atomic_uint unnamed;
    struct census_frame frames[];
};

static struct {
    _Atomic uint64_t size;
    pthread_mutex_t lock; /* Never held across a call into the JVM. */
    VEC(struct allocation *) waiting;
    size_t waiting_bytes;
    uint64_t lost;

    VEC(struct allocation *) shown;
    VEC(struct census_large) views;
} state = {.lock = PTHREAD_MUTEX_INITIALIZER};

static size_t bytes_for(size_t depth) {
    return 2 * sizeof(struct allocation) + depth * sizeof(struct census_frame);
}

static void allocation_destroy(struct allocation *allocation) {
    if (allocation) {
        free((char *)allocation->large.class_name);
        free((char *)allocation->large.thread);
        free(allocation);
    }
}

static char *create_thread_name(JNIEnv *jni, jthread thread) {
    jvmtiEnv *jvmti = host_jvmti();
    jvmtiThreadInfo info = {0};
    (*jvmti)->GetThreadInfo(jvmti, thread, &info);
    char *name = info.name ? text_create_utf8(info.name, strlen(info.name)) : strdup("");
    (*jvmti)->Deallocate(jvmti, (unsigned char *)info.name);
    (*jni)->DeleteLocalRef(jni, info.thread_group);
    (*jni)->DeleteLocalRef(jni, info.context_class_loader);
    return name;
}

static void on_sample(JNIEnv *jni, const struct sample *sample) {
    if ((uint64_t)sample->size < state.size) {
        return;
    }
    struct raw_stack stack;
    frames_take(sample->thread, &stack);
    struct allocation *allocation = calloc(1, bytes_for(stack.depth));
    if (allocation) {
        allocation->unnamed = 1;
        allocation->large = (struct census_large){
            .class_name = frames_create_class_name(sample->type),
            .thread = create_thread_name(jni, sample->thread),
            .bytes = (uint64_t)sample->size,
            .time_s = host_time_s(),
            .stack = {allocation->frames, stack.depth},
        };
    }
    pthread_mutex_lock(&state.lock);
    bool waits = allocation && allocation->large.class_name && allocation->large.thread &&
                 state.waiting_bytes < MAX_WAITING_BYTES && vec_push(&state.waiting, allocation);
    state.waiting_bytes += waits ? bytes_for(stack.depth) : 0;
    state.lost += !waits;
    pthread_mutex_unlock(&state.lock);
    if (waits) {
        frames_name(jni, &stack, allocation->frames, &allocation->unnamed);
        allocation->unnamed--;
    } else {
        allocation_destroy(allocation);
    }
}

void large_set_size(JNIEnv *jni, uint64_t size) {
    if (!size) {
        sampler_leave(SAMPLER_LARGE);
        return;
    }
    uint32_t interval = size / INTERVALS_PER_SIZE < MAX_INTERVAL ? (uint32_t)(size / INTERVALS_PER_SIZE) : MAX_INTERVAL;
    state.size = size;
    if (sampler_listen_between(SAMPLER_LARGE, on_sample, interval, interval)) {
        sampler_engage_thread(jni);
    }
}

bool large_is_waiting(void) {
    pthread_mutex_lock(&state.lock);
    bool is_waiting = state.waiting.count > 0;
    pthread_mutex_unlock(&state.lock);
    return is_waiting;
}

static bool show(struct allocation *allocation) {
    return !allocation->unnamed && vec_reserve(&state.views, state.shown.count + 1) &&
           vec_push(&state.shown, allocation) && vec_push(&state.views, allocation->large);
}

void large_describe(struct census *census) {
    VEC_EACH (allocation, &state.shown) {
        allocation_destroy(*allocation);
    }
    state.shown.count = state.views.count = 0;
    pthread_mutex_lock(&state.lock);
    size_t left = 0;
    VEC_EACH (allocation, &state.waiting) {
        if (show(*allocation)) {
            state.waiting_bytes -= bytes_for((*allocation)->large.stack.depth);
        } else {
            state.waiting.items[left++] = *allocation;
        }
    }
    state.waiting.count = left;
    uint64_t lost = state.lost;
    state.lost = 0;
    pthread_mutex_unlock(&state.lock);
    if (lost) {
        output_say("%" PRIu64 " large allocations are not listed: too many for one table, so raise large=", lost);
    }
    census->large = state.views.items;
    census->large_count = state.views.count;
}
