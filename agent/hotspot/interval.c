#include "agent/hotspot/interval.h"

#include "agent/dump.h"
#include "agent/host.h"
#include "agent/hotspot/classes.h"
#include "agent/hotspot/eden.h"
#include "agent/hotspot/intake.h"
#include "agent/hotspot/later.h"
#include "agent/hotspot/look_cost.h"
#include "agent/hotspot/threads.h"
#include "agent/hotspot/workers.h"
#include "common/clock.h"

/* An object stays young for at most 15 collections, unless -XX:+NeverTenure keeps it there. */
#define YOUNG_AGES 17
/* To leave a walk for later, the pause has to list all classes. That pays from this many bytes on. */
#define LATER_FROM_BYTES (UINT64_C(1) << 20)
#define LATER_BYTES_PER_CLASS 1024
/* While a walk of one such part of eden goes on, an application can fill about 1% of it. */
#define LATER_EDEN_PARTS 10

static atomic_bool restart;
static struct reach *_Atomic offered;

static struct note *pending; /* The next table, as far as it is known. */
static uint32_t birth, young_ages;
static uint64_t last_objects;
static bool is_stale;
static vm_addr unloaded[2]; /* The JVM's counters, or 0. */
static int64_t own_ns, clock_started_ns;

/* The count after a collection, from its plan to its table. */
static struct {
    struct walk walk;
    enum intake_mode mode;
    uint32_t birth;
    size_t threads;
} count;

void interval_start_clock(void) {
    clock_started_ns = clock_ns();
}

void interval_stop_clock(void) {
    int64_t now = clock_ns();
    own_ns += now - clock_started_ns;
    clock_started_ns = now;
}

static bool open_note(void) {
    if (!pending) {
        pending = calloc(1, sizeof *pending);
    }
    if (pending && !pending->update) {
        pending->update = update_create();
    }
    return pending && pending->update;
}

bool interval_open(uint64_t gen, bool after_gap) {
    young_ages = vm_flag_is_on("NeverTenure") ? UINT32_MAX : YOUNG_AGES;
    unloaded[0] = vm_counter("java.cls.unloadedClasses");
    unloaded[1] = vm_counter("java.cls.sharedUnloadedClasses");
    birth = (uint32_t)gen;
    is_stale = after_gap;
    if (!ledger_open() || !open_note()) {
        return false;
    }
    pending->update->first = true;
    return true;
}

void interval_lose_track(void) {
    is_stale = true;
    own_ns = 0;
}

static bool abandon(const struct error *err) {
    pending->complaint = *err;
    is_stale = true;
    return false;
}

bool interval_read_heap(void) {
    struct error err;
    if (!open_note() || !classes_begin()) {
        is_stale = true;
        return false;
    }
    return heap_read() || error_set(&err, "the heap's spaces make no sense") || abandon(&err);
}

static void sweep_classes(void) {
    bool any_gone = false;
    pending->update->incomplete |= !classes_sweep(pending->update, &any_gone);
    if (any_gone) {
        ledger_drop_unloaded(pending->update);
    }
}

/* G1 posts an empty pair of events each time metaspace has to grow during marking, which can be hundreds of times in a
 * row. Without performance counters those cannot be told from a Remark. */
static bool may_have_unloaded(void) {
    static uint64_t last_count;
    uint64_t before = last_count;
    if (unloaded[0] && unloaded[1]) {
        last_count = vm_word(unloaded[0]) + vm_word(unloaded[1]);
        return last_count != before;
    }
    return true;
}

void interval_note_cleanup(void) {
    tracers_reap(0, pending->update);
    ledger_drop_freed(pending->update);
    if (may_have_unloaded()) {
        sweep_classes();
    }
}

static void count_survivors(void) {
    struct update *update = pending->update;
    struct error err;
    if (intake_walk(&count.walk, count.threads, &err) || abandon(&err)) {
        ledger_enter(&count.walk, UINT32_MAX, update);
        intake_adopt(&count.walk, &(struct intake){count.mode, count.birth, eden_was_counted() ? eden_count : NULL},
                     update);
    } else {
        walk_finish(&count.walk);
    }
    eden_report(&count.walk, update);
    walk_finish(&count.walk);
    ledger_report(update);
    update->incomplete |= !classes_define(update);
}

static void post(void) {
    struct update *update = pending->update;
    if (update->incomplete) {
        restart = true;
        return;
    }
    classes_release();
    update->silent = is_stale || !ledger_has_baseline();
    update->live_is = update->event.kind == KIND_FULL && !update->silent ? QUALITY_EXACT : QUALITY_KEPT;
    if (update->live_is == QUALITY_EXACT) {
        update->orphans = (struct census_orphans){.gen = update->event.gen};
    }
    last_objects = pending->objects =
        update->silent ? pending->heap_used / 32 : ledger_all_objects() + ledger_array_work();
    pending->dump_is_due = dump_is_due(update->event.gen);
    mailbox_post(pending);
    pending = NULL;
}

static void count_and_post(void) {
    count_survivors();
    post();
}

static void stamp_own_time(void) {
    interval_stop_clock();
    pending->update->event.gcprof_ms = (double)own_ns / NS_PER_MS;
    own_ns = 0;
}

/* What a collection has moved stays put until the next one, and every pause starts by finishing this work. So it can go
 * on beside the application, unless a collection can come unannounced. It must not read the JVM's lists by then. */
static bool count_later(void) {
    uint64_t worthwhile = LATER_FROM_BYTES + (uint64_t)classes_slot_limit() * LATER_BYTES_PER_CLASS;
    uint64_t bytes = walk_bytes(&count.walk);
    /* A trace has to wait for the count, and must not fall far behind its collection. */
    bool delays_trace =
        count.mode != INTAKE_FULL && bytes > eden_last_bytes() / LATER_EDEN_PARTS && look_is_likely(pending);
    if (heap.has_silent_collections || bytes < worthwhile || delays_trace || !classes_refresh()) {
        return false;
    }
    count.threads = (workers_count() + 1) / 2;
    stamp_own_time();
    return later_submit(count_and_post);
}

static enum census_kind plan_count(bool full) {
    struct update *update = pending->update;
    uint32_t young_since = birth > young_ages ? birth - young_ages : 0;
    if (full) {
        tracers_reap(0, update);
        sweep_classes();
        ledger_plan_full(&count.walk, update);
        tracers_cut(&count.walk, 0);
        count.mode = INTAKE_FULL;
        return KIND_FULL;
    }
    struct young_outcome outcome = ledger_plan_young(&count.walk, update);
    tracers_reap(outcome.lost_ages ? 0 : young_since, update);
    tracers_cut(&count.walk, young_since);
    count.mode = outcome.lost_ages ? INTAKE_MIXED : INTAKE_CLEAN;
    return outcome.freed_old ? KIND_MIXED : KIND_YOUNG;
}

void interval_close(uint64_t gen, bool full, int64_t pause_ns) {
    struct census_event *event = &pending->update->event;
    event->gen = gen;
    event->kind = plan_count(full);
    event->time_s = host_time_s();
    event->pause_ms = pause_ns < 0 ? -1 : (double)pause_ns / NS_PER_MS;
    event->heap_after = (int64_t)(pending->heap_used = heap_used());
    pending->threads = threads_count();
    pending->objects = last_objects;
    eden_settle();
    count.birth = birth;
    birth = (uint32_t)gen;
    if (!count_later()) {
        count.threads = workers_count();
        count_survivors();
        stamp_own_time();
        post();
    }
}

static void start_afresh(void) {
    struct update *scrap = pending->update;
    pending->update = update_create();
    if (pending->update) {
        tracers_clear();
        classes_forget();
        ledger_forget(scrap);
        pending->update->first = true;
    }
    is_stale = true;
    restart = !pending->update;
    update_destroy(scrap);
}

static void bridge_gap(uint64_t gen) {
    struct update *update = pending->update;
    tracers_reap(0, update);
    ledger_forget(update);
    sweep_classes();
    eden_forget();
    intake_note_gap();
    update->after_gap = true;
    update->allocations_are = QUALITY_AT_LEAST;
    is_stale = false;
    birth = (uint32_t)gen;
}

static void apply_corrections(void) {
    struct reach *reach = atomic_exchange(&offered, NULL);
    if (reach && reach->era == ledger_era()) {
        ledger_correct(&reach->corrections, reach->class_clock, pending->update);
    }
    if (reach) {
        tracers_retire(&reach->dead_tracers, pending->update);
    }
    reach_destroy(reach);
}

static bool catch_up(uint64_t gen, bool silent) {
    if (!interval_read_heap()) {
        return false;
    }
    if (silent && !is_stale && !restart) {
        eden_forget();
        heap.collector->trim(heap.stretches, AFTER_SILENT_FULL);
        interval_close(gen, true, -1);
        if (!interval_read_heap()) {
            return false;
        }
    }
    if (restart) {
        start_afresh();
    }
    if (!pending->update) {
        return false;
    }
    if (is_stale) {
        bridge_gap(gen);
    }
    apply_corrections();
    return true;
}

bool interval_catch_up(uint64_t gen, bool silent, struct error *err) {
    if (catch_up(gen, silent)) {
        return true;
    }
    return err && (pending && pending->complaint.text[0] ? error_set(err, "%s", pending->complaint.text)
                                                         : error_no_memory(err));
}

/* Large objects are born outside eden, and so are those of the CDS archive. */
bool interval_count_newborn(void) {
    struct walk walk = {0};
    struct error err;
    ledger_plan_newborn(&walk);
    bool counted = intake_walk(&walk, workers_count(), &err) || abandon(&err);
    if (counted && walk.counts.count) {
        ledger_enter(&walk, birth, pending->update);
        allocations_add(&walk, pending->update);
        intake_adopt(&walk, &(struct intake){INTAKE_CLEAN, birth, NULL}, pending->update);
    }
    walk_finish(&walk);
    return counted;
}

void interval_observe_eden(void) {
    pending->update->event.heap_before = (int64_t)heap_used();
    eden_observe(&pending->complaint);
}

const struct update *interval_pending(void) {
    return pending->update;
}

bool interval_take_fresh_start(void) {
    bool first = pending->update->first;
    pending->update->first = false;
    return first;
}

void interval_restart(void) {
    restart = true;
}

void interval_offer(struct reach *reach) {
    reach_destroy(atomic_exchange(&offered, reach));
}
