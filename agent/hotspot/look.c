#include "agent/hotspot/look.h"

#include "agent/dump.h"
#include "agent/governor.h"
#include "agent/host.h"
#include "agent/hotspot/ages.h"
#include "agent/hotspot/classes.h"
#include "agent/hotspot/eden.h"
#include "agent/hotspot/graph_source.h"
#include "agent/hotspot/interval.h"
#include "agent/hotspot/look_cost.h"
#include "agent/hotspot/pause.h"
#include "agent/hotspot/snapshot.h"
#include "agent/hotspot/threads.h"
#include "agent/hotspot/workers.h"
#include "agent/jvmti/followed.h"
#include "agent/output.h"
#include "agent/reporter.h"
#include "common/clock.h"

#include <pthread.h>
#include <unistd.h>

#define FIRST_TOLERANCE 0.02
#define MAX_MISSES 32

struct look {
    struct safepoint_task task;
    struct look_order order;
    struct notes *notes;
    enum place place; /* PLACE_NOWHERE until the safepoint decides. */
    bool was_made, starts_afresh, has_child, failed;
    struct snapshot snapshot;
    struct stacks stacks;
    struct reach_order counting;
    struct look_cost cost;
    int64_t start_ns, stall_ns, busy_ns; /* The last is the processor time of the stall. */
    int64_t workers_ns;                  /* What other threads added to that. */
    clockid_t vm_clock;
    struct reach *reach;
    struct error err;
};

static atomic_bool under_way, traces_given_up, all_given_up;

bool look_is_under_way(void) {
    return under_way;
}

void look_give_up(bool all) {
    traces_given_up = true;
    all_given_up = all;
}

static enum safepoint_plan fail(struct look *look, const struct error *err) {
    look->err = *err;
    look->failed = true;
    return PLAN_LEAVE;
}

/* A trace comes after its collection's pause, and misses what the application has dropped since. So it is put off to
 * the next collection if the application is well on its way to that. Each miss lowers the standard, up to a point. */
static bool is_too_late(const struct look *look) {
    static unsigned misses;
    const struct note *last = look->notes->last;
    if (look->order.is_request || look->order.dump || !last || last->update->silent) {
        return false;
    }
    double tolerance = FIRST_TOLERANCE * (1 << (misses < 3 ? misses : 3));
    bool is_late = last->update->live_is == QUALITY_EXACT || (misses < MAX_MISSES && eden_progress() > tolerance);
    misses = is_late ? misses + 1 : 0;
    return is_late;
}

static enum safepoint_plan arrive(struct safepoint_task *task) {
    struct look *look = (struct look *)task;
    struct error err;
    pthread_getcpuclockid(pthread_self(), &look->vm_clock);
    look->busy_ns -= clock_thread_ns();
    bool ready = pause_catch_up(&err) && (classes_refresh() || error_no_memory(&err));
    /* A collection that got in first is not this look's doing. */
    look->start_ns = look->start_ns > pause_last_end_ns() ? look->start_ns : pause_last_end_ns();
    mailbox_collect(look->notes);
    if (!ready) {
        return fail(look, &err);
    }
    if (is_too_late(look)) {
        return PLAN_LEAVE;
    }
    look->was_made = true;
    look->starts_afresh = interval_take_fresh_start();
    look->counting.gen = pause_gen();
    look->counting.pending = interval_pending();
    look->cost =
        (struct look_cost){.threads = threads_count(), .objects = ledger_array_work(), .heap_used = heap_used()};
    if (look->place == PLACE_NOWHERE) {
        look->place = look_place_on_request(look->cost.heap_used, look->order.dump);
    }
    return look->place == PLACE_PAUSE ? PLAN_RUN : PLAN_FORK;
}

static enum safepoint_plan split(struct safepoint_task *task) {
    struct look *look = (struct look *)task;
    int descriptors[DUMP_MAX_DESCRIPTORS];
    size_t count = look->order.dump ? dump_descriptors(look->order.dump, descriptors) : 0;
    look->has_child = snapshot_fork(&look->snapshot, descriptors, count);
    look->snapshot.cancelled = look->place == PLACE_CHILD ? &traces_given_up : &all_given_up;
    if (look->has_child) {
        return look->snapshot.pid ? PLAN_LEAVE : PLAN_RUN;
    }
    struct error err;
    error_errno(&err, "cannot fork");
    return look->place == PLACE_CHILD ? fail(look, &err) : PLAN_RUN;
}

static bool write_dump(struct look *look, const struct trace *trace, struct error *err) {
    struct ages ages;
    bool has_ages = ages_init(&ages, look->counting.gen);
    bool written = graph_source_write(trace, has_ages ? &ages : NULL, &look->stacks, look->order.dump,
                                      look->reach->table->orphans, err);
    ages_finish(&ages);
    return written;
}

/* A child tells its parent how each of its two steps went. */
static bool step_ends(struct look *look, bool done) {
    look->failed = !done;
    return !look->has_child || (snapshot_write(&look->snapshot, &look->failed, sizeof look->failed) &&
                                snapshot_write(&look->snapshot, &look->err, sizeof look->err));
}

static bool await_step(struct look *look) {
    if (!snapshot_read(&look->snapshot, &look->failed, sizeof look->failed) ||
        !snapshot_read(&look->snapshot, &look->err, sizeof look->err)) {
        fail(look, &look->snapshot.failure);
    }
    return !look->failed;
}

static void run(struct safepoint_task *task, const root_list *roots) {
    struct look *look = (struct look *)task;
    int64_t start = workers_clock_ns(), own_start = clock_thread_ns();
    /* Nobody waits for a child that was not asked for, so it leaves the other processors to the application. */
    if (look->has_child && look->place == PLACE_CHILD_OR_PAUSE) {
        workers_start();
    }
    struct trace trace;
    look->counting.threads = workers_count();
    if (trace_init(&trace, roots, workers_count(), &look->err)) {
        look->reach = reach_create(&trace, &look->counting, &look->err);
    }
    if (look->reach) {
        look->reach->work_ns = workers_clock_ns() - start;
        look->workers_ns = look->reach->work_ns - (clock_thread_ns() - own_start);
    }
    if (step_ends(look, look->reach) && look->reach &&
        (!look->has_child || reach_send(look->reach, snapshot_write, &look->snapshot)) && look->order.dump) {
        step_ends(look, write_dump(look, &trace, &look->err));
    }
    if (look->has_child) {
        _exit(EXIT_SUCCESS);
    }
    trace_finish(&trace);
}

static void learn(struct look *look) {
    struct look_cost *cost = &look->cost;
    cost->objects += look->reach->objects;
    cost->trace_ns = look->reach->work_ns;
    cost->fork_ns = look->has_child ? look->snapshot.fork_ns : -1;
    cost->roots_ns = look->has_child    ? look->busy_ns - cost->fork_ns
                     : look->order.dump ? -1
                                        : look->busy_ns + look->workers_ns - cost->trace_ns;
    look_cost_learn(cost);
}

static void submit_table(struct look *look) {
    struct update *table = look->reach->table, *last = look->notes->last ? look->notes->last->update : NULL;
    double stall_ms = (double)look->stall_ns / NS_PER_MS;
    if (look->order.is_request) {
        table->event.gen = look->counting.gen;
        table->event.kind = KIND_REQUEST;
        table->event.gcprof_ms = stall_ms;
        table->silent = !look->order.summary;
    } else if (last && last->live_is != QUALITY_EXACT) {
        table->event = last->event;
        table->event.gcprof_ms += stall_ms;
        last->silent = true;
    } else {
        table->silent = true;
    }
    notes_deliver(look->notes, NULL);
    reporter_submit(table);
    look->reach->table = NULL;
}

/* The price of a request is the caller's choice, and so is that of a dump. */
static void *finish(void *context) {
    struct look *look = context;
    if (look->has_child && look->order.dump && !look->failed) {
        await_step(look);
    }
    if (look->order.done) {
        look->order.done(&look->order, look->failed ? &look->err : NULL);
    }
    int64_t cost_ns = look->busy_ns + look->workers_ns;
    if (look->has_child) {
        cost_ns += snapshot_end(&look->snapshot) + look_cost_of_fork(look->snapshot.fork_ns) - look->snapshot.fork_ns;
    }
    governor_spend(look->order.is_request || look->order.dump ? 0 : cost_ns, look->was_made);
    stacks_finish(&look->stacks);
    free(look);
    under_way = false;
    mailbox_ring();
    return NULL;
}

static void announce_fresh_start(void) {
    struct update *update = update_create();
    if (update) {
        update->first = update->silent = true;
        reporter_submit(update);
    } else {
        interval_restart();
    }
}

static void stop_the_world(JNIEnv *jni, struct look *look) {
    struct error err;
    look->counting.is_request = look->order.is_request;
    look->counting.samples = followed_hold(jni, &look->counting.sample_count);
    /* The JVM allocates scalar-replaced objects on this thread, while it keeps the others suspended. */
    sampler_mute_thread(true);
    look->start_ns = clock_ns();
    int64_t own_ns = clock_thread_ns();
    if (!safepoint_run(&look->task, &err)) {
        fail(look, &err);
    }
    look->stall_ns = clock_ns() - look->start_ns;
    look->busy_ns += clock_thread_ns() - own_ns + (look->vm_clock ? clock_read_ns(look->vm_clock) : 0);
    look->busy_ns = look->busy_ns < look->stall_ns ? look->busy_ns : look->stall_ns;
    sampler_mute_thread(false);
    followed_release();
}

static void start(JNIEnv *jni, const struct look_order *order, enum place place, struct notes *notes) {
    struct error err;
    struct look *look = calloc(1, sizeof *look);
    if (!look) {
        error_no_memory(&err);
        if (order->done) {
            order->done(order, &err);
        }
        return;
    }
    *look = (struct look){.task = {arrive, split, run}, .order = *order, .notes = notes, .place = place};
    under_way = true;
    if (order->dump) {
        stacks_init(&look->stacks, jni);
    }
    stop_the_world(jni, look);
    notes_deliver(notes, order->is_request ? NULL : notes->last);
    if (look->starts_afresh) {
        announce_fresh_start();
    }
    if (look->has_child && await_step(look) && !(look->reach = reach_receive(snapshot_read, &look->snapshot))) {
        fail(look, &look->snapshot.failure);
    }
    if (look->reach) {
        learn(look);
        followed_retire(jni, look->reach->dead_samples.items, look->reach->dead_samples.count);
        submit_table(look);
        interval_offer(look->reach);
    }
    if (notes->last) {
        notes->last->update->event.gcprof_ms += (double)look->stall_ns / NS_PER_MS;
    }
    notes_deliver(notes, NULL);
    if (!(look->has_child && order->dump && host_start_native_thread("gcprof dump", finish, look, &err))) {
        finish(look);
    }
}

void look_run(JNIEnv *jni, const struct look_order *order, struct notes *notes) {
    start(jni, order, PLACE_NOWHERE, notes);
}

static void say_failure_once(const struct look_order *order, const struct error *failure) {
    static bool said;
    (void)order;
    if (failure && !said && !traces_given_up) {
        output_say("abandoned a trace of the heap: %s", failure->text);
        said = true;
    }
}

void look_if_due(JNIEnv *jni, struct notes *notes) {
    const struct note *note = notes->last;
    if (!note || note->update->live_is == QUALITY_EXACT || under_way || !options_current()->summary ||
        (traces_given_up && !note->update->silent)) {
        return;
    }
    enum place place = look_place_if_due(note);
    if (place != PLACE_NOWHERE) {
        start(jni, &(struct look_order){.done = say_failure_once}, place, notes);
    }
}
