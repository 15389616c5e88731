/* The direct engine: its life cycle, and the thread that passes tables on and starts traces. */
#include "agent/engine.h"

#include "agent/dump.h"
#include "agent/explicit_gc.h"
#include "agent/host.h"
#include "agent/hotspot/eden.h"
#include "agent/hotspot/interval.h"
#include "agent/hotspot/later.h"
#include "agent/hotspot/look.h"
#include "agent/hotspot/pause.h"
#include "agent/hotspot/proof.h"
#include "agent/hotspot/slots.h"
#include "agent/hotspot/workers.h"
#include "agent/jvmti/beans.h"
#include "common/clock.h"

#include <pthread.h>
#include <stdatomic.h>

#define WATCH_FOR_SILENT_NS (100 * NS_PER_MS)
#define IDLE_NS (3600 * NS_PER_S)

/* What another thread asks of the engine's. With neither a summary nor a dump, only that it has nothing left to do. */
struct request {
    struct request *next;
    bool summary, is_done, failed;
    struct dump *dump;
    struct error err;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t answered = PTHREAD_COND_INITIALIZER;
static struct request *waiting;
static bool has_ended;

static bool is_proven, is_running, knows_gen;
static atomic_bool active, draining;

static void answer(const struct look_order *order, const struct error *failure) {
    struct request *request = order->context;
    pthread_mutex_lock(&lock);
    if (failure) {
        request->err = *failure;
    }
    request->failed = failure != NULL;
    request->is_done = true;
    pthread_cond_broadcast(&answered);
    pthread_mutex_unlock(&lock);
}

static bool ask(struct request *request) {
    pthread_mutex_lock(&lock);
    bool is_heard = !has_ended;
    if (is_heard) {
        struct request **end = &waiting;
        while (*end) {
            end = &(*end)->next;
        }
        *end = request;
        mailbox_ring();
    }
    while (is_heard && !request->is_done) {
        pthread_cond_wait(&answered, &lock);
    }
    pthread_mutex_unlock(&lock);
    return is_heard ? !request->failed : error_set(&request->err, "the JVM is exiting");
}

static struct request *next_request(void) {
    pthread_mutex_lock(&lock);
    struct request *request = waiting;
    waiting = request ? request->next : NULL;
    pthread_mutex_unlock(&lock);
    return request;
}

static void serve(JNIEnv *jni, struct request *request, struct notes *notes) {
    const struct look_order order = {true, request->summary, request->dump, answer, request};
    struct error err;
    if (!request->summary && !request->dump) {
        answer(&order, NULL);
    } else if (draining) {
        error_set(&err, "the JVM is exiting");
        answer(&order, &err);
    } else {
        look_run(jni, &order, notes);
    }
    mailbox_ring();
}

static void finish_due_dump(const struct look_order *order, const struct error *failure) {
    struct error ignored;
    dump_finish(order->dump, failure, &ignored);
}

static void dump_after(JNIEnv *jni, struct census_event event, struct notes *notes) {
    struct dump *dump = dump_create_due(event.gen, event.kind);
    if (dump) {
        look_run(jni, &(struct look_order){.dump = dump, .done = finish_due_dump}, notes);
    }
}

static enum safepoint_plan only_catch_up(struct safepoint_task *task) {
    (void)task;
    pause_catch_up(NULL);
    return PLAN_LEAVE;
}

/* Returns whether all is done that the collections so far call for. */
static bool follow_collections(JNIEnv *jni, struct notes *notes) {
    struct error ignored;
    if (active && pause_missed_collection()) {
        safepoint_run(&(struct safepoint_task){.arrive = only_catch_up}, &ignored);
    }
    later_finish();
    mailbox_collect(notes);
    if (notes->has_due_dump && !look_is_under_way()) {
        notes->has_due_dump = false;
        dump_after(jni, notes->due_dump, notes);
    } else {
        look_if_due(jni, notes);
    }
    notes_deliver(notes, NULL);
    slots_supply(jni);
    return !notes->has_due_dump && !look_is_under_way();
}

static bool may_end(void) {
    pthread_mutex_lock(&lock);
    has_ended = !waiting;
    pthread_cond_broadcast(&answered);
    pthread_mutex_unlock(&lock);
    return has_ended;
}

static void engine_main(JNIEnv *jni) {
    struct notes notes = {0};
    for (bool ends = false; !ends;) {
        mailbox_wait(clock_ns() + (heap.has_silent_collections && active ? WATCH_FOR_SILENT_NS : IDLE_NS));
        bool was_draining = draining;
        struct request *request = look_is_under_way() ? NULL : next_request();
        while (!follow_collections(jni, &notes) && request) {
            mailbox_wait(clock_ns() + IDLE_NS);
        }
        if (request) {
            serve(jni, request, &notes);
        }
        ends = was_draining && !notes.has_due_dump && !look_is_under_way() && may_end();
    }
}

bool engine_direct_fits(struct error *err) {
    struct error ignored;
    bool has_tables = vm_open(&ignored);
    int release = vm_release();
    if (release != 17 && release != 21 && release != 25) {
        return error_set(err, "the direct engine knows JDK 17, 21 and 25, and this is JDK %d", release);
    }
    /* Where the tables are missing, the JVM may well be one that the engine is meant for. Opening it says so. */
    bool can_tell = has_tables && vm_flag("UseG1GC");
    return !can_tell || heap_find_collector() || error_set(err, "the direct engine knows only G1, Parallel and Serial");
}

static bool open_pauses(struct error *err) {
    return pause_open(&knows_gen, err);
}

static void ask_beans_for_gen(JNIEnv *jni) {
    size_t beans = beans_open(jni);
    uint64_t before, count;
    do {
        before = pause_gen();
        count = 0;
        for (size_t i = 0; i < beans; i++) {
            count += beans_count(jni, i);
        }
    } while (pause_gen() != before);
    pause_add_to_gen(beans ? count - before : 0);
}

static bool prove(JNIEnv *jni, struct error *err) {
    static const jvmtiCapabilities capabilities = {.can_generate_garbage_collection_events = 1};
    static const jvmtiEventCallbacks callbacks = {.GarbageCollectionStart = pause_begin,
                                                  .GarbageCollectionFinish = pause_end};
    static const jvmtiEvent events[] = {JVMTI_EVENT_GARBAGE_COLLECTION_START, JVMTI_EVENT_GARBAGE_COLLECTION_FINISH, 0};
    if (!vm_open(err) || !(heap_find_collector() || error_set(err, "the JVM's flags are unreadable")) ||
        !safepoint_open(jni, err)) {
        return false;
    }
    jvmtiEnv *jvmti = host_environment(&capabilities, err);
    mailbox_open();
    is_proven = jvmti && host_listen(jvmti, &callbacks, events, err) && proof_run(jni, open_pauses, err);
    if (jvmti && !is_proven) {
        (*jvmti)->DisposeEnvironment(jvmti);
    }
    if (is_proven && !knows_gen) {
        ask_beans_for_gen(jni);
    }
    return is_proven;
}

static bool direct_open(JNIEnv *jni, struct error *err) {
    if (is_proven) {
        interval_restart();
    } else if (!prove(jni, err)) {
        return false;
    }
    if (!is_running) {
        workers_start();
        later_start();
        slots_supply(jni);
        is_running = host_start_thread(jni, "gcprof engine", engine_main, err);
    }
    return is_running;
}

static void wait_until_idle(JNIEnv *jni) {
    (void)jni;
    ask(&(struct request){0});
}

static void direct_set_active(JNIEnv *jni, bool on) {
    static const struct explicit_gc_hooks wait_for_dump = {.after = wait_until_idle};
    active = on;
    pause_set_active(on);
    eden_set_sampling(on && options_current()->summary);
    explicit_gc_set(jni, EXPLICIT_GC_ENGINE, on && options_current()->dump ? &wait_for_dump : NULL);
    mailbox_ring();
}

static bool direct_look(JNIEnv *jni, bool summary, struct dump *dump, struct error *err) {
    (void)jni;
    struct request request = {.summary = summary, .dump = dump};
    if (!ask(&request)) {
        *err = request.err;
        return false;
    }
    return true;
}

static bool await_end(int64_t deadline_ns) {
    struct timespec deadline = clock_timespec(deadline_ns);
    pthread_mutex_lock(&lock);
    while (!has_ended && pthread_cond_clockwait(&answered, &lock, CLOCK_MONOTONIC, &deadline) == 0) {
    }
    bool ended = has_ended;
    pthread_mutex_unlock(&lock);
    return ended;
}

static void direct_drain(JNIEnv *jni, int64_t deadline_ns) {
    (void)jni;
    draining = true;
    look_give_up(false);
    mailbox_ring();
    if (!await_end(deadline_ns)) {
        look_give_up(true);
        await_end(clock_ns() + NS_PER_S);
    }
}

const struct engine engine_direct = {
    .name = "direct",
    .open = direct_open,
    .close = wait_until_idle,
    .set_active = direct_set_active,
    .look = direct_look,
    .drain = direct_drain,
    .gen = pause_gen,
};
