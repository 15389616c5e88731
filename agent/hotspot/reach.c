#include "agent/hotspot/reach.h"

#include "agent/hotspot/classes.h"
#include "agent/hotspot/eden.h"

struct counting {
    const struct trace *trace;
    struct reach *reach;
    struct reach_order order;
    struct walk survivors, newborn, weakly_held;
    VEC(struct class_count) by_slot;
    struct range_count listed; /* What the table shows of classes that are never filler. */
};

static bool is_newborn(vm_addr object) {
    const struct stretch *stretch = heap_stretch_of(object);
    return stretch && object >= ledger_counted_top(stretch);
}

static bool count_marked(struct counting *counting, struct error *err) {
    const struct trace *trace = counting->trace;
    EACH_STRETCH (stretch) {
        vm_addr split = ledger_counted_top(stretch);
        walk_add(&counting->survivors, stretch, stretch->bottom, split, FIRSTS_NONE, trace->reached);
        walk_add(&counting->newborn, stretch, split, stretch->top, FIRSTS_NONE, trace->reached);
        if (trace->weakly_held) {
            walk_add(&counting->weakly_held, stretch, stretch->bottom, split, FIRSTS_NONE, trace->weakly_held);
        }
    }
    return walk_run(&counting->survivors, NULL, 0, counting->order.threads, err) &&
           walk_run(&counting->newborn, NULL, 0, counting->order.threads, err) &&
           walk_run(&counting->weakly_held, NULL, 0, counting->order.threads, err);
}

static void add_counts(struct counting *counting, const struct walk *walk, bool shown) {
    VEC_EACH (count, &walk->counts) {
        counting->reach->objects += (uint64_t)count->objects;
        counting->reach->bytes += (uint64_t)count->bytes;
        if (shown && !class_is_hidden(count->slot)) {
            counting->by_slot.items[count->slot].live += (uint64_t)count->objects;
            counting->by_slot.items[count->slot].bytes += (uint64_t)count->bytes;
        }
        if (shown && class_standing(count->slot) == CLASS_LISTED) {
            counting->listed.objects += count->objects;
            counting->listed.bytes += count->bytes;
        }
    }
}

static bool fill_counts(struct counting *counting) {
    const struct trace *trace = counting->trace;
    if (!vec_extend(&counting->by_slot, classes_slot_limit())) {
        return false;
    }
    add_counts(counting, &counting->survivors, true);
    add_counts(counting, &counting->newborn, counting->order.is_request);
    VEC_EACH (count, &counting->by_slot) {
        count->slot = (uint32_t)(count - counting->by_slot.items);
        count->is = count->slot < trace->slot_limit && trace->guessed[count->slot] ? QUALITY_KEPT : QUALITY_EXACT;
        if (count->live && !vec_push(&counting->reach->table->whole.counts, *count)) {
            return false;
        }
    }
    return true;
}

static bool fill_births(struct counting *counting) {
    const struct trace *trace = counting->trace;
    struct population *whole = &counting->reach->table->whole;
    bool complete = true;
    VEC_EACH (tracer, tracers_all()) {
        vm_addr object = *tracer->object;
        if (tracer->is_ghost || !object) {
            continue;
        }
        if (is_marked(trace->reached, object)) {
            complete &= is_newborn(object) || births_add(whole, tracer_birth(tracer, 1));
        } else if (!trace->weakly_held || !is_marked(trace->weakly_held, object)) {
            complete &= vec_push(&counting->reach->dead_tracers, tracer->serial);
        }
    }
    EACH_STRETCH (stretch) {
        uint32_t birth, slot = ledger_humongous_birth(stretch, &birth);
        complete &= !slot || !is_marked(trace->reached, stretch->bottom) ||
                    births_add(whole, (struct birth_count){slot, birth, 1, 1, false});
    }
    VEC_EACH (count, &counting->newborn.counts) {
        complete &= !counting->order.is_request ||
                    births_add(whole, (struct birth_count){count->slot, (uint32_t)counting->order.gen,
                                                           (int32_t)count->objects, (double)count->objects, false});
    }
    return complete;
}

static bool find_dead_samples(struct counting *counting) {
    const struct reach_order *order = &counting->order;
    for (size_t i = 0; i < order->sample_count; i++) {
        const struct followed *sample = &order->samples[i];
        vm_addr object = sample->object ? *handle_slot(sample->object) : 0;
        if (object && (sample->birth < order->gen || order->is_request) &&
            !is_marked(counting->trace->reached, object) && !vec_push(&counting->reach->dead_samples, sample->id)) {
            return false;
        }
    }
    return true;
}

/* Adds to `occupants` and to the table all that was allocated since the last collection. */
static void count_allocations(struct counting *counting, struct range_count *occupants) {
    struct update *table = counting->reach->table;
    struct walk walk = {0};
    struct error ignored;
    EACH_STRETCH (stretch) {
        if (stretch->kind != STRETCH_EDEN) {
            walk_add(&walk, stretch, ledger_counted_top(stretch), stretch->top, FIRSTS_NONE, NULL);
        }
    }
    bool exact = !eden_is_sampled() && eden_plan(&walk) && walk_run(&walk, NULL, 0, counting->order.threads, &ignored);
    const struct walk *allocated = exact ? &walk : &counting->newborn;
    allocations_add(allocated, table);
    table->incomplete |= !vec_append(&table->allocations, &counting->order.pending->allocations);
    enum quality is = exact ? QUALITY_EXACT : eden_is_sampled() ? QUALITY_ESTIMATE : QUALITY_AT_LEAST;
    table->allocations_are = quality_worse(is, counting->order.pending->allocations_are);
    table->orphans.is = quality_worse(is, table->orphans.is);
    table->after_gap = counting->order.pending->after_gap;
    if (is == QUALITY_ESTIMATE) {
        struct range_count dead = eden_estimate_dead(counting->trace->reached, table);
        occupants->objects += dead.objects;
        occupants->bytes += dead.bytes;
    }
    VEC_EACH (count, &allocated->counts) {
        if (class_standing(count->slot) == CLASS_LISTED) {
            occupants->objects += count->objects;
            occupants->bytes += count->bytes;
        }
    }
    walk_finish(&walk);
}

static void fill_orphans(struct counting *counting) {
    struct census_orphans *orphans = &counting->reach->table->orphans;
    struct range_count occupants = ledger_occupants();
    /* JDK 17's dead int[] and Object cannot be told from filler. After a gap, some of the heap was never counted. */
    bool sees_all = layout.release >= 21 && ledger_knows_occupants();
    *orphans = (struct census_orphans){.gen = counting->order.gen, .is = sees_all ? QUALITY_EXACT : QUALITY_AT_LEAST};
    if (counting->order.is_request) {
        count_allocations(counting, &occupants);
    }
    if (occupants.objects > counting->listed.objects && occupants.bytes > counting->listed.bytes) {
        orphans->objects = (uint64_t)(occupants.objects - counting->listed.objects);
        orphans->bytes = (uint64_t)(occupants.bytes - counting->listed.bytes);
    }
}

static bool fill(struct counting *counting) {
    struct reach *reach = counting->reach;
    if (!fill_counts(counting) || !fill_births(counting) || !find_dead_samples(counting)) {
        return false;
    }
    fill_orphans(counting);
    reach->table->is_whole = true;
    reach->era = ledger_era();
    reach->class_clock = classes_clock();
    /* The ledger keeps what is weakly held, since the application may take it back. */
    return vec_append(&counting->survivors.counts, &counting->weakly_held.counts) &&
           ledger_compare(&counting->survivors, &reach->corrections) && classes_define(reach->table) &&
           !reach->table->incomplete;
}

static struct reach *reach_create_empty(void) {
    struct reach *reach = calloc(1, sizeof *reach);
    if (reach && !(reach->table = update_create())) {
        free(reach);
        return NULL;
    }
    return reach;
}

struct reach *reach_create(const struct trace *trace, const struct reach_order *order, struct error *err) {
    struct counting counting = {.trace = trace, .reach = reach_create_empty(), .order = *order};
    bool done = (counting.reach || error_no_memory(err)) && count_marked(&counting, err) &&
                (fill(&counting) || error_no_memory(err));
    walk_finish(&counting.survivors);
    walk_finish(&counting.newborn);
    walk_finish(&counting.weakly_held);
    vec_finish(&counting.by_slot);
    if (!done) {
        reach_destroy(counting.reach);
    }
    return done ? counting.reach : NULL;
}

void reach_destroy(struct reach *reach) {
    if (reach) {
        update_destroy(reach->table);
        vec_finish(&reach->corrections);
        vec_finish(&reach->dead_tracers);
        vec_finish(&reach->dead_samples);
        free(reach);
    }
}

/* One routine serves both directions: what is sent is already there, and what is received gets room first. */
struct wire {
    reach_transfer *transfer;
    void *context;
    size_t count;
};

#define CARRY(wire, value) ((wire)->transfer((wire)->context, &(value), sizeof(value)))
#define CARRY_VEC(wire, vec)                                         \
    ((wire)->count = (vec)->count,                                   \
     CARRY(wire, (wire)->count) && vec_extend(vec, (wire)->count) && \
         (wire)->transfer((wire)->context, (vec)->items, (vec)->count * sizeof *(vec)->items))

static bool carry_text(struct wire *wire, char **text) {
    size_t size = *text ? strlen(*text) + 1 : 0;
    return CARRY(wire, size) && (*text || (*text = malloc(size))) && wire->transfer(wire->context, *text, size);
}

static bool carry(struct wire *wire, struct reach *reach) {
    struct update *table = reach->table;
    size_t definitions = table->defined.count;
    if (!CARRY(wire, definitions) || !vec_extend(&table->defined, definitions)) {
        return false;
    }
    VEC_EACH (definition, &table->defined) {
        if (!CARRY(wire, definition->slot) || !CARRY(wire, definition->may_be_filler) ||
            !carry_text(wire, &definition->name) || !carry_text(wire, &definition->loader)) {
            return false;
        }
    }
    return CARRY(wire, table->orphans) && CARRY(wire, table->is_whole) && CARRY(wire, table->after_gap) &&
           CARRY(wire, table->allocations_are) && CARRY(wire, table->bytes_per_sample) &&
           CARRY_VEC(wire, &table->allocations) && CARRY_VEC(wire, &table->whole.counts) &&
           CARRY_VEC(wire, &table->whole.births) && CARRY_VEC(wire, &reach->corrections) &&
           CARRY_VEC(wire, &reach->dead_tracers) && CARRY_VEC(wire, &reach->dead_samples) && CARRY(wire, reach->era) &&
           CARRY(wire, reach->class_clock) && CARRY(wire, reach->objects) && CARRY(wire, reach->work_ns);
}

bool reach_send(struct reach *reach, reach_transfer *transfer, void *context) {
    return carry(&(struct wire){transfer, context, 0}, reach);
}

struct reach *reach_receive(reach_transfer *transfer, void *context) {
    struct reach *reach = reach_create_empty();
    if (reach && !carry(&(struct wire){transfer, context, 0}, reach)) {
        reach_destroy(reach);
        return NULL;
    }
    return reach;
}
