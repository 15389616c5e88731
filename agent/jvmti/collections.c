/* The start and finish events cannot be counted as collections. They also mark G1's Remark and Cleanup and each phase
 * of a concurrent cycle, they nest, one pair may hold two collections or none, and some collections post nothing. So a
 * pause only prompts a reading of the beans. Every allocation sample takes a reading too, which keeps births right
 * however late the engine's thread runs. */
#include "agent/jvmti/collections.h"

#include "agent/dump.h"
#include "agent/host.h"
#include "agent/output.h"
#include "common/clock.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>

#define PAUSES_KEPT 256
#define MAX_LISTED 4096

/* Written in pauses, by the VM thread alone. */
static struct {
    int depth;
    int64_t start_ns;
    _Atomic uint64_t count;
    _Atomic int64_t last_end_ns;
    _Atomic int64_t total_ns[PAUSES_KEPT]; /* The time of all pauses, after that many. */
} pauses;

struct reading {
    uint64_t gen, pauses, counts[BEANS_MAX];
};

static struct {
    jvmtiEnv *jvmti;
    size_t bean_count;
    atomic_bool active;
    sem_t wake;
    _Atomic uint64_t gen;
    _Atomic uint64_t idle_pauses; /* The count of pauses at the last reading that found nothing new. */

    pthread_mutex_t lock; /* Never held across a call into the JVM. */
    struct reading last;
    uint64_t pauses_within_last; /* `idle_pauses` when the last collection was found. */
    struct collection_list due;
} state = {.lock = PTHREAD_MUTEX_INITIALIZER};

static void JNICALL on_pause_start(jvmtiEnv *jvmti) {
    (void)jvmti;
    if (pauses.depth++ == 0) {
        pauses.start_ns = clock_ns();
    }
}

static void JNICALL on_pause_finish(jvmtiEnv *jvmti) {
    (void)jvmti;
    if (pauses.depth == 0 || --pauses.depth > 0) {
        return;
    }
    uint64_t count = pauses.count;
    pauses.last_end_ns = clock_ns();
    pauses.total_ns[(count + 1) % PAUSES_KEPT] =
        pauses.total_ns[count % PAUSES_KEPT] + pauses.last_end_ns - pauses.start_ns;
    pauses.count = count + 1;
    if (state.active) {
        sem_post(&state.wake);
    }
}

/* The time of the pauses after the `from`th up to the `to`th, or -1. */
static double pause_ms(uint64_t from, uint64_t to) {
    if (from >= to || pauses.count - from >= PAUSES_KEPT) {
        return -1;
    }
    return (double)(pauses.total_ns[to % PAUSES_KEPT] - pauses.total_ns[from % PAUSES_KEPT]) / NS_PER_MS;
}

static struct reading read_beans(JNIEnv *jni) {
    struct reading reading;
    do {
        reading = (struct reading){.pauses = pauses.count};
        for (size_t i = 0; i < state.bean_count; i++) {
            reading.counts[i] = beans_count(jni, i);
            reading.gen += reading.counts[i];
        }
    } while (reading.pauses != pauses.count);
    if (!state.bean_count) {
        reading.gen = reading.counts[0] = reading.pauses;
    }
    return reading;
}

static void list(struct collection collection) {
    collection.event.kind = beans_traits(collection.bean)->kind;
    collection.event.time_s = host_time_s();
    collection.event.heap_before = collection.event.heap_after = -1;
    collection.is_thorough |= beans_traits(collection.bean)->is_thorough;
    if (state.due.list.count < MAX_LISTED && vec_reserve(&state.due.list, state.due.list.count + 1)) {
        collection.wants_dump = dump_is_due(collection.event.gen);
        state.due.list.items[state.due.list.count++] = collection;
    }
}

/* Lists the collections between the last reading and this one. */
static void list_finished(const struct reading *now) {
    const struct reading *last = &state.last;
    bool is_concurrent = beans_traits(0)->is_concurrent;
    uint64_t idle = state.idle_pauses, finished = now->gen - last->gen;
    uint64_t from = !is_concurrent && idle > last->pauses && idle <= now->pauses ? idle : last->pauses;
    /* With fewer pauses than collections, some shared a pause and get one table. */
    bool apart = is_concurrent || now->pauses - from >= finished;
    struct collection collection = {.event.gen = last->gen,
                                    .is_thorough = beans_traits(0)->has_regions && from > last->pauses};
    for (size_t bean = 0; bean < BEANS_MAX; bean++) {
        for (uint64_t count = last->counts[bean] + 1; count <= now->counts[bean]; count++) {
            uint64_t later = now->gen - ++collection.event.gen;
            if (later && !apart) {
                continue;
            }
            uint64_t to = is_concurrent ? now->pauses : now->pauses - later;
            collection.event.pause_ms = pause_ms(apart && !is_concurrent ? to - 1 : from, to);
            collection.bean = bean;
            collection.bean_count = count;
            /* Where cycles do not overlap, this one began after the one before it was last seen running. */
            collection.judged_pauses = state.bean_count == 1 ? state.pauses_within_last + 1 : 0;
            list(collection);
            from = to;
        }
    }
    state.pauses_within_last = idle;
}

uint64_t collections_gen(JNIEnv *jni) {
    if (!jni) {
        return state.gen;
    }
    struct reading now = read_beans(jni);
    if (now.gen == state.gen) {
        if (now.pauses > state.idle_pauses) {
            state.idle_pauses = now.pauses;
        }
        return now.gen;
    }
    pthread_mutex_lock(&state.lock);
    if (now.gen > state.last.gen) {
        if (state.active) {
            list_finished(&now);
            sem_post(&state.wake);
        }
        state.last = now;
        state.gen = now.gen;
    }
    pthread_mutex_unlock(&state.lock);
    return now.gen;
}

uint64_t collections_pauses(void) {
    return pauses.count;
}

bool collections_open(JNIEnv *jni, struct error *err) {
    static const jvmtiEventCallbacks callbacks = {.GarbageCollectionStart = on_pause_start,
                                                  .GarbageCollectionFinish = on_pause_finish};
    static const jvmtiEvent events[] = {JVMTI_EVENT_GARBAGE_COLLECTION_FINISH, JVMTI_EVENT_GARBAGE_COLLECTION_START, 0};
    if (!state.jvmti) {
        sem_init(&state.wake, 0, 0);
        state.jvmti = host_environment(&(jvmtiCapabilities){.can_generate_garbage_collection_events = 1}, err);
    }
    pauses.depth = 0;
    if (!state.jvmti || !host_listen(state.jvmti, &callbacks, events, err)) {
        return false;
    }
    state.bean_count = beans_open(jni);
    if (!state.bean_count) {
        output_say("this runtime lacks the java.management module, so every pause counts as a collection");
    }
    collections_gen(jni);
    return true;
}

void collections_close(void) {
    (*state.jvmti)->SetEventNotificationMode(state.jvmti, JVMTI_DISABLE, JVMTI_EVENT_GARBAGE_COLLECTION_START, NULL);
    (*state.jvmti)->SetEventNotificationMode(state.jvmti, JVMTI_DISABLE, JVMTI_EVENT_GARBAGE_COLLECTION_FINISH, NULL);
}

void collections_set_active(JNIEnv *jni, bool active) {
    collections_gen(jni);
    pthread_mutex_lock(&state.lock);
    if (active && !state.active) {
        state.last.pauses = state.pauses_within_last = pauses.count;
    }
    state.active = active;
    pthread_mutex_unlock(&state.lock);
    collections_wake();
}

/* A cycle ends some time after its last pause, and a collection may post no event, so an active engine also polls: at
 * first every millisecond, and ever more rarely while no pause comes. */
void collections_wait(void) {
    int64_t now = clock_ns(), delay = (now - pauses.last_end_ns) / 8;
    int64_t shortest = beans_traits(0)->is_concurrent ? NS_PER_MS : NS_PER_S / 4;
    delay = delay < shortest ? shortest : delay > NS_PER_S ? NS_PER_S : delay;
    struct timespec deadline = clock_timespec(now + delay);
    if (state.active) {
        sem_clockwait(&state.wake, CLOCK_MONOTONIC, &deadline);
    } else {
        sem_wait(&state.wake);
    }
    while (sem_trywait(&state.wake) == 0) {
    }
}

void collections_wake(void) {
    sem_post(&state.wake);
}

bool collections_are_minor(void) {
    bool are_minor = true;
    pthread_mutex_lock(&state.lock);
    VEC_EACH (collection, &state.due.list) {
        are_minor &= beans_traits(collection->bean)->spares_weak;
    }
    pthread_mutex_unlock(&state.lock);
    return are_minor;
}

struct collection_list collections_take(void) {
    pthread_mutex_lock(&state.lock);
    struct collection_list taken = state.due;
    state.due = (struct collection_list){0};
    pthread_mutex_unlock(&state.lock);
    return taken;
}
