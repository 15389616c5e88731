/* A pair of events is not a collection. A pair may be empty, hold two collections, or nest in another; G1's Remark and
 * Cleanup post one too; and some collections post none. So the JVM's counters say what has happened, and nothing that
 * is seen at the start of a pair is booked unless they have moved by its end. */
#include "agent/hotspot/pause.h"

#include "agent/dump.h"
#include "agent/host.h"
#include "agent/hotspot/classes.h"
#include "agent/hotspot/eden.h"
#include "agent/hotspot/intake.h"
#include "agent/hotspot/mailbox.h"
#include "agent/hotspot/spaces.h"
#include "agent/hotspot/threads.h"
#include "common/clock.h"

/* An object stays young for at most 15 collections, unless -XX:+NeverTenure keeps it there. */
#define YOUNG_AGES 17

static atomic_bool is_open, active, restart;
static _Atomic uint64_t gen;
static _Atomic uint32_t depth, seen_all;
static struct reach *_Atomic offered;

static uint32_t seen_full, no_cause, young_ages;
static uint32_t collecting; /* A bit for each open pair, the innermost lowest: whether it may hold a collection. */
static bool engaged;        /* Whether the open pairs are being followed. */
static bool is_stale;       /* The heap has changed unobserved. */
static bool has_observed;   /* Eden was observed for the collection under way. */
static bool young_failed; /* A young collection ran out of room, and the full one that follows will finish its work. */

/* The next table, as far as it is known. */
static struct note *pending;
static uint64_t birth;
static int64_t own_ns, collection_start_ns;

static struct gc_counts advance(bool counts_as_collection) {
    struct gc_counts now = heap.collector->counts(), passed = {now.all - seen_all, now.full - seen_full};
    gen += counts_as_collection ? passed.all : 0;
    seen_all = now.all;
    seen_full = now.full;
    return counts_as_collection ? passed : (struct gc_counts){0};
}

static bool abandon(const struct error *err) {
    pending->complaint = *err;
    is_stale = true;
    return false;
}

static bool read_heap(void) {
    struct error err;
    return heap_read() || error_set(&err, "the heap's spaces make no sense") || abandon(&err);
}

static void sweep_classes(void) {
    bool any_gone = false;
    pending->update->incomplete |= !classes_sweep(pending->update, &any_gone);
    if (any_gone) {
        ledger_drop_unloaded(pending->update);
    }
}

static uint32_t young_since(void) {
    return gen > young_ages ? (uint32_t)gen - young_ages : 0;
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

static void post(enum census_kind kind) {
    struct update *update = pending->update;
    ledger_report(update);
    if (update->incomplete || !classes_define(update)) {
        restart = true;
        return;
    }
    classes_release();
    update->event.gen = gen;
    update->event.kind = kind;
    update->event.time_s = host_time_s();
    update->event.heap_after = (int64_t)(pending->heap_used = heap_used());
    update->event.gcprof_ms = (double)(own_ns + clock_ns()) / NS_PER_MS;
    update->silent = is_stale || !ledger_has_baseline();
    update->live_is = kind == KIND_FULL && !update->silent ? QUALITY_EXACT : QUALITY_KEPT;
    if (update->live_is == QUALITY_EXACT) {
        update->orphans = (struct census_orphans){.gen = gen};
    }
    pending->objects = update->silent ? pending->heap_used / 32 : (uint64_t)ledger_occupants().objects;
    pending->threads = threads_count();
    pending->dump_is_due = dump_is_due(gen);
    mailbox_post(pending);
    pending = NULL;
    own_ns = -clock_ns();
}

/* Counts what the collection has left, and posts its table. */
static void account_for(bool full) {
    struct update *update = pending->update;
    struct walk walk = {0};
    struct young_outcome outcome = {0};
    struct error err;
    if (full) {
        tracers_reap(0, update);
        sweep_classes();
        ledger_plan_full(&walk, update);
    } else {
        outcome = ledger_plan_young(&walk, update);
        tracers_reap(outcome.lost_ages ? 0 : young_since(), update);
    }
    tracers_cut(&walk, full ? 0 : young_since());
    if (intake_walk(&walk, ledger_last_population, &err) || abandon(&err)) {
        ledger_enter(&walk, UINT32_MAX, update);
        struct intake intake = {full                ? INTAKE_FULL
                                : outcome.lost_ages ? INTAKE_MIXED
                                                    : INTAKE_CLEAN,
                                (uint32_t)birth, ledger_population, eden_was_counted() ? eden_count : NULL};
        if (full && update->after_gap) {
            walk.firsts.count = 0; /* No tracer explains the objects from before the gap, so all would pass for new. */
        }
        intake_adopt(&walk, &intake, update);
    } else {
        walk_finish(&walk);
    }
    eden_report(&walk, update);
    walk_finish(&walk);
    has_observed = young_failed = false;
    birth = gen;
    post(full ? KIND_FULL : outcome.freed_old ? KIND_MIXED : KIND_YOUNG);
}

static void start_afresh(void) {
    struct update *scrap = pending->update;
    pending->update = update_create();
    if (pending->update) {
        tracers_clear();
        intake_forget();
        classes_forget();
        ledger_forget(scrap);
        pending->update->first = is_stale = true;
    }
    restart = !pending->update;
    update_destroy(scrap);
}

static void bridge_gap(void) {
    struct update *update = pending->update;
    tracers_reap(0, update);
    ledger_forget(update);
    sweep_classes();
    eden_forget();
    update->after_gap = true;
    update->allocations_are = QUALITY_AT_LEAST;
    is_stale = has_observed = young_failed = false;
    birth = gen;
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

static bool catch_up(void) {
    struct gc_counts silent = heap.has_silent_collections ? advance(true) : (struct gc_counts){0};
    is_stale |= silent.all && !active;
    if (!open_note() || !classes_begin() || !read_heap()) {
        is_stale = true;
        return false;
    }
    if (atomic_exchange(&restart, false)) {
        start_afresh();
    }
    if (!is_stale && silent.all) {
        pending->update->after_gap |= silent.all > 1;
        eden_forget();
        spaces_trim_to_full(heap.stretches);
        account_for(true);
    }
    if (restart || !open_note() || (silent.all && !read_heap())) {
        is_stale = true;
        return false;
    }
    if (is_stale) {
        bridge_gap();
    }
    apply_corrections();
    return true;
}

/* Large objects are born outside eden, and so are those of the CDS archive. */
static bool count_newborn(void) {
    struct walk walk = {0};
    struct error err;
    ledger_plan_newborn(&walk);
    bool counted = !walk.ranges.count || intake_walk(&walk, ledger_last_population, &err) || abandon(&err);
    if (counted && walk.counts.count) {
        ledger_enter(&walk, (uint32_t)gen, pending->update);
        allocations_add(&walk, pending->update);
        intake_adopt(&walk, &(struct intake){INTAKE_CLEAN, (uint32_t)gen, ledger_population, NULL}, pending->update);
    }
    walk_finish(&walk);
    return counted;
}

static bool prepare(bool collects) {
    if (young_failed && collects) {
        return true;
    }
    if (!catch_up() || !count_newborn()) {
        return false;
    }
    if (collects && !(has_observed && depth > 1)) {
        pending->update->event.heap_before = (int64_t)heap_used();
        eden_observe(&pending->complaint);
        has_observed = true;
    }
    return true;
}

void JNICALL pause_begin(jvmtiEnv *jvmti) {
    (void)jvmti;
    if (!is_open) {
        return;
    }
    own_ns -= clock_ns();
    bool collects = !heap.collector->has_other_pauses || heap_cause() != no_cause;
    collecting = collecting << 1 | collects;
    if (depth++ == 0) {
        engaged = active;
        has_observed = false;
    }
    engaged = engaged && prepare(collects);
    if (!engaged) {
        is_stale = true;
        young_failed = false;
        advance(!heap.collector->has_other_pauses);
    }
    int64_t now = clock_ns();
    own_ns = engaged ? own_ns + now : 0;
    collection_start_ns = young_failed ? collection_start_ns : now;
}

static bool eden_is_empty(void) {
    return heap.region_shift || heap.stretches[SPACE_EDEN].top == heap.stretches[SPACE_EDEN].bottom;
}

static void conclude(struct gc_counts passed, bool collects, int64_t now) {
    if (!open_note() || !classes_begin() || !read_heap()) {
        is_stale = true;
    } else if (passed.all) {
        if (heap.collector->trim) {
            heap.collector->trim(heap.stretches, passed.full);
        }
        /* Eden then still holds forwarding words, and cannot be walked. */
        young_failed = !passed.full && !eden_is_empty();
        pending->update->event.pause_ms = (double)(now - collection_start_ns) / NS_PER_MS;
        if (!young_failed) {
            account_for(passed.full);
        }
    } else if (!collects) {
        tracers_reap(0, pending->update);
        ledger_drop_freed(pending->update);
        sweep_classes();
    }
}

void JNICALL pause_end(jvmtiEnv *jvmti) {
    (void)jvmti;
    if (!is_open || !depth) {
        return;
    }
    int64_t now = clock_ns();
    bool collects = collecting & 1;
    struct gc_counts passed = advance(collects);
    if (engaged && (passed.all || !collects)) {
        own_ns -= now;
        conclude(passed, collects, now);
        own_ns += clock_ns();
    }
    collecting >>= 1;
    depth--;
}

bool pause_open(bool *knows_gen, struct error *err) {
    if (!ledger_open()) {
        return error_no_memory(err);
    }
    no_cause = heap_cause();
    young_ages = vm_flag_is_on("NeverTenure") ? UINT32_MAX : YOUNG_AGES;
    is_stale = advance(true).all > 0;
    *knows_gen = !is_stale || !heap.collector->has_other_pauses;
    if (!*knows_gen) {
        vm_addr young = vm_counter("sun.gc.collector.0.invocations");
        *knows_gen = young != 0;
        gen = young ? vm_word(young) + seen_full : 0;
    }
    birth = gen;
    if (!open_note()) {
        return error_no_memory(err);
    }
    pending->update->first = true;
    is_open = true;
    return true;
}

bool pause_catch_up(struct error *err) {
    own_ns -= clock_ns();
    is_stale |= young_failed;
    bool done = catch_up();
    own_ns += clock_ns();
    return done ||
           error_set(err, "%s", pending && pending->complaint.text[0] ? pending->complaint.text : "out of memory");
}

const struct update *pause_pending(void) {
    return pending->update;
}

void pause_set_active(bool on) {
    active = on;
}

void pause_restart(void) {
    restart = true;
}

uint64_t pause_gen(void) {
    return gen + (pause_missed_collection() ? heap.collector->counts().all - seen_all : 0);
}

void pause_add_to_gen(uint64_t collections) {
    gen += collections;
}

bool pause_missed_collection(void) {
    return heap.has_silent_collections && heap.collector->counts().all != seen_all && !depth &&
           heap.collector->counts().all != seen_all;
}

void pause_offer(struct reach *reach) {
    reach_destroy(atomic_exchange(&offered, reach));
}
