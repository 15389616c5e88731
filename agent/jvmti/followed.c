/* An allocating thread puts its sample into an inbox, under a lock that is never held across a call into the JVM.
 * Whoever holds the table moves the inbox into it. */
#include "agent/jvmti/followed.h"

#include "agent/hotspot/humongous.h"
#include "agent/jvmti/collections.h"
#include "agent/jvmti/young_guard.h"
#include "common/clock.h"
#include "common/random.h"

#include <math.h>
#include <pthread.h>
#include <stdatomic.h>

/* So many weak references add about 0.1 ms to a pause, and cover 16 GB of live objects at the standard interval. */
#define CAPACITY 32768
#define INBOX_BATCH 2048
/* G1's smallest regions are twice this. */
#define LEAST_HUMONGOUS (UINT64_C(512) << 10)

struct samples {
    VEC(struct followed) list;
};

static struct {
    _Atomic(followed_labeler *) labelers[FOLLOWERS];
    uint64_t (*_Atomic gen)(void);
    _Atomic uint64_t humongous_above;
    _Atomic double least_interval; /* What the table has been thinned to. */

    pthread_mutex_t inbox_lock;
    struct samples inbox;
    uint64_t last_id;

    pthread_mutex_t lock;
    struct samples table;
    uint64_t judged_pauses, random;
} state = {.inbox_lock = PTHREAD_MUTEX_INITIALIZER, .lock = PTHREAD_MUTEX_INITIALIZER};

static uint64_t group_of(const struct followed *sample) {
    return sample->labels[FOLLOWER_SITES] ? sample->labels[FOLLOWER_SITES] << 32 : sample->labels[FOLLOWER_ENGINE];
}

static void note_fate(const struct followed *sample, enum young_fate fate) {
    if (beans_traits(0)->spares_weak) {
        young_guard_note(group_of(sample), sample->size, fate);
    }
}

double followed_odds(const struct followed *sample) {
    return beans_traits(0)->spares_weak ? young_guard_odds(group_of(sample), sample->size) : 1;
}

void followed_confirm(struct followed *sample) {
    if (!sample->is_judged) {
        note_fate(sample, YOUNG_SURVIVED);
    }
    sample->is_judged = true;
}

static void let_go(JNIEnv *jni, struct followed *sample) {
    if (sample->is_judged) {
        note_fate(sample, YOUNG_SURVIVOR_GONE);
    }
    if (sample->object) {
        (*jni)->DeleteWeakGlobalRef(jni, sample->object);
    }
    sample->weight = 0;
}

static void bury(JNIEnv *jni, struct followed *sample) {
    if (!sample->is_judged) {
        note_fate(sample, YOUNG_DIED);
    }
    let_go(jni, sample);
}

static void close_ranks(void) {
    size_t kept = 0;
    VEC_EACH (sample, &state.table.list) {
        if (sample->weight) {
            state.table.list.items[kept++] = *sample;
        }
    }
    state.table.list.count = kept;
}

/* Decides whether a sample would also have been drawn at that interval, and if so gives it the weight to match. */
static bool survives_thinning(struct followed *sample, double interval, uint64_t *random) {
    double weight = interval ? 1 / -expm1(-(double)sample->size / interval) : 1;
    if (weight <= sample->weight) {
        return true;
    }
    bool survives = random_fraction(random) * weight < sample->weight;
    sample->weight = weight;
    return survives;
}

static void thin(JNIEnv *jni) {
    state.least_interval = fmax(state.least_interval * M_SQRT2, SAMPLER_FINEST_INTERVAL);
    VEC_EACH (sample, &state.table.list) {
        if (!survives_thinning(sample, state.least_interval, &state.random)) {
            let_go(jni, sample);
        }
    }
    close_ranks();
}

/* A sample's death also shows that the collector has looked at everything that was allocated before the same pause. */
static void sweep(JNIEnv *jni) {
    VEC_EACH (sample, &state.table.list) {
        if (sample->object ? (*jni)->IsSameObject(jni, sample->object, NULL)
                           : sample->humongous && !humongous_is_alive(sample->humongous)) {
            state.judged_pauses = sample->pauses < state.judged_pauses ? state.judged_pauses : sample->pauses + 1;
            bury(jni, sample);
        }
    }
    close_ranks();
    if (state.table.list.count < CAPACITY / 4) {
        state.least_interval = state.least_interval > SAMPLER_FINEST_INTERVAL ? state.least_interval / 2 : 0;
    }
}

static void empty_inbox(JNIEnv *jni) {
    pthread_mutex_lock(&state.inbox_lock);
    struct samples inbox = state.inbox;
    state.inbox = (struct samples){0};
    pthread_mutex_unlock(&state.inbox_lock);
    VEC_EACH (sample, &inbox.list) {
        if (!vec_push(&state.table.list, *sample)) {
            let_go(jni, sample);
        }
    }
    vec_finish(&inbox.list);
    if (state.table.list.count > CAPACITY - INBOX_BATCH) {
        sweep(jni);
        while (state.table.list.count > CAPACITY * 3 / 4) {
            thin(jni);
        }
    }
}

static void post(JNIEnv *jni, struct followed *sample) {
    pthread_mutex_lock(&state.inbox_lock);
    sample->id = ++state.last_id;
    bool posted = state.inbox.list.count < CAPACITY && vec_push(&state.inbox.list, *sample);
    bool is_full = state.inbox.list.count >= INBOX_BATCH;
    pthread_mutex_unlock(&state.inbox_lock);
    if (!posted) {
        let_go(jni, sample);
    }
    if (is_full && pthread_mutex_trylock(&state.lock) == 0) {
        empty_inbox(jni);
        pthread_mutex_unlock(&state.lock);
    }
}

static bool is_admitted(struct followed *sample) {
    uint64_t random = (uint64_t)clock_ns();
    if (!survives_thinning(sample, state.least_interval, &random)) {
        return false;
    }
    double chance = beans_traits(0)->spares_weak ? young_guard_admission(group_of(sample), sample->size) : 1;
    if (random_fraction(&random) >= chance) {
        return false;
    }
    sample->weight /= chance;
    return true;
}

static void on_sample(JNIEnv *jni, const struct sample *sample) {
    struct followed followed = {.weight = sample->weight, .size = (uint64_t)sample->size, .birth = state.gen()};
    followed.pauses = collections_pauses();
    for (size_t i = 0; i < FOLLOWERS; i++) {
        followed_labeler *labeler = state.labelers[i];
        followed.labels[i] = labeler ? labeler(jni, sample, followed.birth) : 0;
    }
    if (!is_admitted(&followed)) {
        return;
    }
    if (followed.size > state.humongous_above) {
        followed.humongous = humongous_follow(sample->object);
    } else if (!(followed.object = (*jni)->NewWeakGlobalRef(jni, sample->object))) {
        (*jni)->ExceptionClear(jni);
    }
    followed.is_judged = !beans_traits(0)->is_concurrent && (followed.object || followed.humongous);
    post(jni, &followed);
}

static bool has_followers(void) {
    return state.labelers[FOLLOWER_ENGINE] || state.labelers[FOLLOWER_SITES];
}

bool followed_start(JNIEnv *jni, enum follower follower, followed_labeler *labeler, uint64_t (*gen)(void)) {
    uint64_t humongous_above = humongous_open();
    state.humongous_above = humongous_above                ? humongous_above
                            : beans_traits(0)->has_regions ? LEAST_HUMONGOUS
                                                           : UINT64_MAX;
    state.gen = gen;
    bool is_first = !has_followers();
    state.labelers[follower] = labeler;
    if (!sampler_listen_between(SAMPLER_FOLLOWED, on_sample, SAMPLER_FINEST_INTERVAL, SAMPLER_STANDARD_INTERVAL)) {
        state.labelers[follower] = NULL;
        return false;
    }
    if (is_first) {
        sampler_engage_thread(jni);
    }
    return true;
}

void followed_stop(enum follower follower) {
    state.labelers[follower] = NULL;
    if (!has_followers()) {
        sampler_leave(SAMPLER_FOLLOWED);
    }
}

struct followed *followed_hold(JNIEnv *jni, size_t *count) {
    pthread_mutex_lock(&state.lock);
    empty_inbox(jni);
    sweep(jni);
    *count = state.table.list.count;
    return state.table.list.items;
}

void followed_release(void) {
    pthread_mutex_unlock(&state.lock);
}

void followed_retire(JNIEnv *jni, const uint64_t *ids, size_t count) {
    pthread_mutex_lock(&state.lock);
    size_t next = 0;
    VEC_EACH (sample, &state.table.list) {
        while (next < count && ids[next] < sample->id) {
            next++;
        }
        if (next < count && ids[next] == sample->id) {
            bury(jni, sample);
        }
    }
    close_ranks();
    pthread_mutex_unlock(&state.lock);
}

void followed_drop_marker(JNIEnv *jni) {
    static uint64_t marked_pauses = UINT64_MAX;
    struct followed marker = {.weight = 1, .size = 16, .birth = UINT64_MAX, .pauses = collections_pauses()};
    if (marker.pauses == marked_pauses || !has_followers() || !beans_heap_has_room(jni)) {
        return;
    }
    jobject garbage = (*jni)->NewBooleanArray(jni, 0);
    marker.object = garbage ? (*jni)->NewWeakGlobalRef(jni, garbage) : NULL;
    (*jni)->ExceptionClear(jni);
    (*jni)->DeleteLocalRef(jni, garbage);
    marked_pauses = marker.pauses;
    if (marker.object) {
        post(jni, &marker);
    }
}

void followed_judge(JNIEnv *jni, uint64_t pauses) {
    size_t count;
    struct followed *samples = followed_hold(jni, &count);
    state.judged_pauses = pauses > state.judged_pauses ? pauses : state.judged_pauses;
    for (size_t i = 0; i < count; i++) {
        if (samples[i].object && samples[i].pauses < state.judged_pauses) {
            followed_confirm(&samples[i]);
        } else if (!samples[i].is_judged && young_guard_bans(group_of(&samples[i]), samples[i].size)) {
            let_go(jni, &samples[i]);
        }
    }
    close_ranks();
    followed_release();
}
