#include "agent/hotspot/look.h"

#include "agent/dump.h"
#include "agent/governor.h"
#include "agent/host.h"
#include "agent/hotspot/ages.h"
#include "agent/hotspot/classes.h"
#include "agent/hotspot/eden.h"
#include "agent/hotspot/graph_source.h"
#include "agent/hotspot/interval.h"
#include "agent/hotspot/pause.h"
#include "agent/hotspot/snapshot.h"
#include "agent/hotspot/threads.h"
#include "agent/hotspot/workers.h"
#include "agent/output.h"
#include "agent/reporter.h"
#include "common/clock.h"

#include <unistd.h>

/* A trace that takes less than this is not worth a fork. */
#define BRIEF_NS (10 * NS_PER_MS)
/* After a fork the application pays for page faults, about as much again as the fork took. */
#define FORK_COST_FACTOR 2

enum place {
    IN_PAUSE,
    IN_CHILD,
    IN_CHILD_OR_PAUSE,
};

struct look {
    struct safepoint_task task;
    struct look_order order;
    struct notes *notes;
    enum place place;
    bool has_child, failed;
    struct snapshot snapshot;
    struct stacks stacks;
    uint64_t gen, threads;
    int64_t start_ns, stall_ns;
    struct reach *reach;
    struct error err;
};

/* By threads, by reachable objects, and by bytes in use. */
static struct forecast roots_cost = {1e6, 20e3}, trace_cost = {1e6, 15}, fork_cost = {2e6, 0.008};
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

static enum safepoint_plan arrive(struct safepoint_task *task) {
    struct look *look = (struct look *)task;
    struct error err;
    bool ready = pause_catch_up(&err) && (classes_refresh() || error_no_memory(&err));
    /* A collection that got in first is not this look's doing. */
    look->start_ns = look->start_ns > pause_last_end_ns() ? look->start_ns : pause_last_end_ns();
    mailbox_collect(look->notes);
    look->gen = pause_gen();
    look->threads = threads_count();
    if (!ready) {
        return fail(look, &err);
    }
    if (look->place == IN_CHILD_OR_PAUSE) {
        bool is_brief = !look->order.dump && forecast_ns(&trace_cost, (double)heap_used() / 32) <= BRIEF_NS;
        look->place = is_brief || !snapshot_is_possible(heap_used(), false) ? IN_PAUSE : look->place;
    }
    return look->place == IN_PAUSE ? PLAN_RUN : PLAN_FORK;
}

static enum safepoint_plan split(struct safepoint_task *task) {
    struct look *look = (struct look *)task;
    int descriptors[DUMP_MAX_DESCRIPTORS];
    size_t count = look->order.dump ? dump_descriptors(look->order.dump, descriptors) : 0;
    look->has_child = snapshot_fork(&look->snapshot, descriptors, count);
    look->snapshot.cancelled = look->place == IN_CHILD ? &traces_given_up : &all_given_up;
    if (look->has_child) {
        return look->snapshot.pid ? PLAN_LEAVE : PLAN_RUN;
    }
    struct error err;
    error_errno(&err, "cannot fork");
    return look->place == IN_CHILD ? fail(look, &err) : PLAN_RUN;
}

static bool write_dump(struct look *look, const struct trace *trace, struct error *err) {
    struct ages ages;
    bool has_ages = ages_init(&ages, look->gen);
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
    int64_t start = clock_ns();
    /* Nobody waits for a child that was not asked for, so it leaves the other processors to the application. */
    if (look->has_child && look->place == IN_CHILD_OR_PAUSE) {
        workers_start();
    }
    struct trace trace;
    if (trace_init(&trace, roots, workers_count(), &look->err)) {
        look->reach =
            reach_create(&trace, look->gen, look->order.is_request, interval_pending(), workers_count(), &look->err);
    }
    if (look->reach) {
        look->reach->work_ns = clock_ns() - start;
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

static void learn(const struct look *look) {
    int64_t roots_ns = look->stall_ns;
    if (look->has_child) {
        forecast_learn(&fork_cost, (double)look->snapshot.heap_used, look->snapshot.fork_ns);
        roots_ns -= look->snapshot.fork_ns;
    } else {
        roots_ns -= look->reach->work_ns;
    }
    forecast_learn(&trace_cost, (double)look->reach->objects, look->reach->work_ns);
    if (look->has_child || !look->order.dump) {
        forecast_learn(&roots_cost, (double)look->threads, roots_ns);
    }
}

static void submit_table(struct look *look) {
    struct update *table = look->reach->table, *last = look->notes->last ? look->notes->last->update : NULL;
    double stall_ms = (double)look->stall_ns / NS_PER_MS;
    if (look->order.is_request) {
        table->event.gen = look->gen;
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
    int64_t cost_ns = look->stall_ns;
    if (look->has_child) {
        cost_ns += snapshot_end(&look->snapshot) + (FORK_COST_FACTOR - 1) * look->snapshot.fork_ns;
    }
    governor_spend(look->order.is_request || look->order.dump ? 0 : cost_ns, true);
    stacks_finish(&look->stacks);
    free(look);
    under_way = false;
    mailbox_ring();
    return NULL;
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
    look->start_ns = clock_ns();
    if (!safepoint_run(&look->task, &err)) {
        fail(look, &err);
    }
    look->stall_ns = clock_ns() - look->start_ns;
    notes_deliver(notes, order->is_request ? NULL : notes->last);
    if (look->has_child && await_step(look) && !(look->reach = reach_receive(snapshot_read, &look->snapshot))) {
        fail(look, &look->snapshot.failure);
    }
    if (look->reach) {
        learn(look);
        submit_table(look);
        interval_offer(look->reach);
    }
    notes_deliver(notes, NULL);
    if (!(look->has_child && order->dump && host_start_native_thread("gcprof dump", finish, look, &err))) {
        finish(look);
    }
}

void look_run(JNIEnv *jni, const struct look_order *order, struct notes *notes) {
    start(jni, order, IN_CHILD_OR_PAUSE, notes);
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
    const struct options *options = options_current();
    if (!note || note->update->live_is == QUALITY_EXACT || under_way || !options->summary ||
        (traces_given_up && !note->update->silent)) {
        return;
    }
    int64_t roots_ns = forecast_ns(&roots_cost, (double)note->threads);
    int64_t trace_ns = forecast_ns(&trace_cost, (double)note->objects);
    int64_t fork_ns = forecast_ns(&fork_cost, (double)note->heap_used);
    /* Traces leave credit for the walks of eden, since one walk that is missed makes Total an estimate for good. */
    int64_t saved_ns = eden_was_always_counted() ? governor_reserve_ns() : 0;
    /* A silent update has no counts to show until a trace has been made, whatever that costs. */
    bool needed = note->update->silent, unasked = options->reach == REACH_AUTO && !needed;
    bool in_pause = needed || governor_wants_reach(roots_ns + trace_ns, roots_ns + trace_ns + saved_ns);
    bool in_child =
        needed ? options->reach != REACH_OFF
               : governor_wants_reach(roots_ns + fork_ns, roots_ns + FORK_COST_FACTOR * fork_ns + trace_ns + saved_ns);
    const struct look_order order = {.done = say_failure_once};
    bool is_brief = trace_ns <= BRIEF_NS;
    if (!is_brief && (in_child || in_pause) && options->reach != REACH_OFF &&
        snapshot_is_possible(note->heap_used, unasked)) {
        if (in_child) {
            start(jni, &order, unasked ? IN_CHILD : IN_CHILD_OR_PAUSE, notes);
        }
    } else if (in_pause) {
        start(jni, &order, IN_PAUSE, notes);
    }
}
