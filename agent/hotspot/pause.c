/* A pair of events is not a collection. A pair may be empty, hold two collections, or nest in another; G1's Remark and
 * Cleanup post one too; and some collections post none. So the JVM's counters say what has happened, and eden is not
 * booked unless they have moved by the pair's end. */
#include "agent/hotspot/pause.h"

#include "agent/hotspot/interval.h"
#include "agent/hotspot/later.h"
#include "agent/hotspot/spaces.h"
#include "common/clock.h"

#include <stdatomic.h>

static atomic_bool is_open, active;
static _Atomic uint64_t gen;
static _Atomic uint32_t depth, seen_all;

static uint32_t seen_full, no_cause;
static uint32_t collecting; /* A bit for each open pair, the innermost lowest: whether it may hold a collection. */
static bool engaged;        /* Whether the open pairs are being followed. */
static bool has_observed;   /* Eden was observed for the collection under way. */
static bool young_failed; /* A young collection ran out of room, and the full one that follows will finish its work. */
static int64_t collection_start_ns, last_end_ns;

/* Returns the collections that have passed, and adds them to Gen. */
static struct gc_counts advance(bool are_collections) {
    struct gc_counts now = heap.collector->counts(), passed = {now.all - seen_all, now.full - seen_full};
    gen += are_collections ? passed.all : 0;
    seen_all = now.all;
    seen_full = now.full;
    return are_collections ? passed : (struct gc_counts){0};
}

static bool catch_up(struct error *err) {
    struct gc_counts silent = heap.has_silent_collections ? advance(true) : (struct gc_counts){0};
    if (young_failed || (silent.all && (!active || silent.full != 1))) {
        interval_lose_track();
    }
    young_failed = false;
    return interval_catch_up(gen, silent.all, err);
}

static bool prepare(bool collects) {
    if (young_failed && collects) {
        return true;
    }
    if (!catch_up(NULL) || !interval_count_newborn()) {
        return false;
    }
    if (collects && !has_observed) {
        interval_observe_eden();
        has_observed = true;
    }
    return true;
}

void JNICALL pause_begin(jvmtiEnv *jvmti) {
    (void)jvmti;
    if (!is_open) {
        return;
    }
    interval_start_clock();
    later_finish();
    bool collects = !heap.collector->has_other_pauses || heap_cause() != no_cause;
    collecting = collecting << 1 | collects;
    if (depth++ == 0) {
        engaged = active;
        has_observed = false;
    }
    engaged = engaged && prepare(collects);
    interval_stop_clock();
    if (!engaged) {
        interval_lose_track();
        young_failed = false;
    }
    collection_start_ns = young_failed ? collection_start_ns : clock_ns();
}

static void conclude(bool full, int64_t pause_ns) {
    if (heap.allocates_in_pause) {
        heap.collector->trim(heap.stretches, full ? AFTER_FULL : AFTER_YOUNG);
    }
    /* Eden then still holds forwarding words, and cannot be walked. */
    const struct stretch *eden = &heap.stretches[SPACE_EDEN];
    young_failed = !full && !heap.region_shift && eden->top > eden->bottom;
    if (!young_failed) {
        has_observed = false;
        interval_close(gen, full, pause_ns);
    }
}

void JNICALL pause_end(jvmtiEnv *jvmti) {
    (void)jvmti;
    if (!is_open || !depth) {
        return;
    }
    int64_t pause_ns = clock_ns() - collection_start_ns;
    bool collects = collecting & 1;
    struct gc_counts passed = advance(collects);
    if (engaged && (passed.all || !collects)) {
        interval_start_clock();
        later_finish();
        bool is_read = interval_read_heap();
        if (is_read && passed.all) {
            conclude(passed.full, pause_ns);
        } else if (is_read) {
            interval_note_cleanup();
        }
        interval_stop_clock();
    }
    last_end_ns = clock_ns();
    collecting >>= 1;
    depth--;
}

bool pause_open(bool *knows_gen, struct error *err) {
    no_cause = heap_cause();
    bool is_late = advance(true).all > 0;
    *knows_gen = !is_late || !heap.collector->has_other_pauses;
    if (!*knows_gen) {
        vm_addr young = vm_counter("sun.gc.collector.0.invocations");
        *knows_gen = young != 0;
        gen = young ? vm_word(young) + seen_full : 0;
    }
    is_open = interval_open(gen, is_late);
    return is_open || error_no_memory(err);
}

bool pause_catch_up(struct error *err) {
    interval_start_clock();
    later_finish();
    return catch_up(err);
}

int64_t pause_last_end_ns(void) {
    return last_end_ns;
}

void pause_set_active(bool on) {
    active = on;
}

uint64_t pause_gen(void) {
    return gen + (pause_missed_collection() ? heap.collector->counts().all - seen_all : 0);
}

void pause_add_to_gen(uint64_t collections) {
    gen += collections;
}

/* A counter that moves inside a pair is no sign of that, so look again after seeing that none is open. */
bool pause_missed_collection(void) {
    return heap.has_silent_collections && heap.collector->counts().all != seen_all && !depth &&
           heap.collector->counts().all != seen_all;
}
