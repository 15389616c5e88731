/* HotSpot keeps a countdown of bytes per thread. When it runs out, the object at hand is sampled and a new countdown is
 * drawn from an exponential distribution, whose mean is the interval in force at that moment. An object of s bytes is
 * thus sampled with probability 1 - exp(-s / interval), and stands for the inverse of that. The interval that counts is
 * the one that the thread's running countdown was drawn with, so each thread remembers it.
 *
 * Each client has a pace of its own. The JVM samples at the finest of them, and the others get a thinned stream. */
#include "agent/jvmti/sampler.h"

#include "agent/host.h"
#include "agent/jvmti/release.h"
#include "agent/output.h"
#include "common/clock.h"
#include "common/random.h"

#include <math.h>
#include <pthread.h>
#include <stdatomic.h>

#define JVM_DEFAULT_INTERVAL (UINT32_C(512) << 10)
#define COARSEST_INTERVAL (UINT32_C(1) << 20)

/* A sample costs about 2 microseconds, so one in this time is 0.15% of a core. */
#define NS_PER_SAMPLE (NS_PER_S / 750)
/* A generous client gets more while they take under 1%, by what its samples are measured to cost. */
#define GENEROUS_PARTS 100
#define JVM_NS_PER_SAMPLE 1000
/* The interval doubles each time a client gets this many samples ahead of that rate. */
#define SAMPLES_PER_DOUBLING 256

/* Before JDK 25 (JDK-8356372), the countdown goes wrong at each object that does not fit the thread's allocation
 * buffer: at 512 KB, arrays of 300 KB came out 30% short and the small objects between them 15% over. The error shrinks
 * with the interval, so for a while after each such array the JVM samples more finely than anyone asks. At 32 KB it is
 * under 4%, and at 128 KB under 10%. The JVM's own work is about 0.5 microseconds per sample. */
#define FIRST_EXACT_RELEASE 25
#define BULKY_BYTES (16 << 10)
#define CAREFUL_FOR_BYTES (INT64_C(512) << 20)
#define CAREFUL_INTERVAL (UINT32_C(128) << 10)
#define CAREFUL_FOLLOWED_INTERVAL (UINT32_C(32) << 10)

#define ENGAGE_ARRAY_BYTES 8192
#define ENGAGE_MAX_ARRAYS 16384

struct client {
    _Atomic(sampler_listener *) listener;
    _Atomic uint32_t finest, coarsest, interval;
    atomic_bool is_generous;
    _Atomic int64_t paid_until_ns; /* When the steady rate will have caught up with the samples taken. */
};

static struct {
    pthread_mutex_t lock; /* Guards the capability and each change of the JVM's interval. */
    jvmtiEnv *jvmti;
    bool holding, said_taken, has_thread_key;
    pthread_key_t thread_key; /* Not _Thread_local, whose first use in a thread aborts if malloc fails. */
    _Atomic uint32_t interval;
    bool miscounts_bulky;
    _Atomic int64_t careful_bytes_left;
    struct client clients[SAMPLER_CLIENTS];
} sampler = {.lock = PTHREAD_MUTEX_INITIALIZER, .interval = JVM_DEFAULT_INTERVAL};

static const jvmtiCapabilities sampling = {.can_generate_sampled_object_alloc_events = 1};

/* A thread's state fits in a pointer: these flags, below the interval that its countdown was drawn with. */
enum {
    THREAD_KNOWN = 1,
    THREAD_MUTED = 2,
    THREAD_SAMPLED = 4,
    THREAD_INTERVAL_SHIFT = 3,
};

static void create_thread_key(void) {
    sampler.has_thread_key = pthread_key_create(&sampler.thread_key, NULL) == 0;
}

static bool has_thread_key(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_thread_key);
    return sampler.has_thread_key;
}

static uintptr_t thread_state(void) {
    return (uintptr_t)pthread_getspecific(sampler.thread_key);
}

static void set_thread_state(uintptr_t state) {
    pthread_setspecific(sampler.thread_key, (void *)state);
}

/* Notes that the JVM has just drawn this thread's countdown, and returns the state from before. */
static uintptr_t note_countdown(void) {
    uintptr_t before = thread_state(), interval = sampler.interval;
    set_thread_state(interval << THREAD_INTERVAL_SHIFT | (before & THREAD_MUTED) | THREAD_KNOWN | THREAD_SAMPLED);
    return before;
}

static double chance(jlong size, uint32_t interval) {
    return interval ? -expm1(-(double)size / interval) : 1;
}

static uint32_t wanted_interval(void) {
    uint32_t finest = UINT32_MAX;
    for (size_t i = 0; i < SAMPLER_CLIENTS; i++) {
        if (sampler.clients[i].listener && sampler.clients[i].interval < finest) {
            finest = sampler.clients[i].interval;
        }
    }
    if (finest == UINT32_MAX) {
        return JVM_DEFAULT_INTERVAL;
    }
    uint32_t careful = sampler.clients[SAMPLER_FOLLOWED].listener ? CAREFUL_FOLLOWED_INTERVAL : CAREFUL_INTERVAL;
    return sampler.careful_bytes_left > 0 && careful < finest ? careful : finest;
}

static void watch_for_bulky(const struct sample *sample) {
    int64_t left = atomic_load_explicit(&sampler.careful_bytes_left, memory_order_relaxed);
    if (sample->size >= BULKY_BYTES && sampler.miscounts_bulky) {
        atomic_store_explicit(&sampler.careful_bytes_left, CAREFUL_FOR_BYTES, memory_order_relaxed);
    } else if (left > 0) {
        atomic_store_explicit(&sampler.careful_bytes_left, left - sample->interval, memory_order_relaxed);
    }
}

static void apply_interval(void) {
    uint32_t interval = wanted_interval();
    if (sampler.holding &&
        (*sampler.jvmti)->SetHeapSamplingInterval(sampler.jvmti, (jint)interval) == JVMTI_ERROR_NONE) {
        sampler.interval = interval;
    }
}

static int64_t price_of_sample(const struct client *client, int64_t started) {
    if (!client->is_generous) {
        return NS_PER_SAMPLE;
    }
    int64_t price = GENEROUS_PARTS * (JVM_NS_PER_SAMPLE + clock_ns() - started);
    return price < NS_PER_SAMPLE ? price : NS_PER_SAMPLE;
}

/* Threads may overwrite each other's charges. That only makes the pace a little finer. */
static void charge(struct client *client, int64_t now) {
    int64_t debt = client->paid_until_ns > now ? client->paid_until_ns - now : 0;
    int64_t doublings = debt / (NS_PER_SAMPLE * SAMPLES_PER_DOUBLING);
    uint64_t interval = (uint64_t)client->finest << (doublings < 30 ? doublings : 30);
    /* The debt stops growing soon after the coarsest interval is reached, so that a lull is noticed in seconds. */
    if (interval < 2 * (uint64_t)client->coarsest) {
        atomic_store_explicit(&client->paid_until_ns, now + debt + price_of_sample(client, now), memory_order_relaxed);
    }
    interval = interval < client->coarsest ? interval : client->coarsest;
    atomic_store_explicit(&client->interval, (uint32_t)interval, memory_order_relaxed);
}

static void offer(JNIEnv *jni, struct client *client, struct sample sample, int64_t now) {
    sampler_listener *listener = client->listener;
    if (!listener) {
        return;
    }
    double probability = chance(sample.size, sample.interval);
    uint32_t own_interval = client->interval;
    if (own_interval > sample.interval) {
        double own_probability = chance(sample.size, own_interval);
        uint64_t seed = (uint64_t)now ^ (uintptr_t)client << 20;
        if (random_fraction(&seed) * probability >= own_probability) {
            return;
        }
        probability = own_probability;
        sample.interval = own_interval;
    }
    sample.weight = 1 / probability;
    listener(jni, &sample);
    if (client->finest < client->coarsest) {
        charge(client, now);
    }
}

static void JNICALL on_sample(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread, jobject object, jclass type, jlong size) {
    (void)jvmti;
    uintptr_t state = note_countdown();
    if (state & THREAD_MUTED) {
        return;
    }
    struct sample sample = {.thread = thread, .object = object, .type = type, .size = size};
    sample.interval = state & THREAD_KNOWN ? (uint32_t)(state >> THREAD_INTERVAL_SHIFT) : JVM_DEFAULT_INTERVAL;
    watch_for_bulky(&sample);
    int64_t now = clock_ns();
    for (size_t i = 0; i < SAMPLER_CLIENTS; i++) {
        offer(jni, &sampler.clients[i], sample, now);
    }
    if (wanted_interval() != sampler.interval && pthread_mutex_trylock(&sampler.lock) == 0) {
        apply_interval();
        pthread_mutex_unlock(&sampler.lock);
    }
}

static void JNICALL on_thread_start(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread) {
    (void)jvmti, (void)jni, (void)thread;
    note_countdown();
}

static bool create_environment(struct error *err) {
    static const jvmtiEventCallbacks callbacks = {.SampledObjectAlloc = on_sample, .ThreadStart = on_thread_start};
    if (sampler.jvmti) {
        return true;
    }
    if (!has_thread_key()) {
        return error_no_memory(err);
    }
    jvmtiEnv *jvmti = host_environment(&(jvmtiCapabilities){0}, err);
    if (!jvmti) {
        return false;
    }
    sampler.jvmti = jvmti;
    sampler.miscounts_bulky = jvmti_release() < FIRST_EXACT_RELEASE;
    return host_check((*jvmti)->SetEventCallbacks(jvmti, &callbacks, sizeof callbacks), "setting callbacks", err);
}

static void set_events(jvmtiEventMode mode) {
    (*sampler.jvmti)->SetEventNotificationMode(sampler.jvmti, mode, JVMTI_EVENT_THREAD_START, NULL);
    (*sampler.jvmti)->SetEventNotificationMode(sampler.jvmti, mode, JVMTI_EVENT_SAMPLED_OBJECT_ALLOC, NULL);
}

static bool take_capability(struct error *err) {
    if (!create_environment(err)) {
        return false;
    }
    jvmtiError status = (*sampler.jvmti)->AddCapabilities(sampler.jvmti, &sampling);
    if (status == JVMTI_ERROR_NOT_AVAILABLE) {
        return error_set(err, "another agent holds the JVM's allocation sampler");
    }
    return host_check(status, "taking the JVM's allocation sampler", err);
}

bool sampler_listen_between(enum sampler_client which, sampler_listener *listener, uint32_t finest, uint32_t coarsest) {
    struct client *client = &sampler.clients[which];
    struct error err;
    pthread_mutex_lock(&sampler.lock);
    bool listening = sampler.holding || take_capability(&err);
    if (listening) {
        if (!client->listener || client->finest != finest || client->coarsest != coarsest) {
            client->interval = client->finest = finest;
            client->coarsest = coarsest;
        }
        client->listener = listener;
        sampler.holding = true;
        apply_interval();
        set_events(JVMTI_ENABLE);
    } else if (!sampler.said_taken) {
        sampler.said_taken = true;
        output_say("%s, so there are no sites, large allocations or estimates from samples", err.text);
    }
    pthread_mutex_unlock(&sampler.lock);
    return listening;
}

bool sampler_listen(enum sampler_client client, sampler_listener *listener) {
    return sampler_listen_between(client, listener, SAMPLER_FINEST_INTERVAL, COARSEST_INTERVAL);
}

void sampler_be_generous(enum sampler_client client, bool generous) {
    sampler.clients[client].is_generous = generous;
}

static bool anyone_listens(void) {
    for (size_t i = 0; i < SAMPLER_CLIENTS; i++) {
        if (sampler.clients[i].listener) {
            return true;
        }
    }
    return false;
}

void sampler_leave(enum sampler_client client) {
    pthread_mutex_lock(&sampler.lock);
    sampler.clients[client].listener = NULL;
    apply_interval();
    if (sampler.holding && !anyone_listens()) {
        set_events(JVMTI_DISABLE);
        (*sampler.jvmti)->RelinquishCapabilities(sampler.jvmti, &sampling);
        sampler.holding = false;
    }
    pthread_mutex_unlock(&sampler.lock);
}

bool sampler_mute_thread(bool muted) {
    if (!has_thread_key()) {
        return false;
    }
    uintptr_t state = thread_state();
    set_thread_state(muted ? state | THREAD_MUTED : state & ~(uintptr_t)THREAD_MUTED);
    return state & THREAD_MUTED;
}

void sampler_engage_thread(JNIEnv *jni) {
    if (!anyone_listens()) {
        return;
    }
    bool was_muted = sampler_mute_thread(true);
    set_thread_state(thread_state() & ~(uintptr_t)THREAD_SAMPLED);
    for (int i = 0; i < ENGAGE_MAX_ARRAYS && !(thread_state() & THREAD_SAMPLED); i++) {
        jbyteArray array = (*jni)->NewByteArray(jni, ENGAGE_ARRAY_BYTES);
        if (!array) {
            (*jni)->ExceptionClear(jni);
            break;
        }
        (*jni)->DeleteLocalRef(jni, array);
    }
    sampler_mute_thread(was_muted);
}
