/* The engine that uses only the standard interface. A thread of its own makes the tables after each collection, except
 * after System.gc(), whose caller does so before that call returns. */
#include "agent/engine.h"

#include "agent/explicit_gc.h"
#include "agent/host.h"
#include "agent/jvmti/classes.h"
#include "agent/jvmti/sampler.h"
#include "agent/jvmti/tables.h"
#include "common/clock.h"

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>

#define SHORT_DRAIN_NS (3 * NS_PER_S)

static struct {
    pthread_mutex_t lock; /* Held while tables are made. */
    bool has_thread;
    atomic_bool is_draining;
    sem_t drained;
    int explicit_calls;
    uint64_t pauses_before_explicit;
} state = {.lock = PTHREAD_MUTEX_INITIALIZER};

/* What gcprof allocates itself is in no table, and a thread that makes tables must not wait for one. */
static bool enter(void) {
    pthread_mutex_lock(&state.lock);
    return sampler_mute_thread(true);
}

static void leave(bool was_muted) {
    sampler_mute_thread(was_muted);
    pthread_mutex_unlock(&state.lock);
}

static void make_tables(JNIEnv *jni, bool after_explicit) {
    struct collection_list due = collections_take();
    struct collection *last = due.list.count ? &due.list.items[due.list.count - 1] : NULL;
    if (last && after_explicit && collections_pauses() > state.pauses_before_explicit) {
        last->is_explicit = true;
        if (beans_traits(last->bean)->is_concurrent && !beans_traits(last->bean)->spares_weak) {
            last->is_thorough = true;
            last->judged_pauses = state.pauses_before_explicit + 1;
        }
    }
    if (last && (*jni)->PushLocalFrame(jni, 32) == JNI_OK) {
        tables_for_collections(jni, due.list.items, due.list.count);
        (*jni)->PopLocalFrame(jni, NULL);
    }
    vec_finish(&due.list);
}

static void catch_up(JNIEnv *jni, bool after_explicit) {
    collections_gen(jni);
    make_tables(jni, after_explicit);
}

static void engine_main(JNIEnv *jni) {
    sampler_mute_thread(true);
    for (bool is_last_round = false; !is_last_round;) {
        collections_wait();
        pthread_mutex_lock(&state.lock);
        is_last_round = state.is_draining;
        collections_gen(jni);
        if (is_last_round) {
            tables_prepare_for_exit();
        }
        if (is_last_round || !state.explicit_calls || collections_are_minor()) {
            make_tables(jni, false);
        }
        if (!is_last_round && beans_traits(0)->is_concurrent) {
            tables_watch_cycle(jni);
        }
        pthread_mutex_unlock(&state.lock);
    }
    counting_caught_up(UINT64_MAX, false);
    sem_post(&state.drained);
}

/* Making a table allocates, so earlier ones are finished first, or their objects would show in this one. */
static void before_explicit_gc(JNIEnv *jni) {
    bool was_muted = enter();
    if (state.explicit_calls++ == 0 && !state.is_draining) {
        catch_up(jni, false);
        state.pauses_before_explicit = collections_pauses();
    }
    leave(was_muted);
}

static void after_explicit_gc(JNIEnv *jni) {
    bool was_muted = enter();
    if (!state.is_draining) {
        catch_up(jni, true);
    }
    state.explicit_calls--;
    leave(was_muted);
    collections_wake();
}

static bool open_engine(JNIEnv *jni, struct error *err) {
    bool was_muted = enter();
    if (!state.has_thread) {
        sem_init(&state.drained, 0, 0);
    }
    bool opened = classes_open(err) && collections_open(jni, err) &&
                  (state.has_thread || host_start_thread(jni, "gcprof engine", engine_main, err));
    state.has_thread |= opened;
    /* The run is described once its first engine is open. */
    tables_open(!host_attached_late() && !host_run()->pid);
    leave(was_muted);
    return opened;
}

static void close_engine(JNIEnv *jni) {
    (void)jni;
    collections_close();
}

static void set_active(JNIEnv *jni, bool active) {
    static const struct explicit_gc_hooks hooks = {before_explicit_gc, after_explicit_gc};
    const struct options *options = options_current();
    enum counting_mode mode = options->exact ? COUNTING_EXACT : options->summary ? COUNTING_SAMPLED : COUNTING_NONE;
    bool was_muted = enter();
    collections_set_active(jni, active);
    catch_up(jni, false);
    tables_set_mode(jni, active ? mode : COUNTING_NONE);
    explicit_gc_set(jni, EXPLICIT_GC_ENGINE, active ? &hooks : NULL);
    leave(was_muted);
}

static bool look(JNIEnv *jni, bool summary, struct dump *dump, struct error *err) {
    bool was_muted = enter();
    catch_up(jni, false);
    bool done = tables_for_request(jni, summary, dump, err);
    leave(was_muted);
    return done;
}

/* ZGC's threads have stopped by now, so an allocation may stall for good, and with it whatever waits for the stalled
 * thread: a walk does, and so does switching an event off. The exiting thread therefore only waits, and not for long.
 */
static void drain(JNIEnv *jni, int64_t deadline_ns) {
    (void)jni;
    const struct options *options = options_current();
    int64_t soon_ns = clock_ns() + SHORT_DRAIN_NS;
    bool may_be_long = options->exact || options->dump || options->reach == REACH_INTERVAL;
    struct timespec deadline = clock_timespec(may_be_long || deadline_ns < soon_ns ? deadline_ns : soon_ns);
    state.is_draining = true;
    collections_wake();
    while (sem_clockwait(&state.drained, CLOCK_MONOTONIC, &deadline) != 0 && errno == EINTR) {
    }
}

static uint64_t gen(void) {
    JavaVM *vm = host_vm();
    JNIEnv *jni = NULL;
    (*vm)->GetEnv(vm, (void **)&jni, JNI_VERSION_10);
    return collections_gen(jni);
}

const struct engine engine_jvmti = {
    .name = "jvmti",
    .open = open_engine,
    .close = close_engine,
    .set_active = set_active,
    .look = look,
    .drain = drain,
    .gen = gen,
};
