#include "agent/hotspot/eden.h"

#include "agent/governor.h"
#include "agent/host.h"
#include "agent/hotspot/ledger.h"
#include "agent/hotspot/objects.h"
#include "agent/hotspot/threads.h"
#include "agent/hotspot/workers.h"
#include "agent/jvmti/sampler.h"
#include "common/clock.h"

/* Past the first samples of an interval, each further batch keeps only half as many as the one before. */
#define FIRST_SAMPLES 4096
#define BATCH 256
#define MAX_SAMPLES (FIRST_SAMPLES + 24 * BATCH)
/* The samples' scale is corrected once they have covered about this many, and remembers about as far back. */
#define SCALE_SAMPLES 400

/* A sample as the allocating thread leaves it. That thread may go on during a pause, but it cannot delete a handle. */
struct offer {
    _Atomic(jweak) handle;
    _Atomic float weight;
};

struct watched {
    vm_addr *object; /* NULL once it is known to have died. */
    uint32_t slot;
    float weight;
};

static struct offer offers[MAX_SAMPLES];
static _Atomic uint32_t offered, accepted, most_accepted;
static atomic_bool sampling;

static enum quality observed = QUALITY_AT_LEAST;
static struct walk counted;
static VEC(uint64_t) counts; /* By slot. */
static VEC(struct watched) watched;
static uint64_t eden_bytes;
static struct { double real_bytes, sampled_bytes, samples; } scale;

static struct forecast cost = {.fixed_ns = 50e3, .ns_per_unit = 0.08};
static int64_t previous_ns;
static bool was_refused, last_was_refused;

static void on_sample(JNIEnv *jni, const struct sample *sample) {
    uint32_t before = accepted, level = before < FIRST_SAMPLES ? 0 : (before - FIRST_SAMPLES) / BATCH + 1;
    uint32_t index = before < MAX_SAMPLES && offered++ % (1u << level) == 0 ? accepted++ : MAX_SAMPLES;
    jweak handle = index < MAX_SAMPLES ? (*jni)->NewWeakGlobalRef(jni, sample->object) : NULL;
    if (!handle) {
        return;
    }
    if (index >= most_accepted) {
        most_accepted = index + 1;
    }
    offers[index].weight = (float)(sample->weight * (1u << level));
    handle = atomic_exchange(&offers[index].handle, handle);
    if (handle) {
        (*jni)->DeleteWeakGlobalRef(jni, handle);
    }
}

void eden_set_sampling(bool on) {
    if (!on) {
        sampler_leave(SAMPLER_ENGINE);
    }
    sampling = on && sampler_listen(SAMPLER_ENGINE, on_sample);
}

bool eden_plan(struct walk *walk) {
    hole_list holes = {0};
    bool found = !heap.eden_has_unknown_holes && threads_find_holes(&holes);
    size_t next = 0;
    EACH_STRETCH (stretch) {
        if (!found || stretch->kind != STRETCH_EDEN) {
            continue;
        }
        vm_addr from = ledger_counted_top(stretch);
        for (; next < holes.count && holes.items[next].start < stretch->top; next++) {
            walk_add(walk, stretch, from, holes.items[next].start, FIRSTS_NONE, NULL);
            from = holes.items[next].end;
        }
        walk_add(walk, stretch, from, stretch->top, FIRSTS_NONE, NULL);
    }
    vec_finish(&holes);
    return found;
}

uint64_t eden_last_bytes(void) {
    return eden_bytes;
}

double eden_progress(void) {
    struct walk walk = {0};
    double progress = eden_plan(&walk) && eden_bytes ? (double)walk_bytes(&walk) / (double)eden_bytes : 0;
    walk_finish(&walk);
    return progress;
}

void eden_forget(void) {
    VEC_EACH (count, &counted.counts) {
        if (count->slot < counts.count) {
            counts.items[count->slot] = 0;
        }
    }
    walk_finish(&counted);
    watched.count = 0;
    observed = QUALITY_AT_LEAST;
}

static vm_addr *offered_object(const struct offer *offer) {
    jweak handle = offer->handle;
    return handle && *handle_slot(handle) ? handle_slot(handle) : NULL;
}

static bool is_new_in_eden(vm_addr object) {
    const struct stretch *stretch = heap_stretch_of(object);
    return stretch && stretch->kind == STRETCH_EDEN && object >= ledger_counted_top(stretch);
}

/* Objects born outside eden are counted by the ledger, and a weak reference must not hold on to a humongous one. */
static void gather_samples(void) {
    for (uint32_t i = 0, end = most_accepted; i < end; i++) {
        vm_addr *object = offered_object(&offers[i]);
        if (object && !(is_new_in_eden(*object) && vec_push(&watched, (struct watched){object, 0, offers[i].weight}))) {
            *object = 0;
        }
    }
}

static bool may_walk(int64_t cost_ns) {
    int64_t now = clock_ns(), period_ns = previous_ns ? now - previous_ns : 0, stall_ns = workers_wall_ns(cost_ns);
    previous_ns = now;
    /* Once Total is an estimate, an odd exact interval is not worth its price. */
    bool allowed = governor_sustains(stall_ns, cost_ns, period_ns) ||
                   (!was_refused && governor_allows(stall_ns, cost_ns) && governor_tolerates(cost_ns));
    was_refused |= !allowed;
    last_was_refused = !allowed;
    return allowed;
}

static bool count_all(struct error *err) {
    int64_t start = workers_clock_ns();
    vm_addr cuts[1024];
    size_t cut_count = 0;
    if (walk_has_long_range(&counted)) {
        for (size_t i = 0; i < watched.count; i += watched.count / COUNT_OF(cuts) + 1) {
            cuts[cut_count++] = *watched.items[i].object;
        }
        walk_cut(&counted, cuts, cut_count);
    }
    bool done = walk_run(&counted, NULL, 0, workers_count(), err) &&
                (vec_extend(&counts, classes_slot_limit()) || error_no_memory(err));
    if (done) {
        VEC_EACH (count, &counted.counts) {
            counts.items[count->slot] += (uint64_t)count->objects;
        }
    }
    int64_t spent = workers_clock_ns() - start;
    forecast_learn(&cost, (double)eden_bytes, spent);
    governor_spend(spent, false);
    return done;
}

/* The JVM's sampler drifts, and misses a thread's first buffer. How much eden really holds is known, and corrects it.
 */
static void identify_samples(void) {
    double bytes = 0;
    VEC_EACH (sample, &watched) {
        __builtin_prefetch(vm_pointer(*sample->object));
    }
    VEC_EACH (sample, &watched) {
        const struct shape *shape = shape_of(*sample->object);
        sample->slot = shape ? shape->slot : 0;
        bytes += shape ? sample->weight * (double)object_size(*sample->object, shape) : 0;
    }
    double memory = scale.samples > SCALE_SAMPLES ? SCALE_SAMPLES / scale.samples : 1;
    scale.real_bytes = scale.real_bytes * memory + (double)eden_bytes;
    scale.sampled_bytes = scale.sampled_bytes * memory + bytes;
    scale.samples = scale.samples * memory + (double)watched.count;
}

bool eden_observe(struct error *err) {
    eden_forget();
    gather_samples();
    bool planned = eden_plan(&counted), sound = true;
    eden_bytes = walk_bytes(&counted);
    if (planned && may_walk(forecast_ns(&cost, (double)eden_bytes))) {
        sound = count_all(err);
        observed = sound ? QUALITY_EXACT : observed;
    } else if (!planned) {
        EACH_STRETCH (stretch) {
            eden_bytes += stretch->kind == STRETCH_EDEN ? stretch->top - stretch->bottom : 0;
        }
    }
    if (observed != QUALITY_EXACT && sampling) {
        identify_samples();
        observed = QUALITY_ESTIMATE;
    }
    return sound;
}

bool eden_was_counted(void) {
    return observed == QUALITY_EXACT;
}

uint64_t eden_count(uint32_t slot) {
    return slot < counts.count ? counts.items[slot] : 0;
}

void eden_settle(void) {
    VEC_EACH (sample, &watched) {
        vm_addr *object = sample->object;
        sample->object = *object ? object : NULL;
        *object = 0;
    }
    accepted = 0;
}

static void add(struct allocation allocation, struct update *update) {
    update->incomplete |= !vec_push(&update->allocations, allocation);
}

void allocations_add(const struct walk *walk, struct update *update) {
    VEC_EACH (count, &walk->counts) {
        add((struct allocation){count->slot, 0, (uint64_t)count->objects, (uint64_t)count->bytes, 0}, update);
    }
}

static double scale_factor(void) {
    return scale.samples >= SCALE_SAMPLES / 4.0 ? scale.real_bytes / scale.sampled_bytes : 1;
}

static double bytes_per_sample(void) {
    return scale.samples > 0 ? scale.real_bytes / scale.samples : 0;
}

bool eden_is_sampled(void) {
    return last_was_refused && sampling;
}

struct range_count eden_estimate_dead(mark_bitmap reached, struct update *update) {
    double objects = 0, bytes = 0;
    for (uint32_t i = 0, end = most_accepted; i < end; i++) {
        const vm_addr *object = offered_object(&offers[i]);
        const struct shape *shape = object && is_new_in_eden(*object) ? shape_of(*object) : NULL;
        if (shape && !is_marked(reached, *object)) {
            double weight = offers[i].weight * scale_factor();
            add((struct allocation){.slot = shape->slot, .samples = 1, .sampled = weight}, update);
            objects += weight;
            bytes += weight * (double)object_size(*object, shape);
        }
    }
    update->bytes_per_sample = bytes_per_sample();
    return (struct range_count){.objects = (int64_t)objects, .bytes = (int64_t)bytes};
}

static void report_estimates(const struct walk *survivors, struct update *update) {
    if (!vec_extend(&counts, classes_slot_limit())) {
        update->incomplete = true;
        return;
    }
    VEC_EACH (first, &survivors->firsts) {
        uint64_t objects = first->objects - (observed == QUALITY_AT_LEAST ? first->margin : 0);
        counts.items[first->slot] = first->objects;
        add((struct allocation){first->slot, 0, objects, objects * ledger_mean_size(first->slot), 0}, update);
    }
    double factor = scale_factor();
    VEC_EACH (sample, &watched) {
        /* A sample that survived stands for objects that were counted, unless its class has no count. */
        if (observed == QUALITY_ESTIMATE && (!sample->object || !counts.items[sample->slot])) {
            add((struct allocation){.slot = sample->slot, .samples = 1, .sampled = sample->weight * factor}, update);
        }
    }
    VEC_EACH (first, &survivors->firsts) {
        counts.items[first->slot] = 0;
    }
    update->bytes_per_sample = bytes_per_sample();
}

void eden_report(const struct walk *survivors, struct update *update) {
    if (observed == QUALITY_EXACT) {
        allocations_add(&counted, update);
    } else {
        report_estimates(survivors, update);
    }
    update->allocations_are = quality_worse(observed, update->allocations_are);
    eden_forget();
}
