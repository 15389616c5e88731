#include "agent/hotspot/tracers.h"

#include "agent/hotspot/slots.h"
#include "common/random.h"

#define MAX_GHOSTS 8192
#define MAX_CUTS 1024

struct class_tracers {
    uint32_t count;
    double weight;
    double step, progress; /* While the class is being thinned. */
};

static tracer_list tracers;
static VEC(struct class_tracers) classes;
static size_t ghosts;
static uint32_t largest_count;
static uint64_t last_serial, random_state;

const tracer_list *tracers_all(void) {
    return &tracers;
}

bool births_add(struct population *population, struct birth_count births) {
    if (population->births.count) {
        struct birth_count *last = &population->births.items[population->births.count - 1];
        if (last->slot == births.slot && last->birth == births.birth && last->is_bound == births.is_bound) {
            last->samples += births.samples;
            last->weight += births.weight;
            return true;
        }
    }
    return vec_push(&population->births, births);
}

struct birth_count tracer_birth(const struct tracer *tracer, int32_t sign) {
    return (struct birth_count){tracer->slot, tracer->birth, sign, sign * (double)tracer->weight, tracer->is_bound};
}

static void book(const struct tracer *tracer, int32_t sign, struct update *update) {
    if (tracer->is_ghost) {
        ghosts += (size_t)sign;
        return;
    }
    struct class_tracers *class = &classes.items[tracer->slot];
    class->count += (uint32_t)sign;
    class->weight = class->count ? class->weight + sign * (double)tracer->weight : 0;
    largest_count = class->count > largest_count ? class->count : largest_count;
    update->incomplete |= !births_add(&update->changes, tracer_birth(tracer, sign));
}

size_t tracers_room(size_t count) {
    size_t spare = slots_spare();
    count = count < spare ? count : spare;
    return vec_reserve(&tracers, tracers.count + count) ? count : 0;
}

void tracers_add(vm_addr object, struct birth_count birth, struct update *update) {
    if (!vec_extend(&classes, (size_t)birth.slot + 1)) {
        update->incomplete = true;
        return;
    }
    tracers.items[tracers.count] = (struct tracer){slots_take(object),  ++last_serial, birth.slot,    birth.birth,
                                                   (float)birth.weight, false,         birth.is_bound};
    book(&tracers.items[tracers.count++], 1, update);
}

static size_t first_born_since(uint32_t since) {
    size_t first = 0;
    for (size_t end = tracers.count; first < end;) {
        size_t middle = (first + end) / 2;
        if (tracers.items[middle].birth < since) {
            first = middle + 1;
        } else {
            end = middle;
        }
    }
    return first;
}

void tracers_reap(uint32_t since, struct update *update) {
    size_t kept = first_born_since(since);
    for (size_t i = kept; i < tracers.count; i++) {
        const struct tracer *tracer = &tracers.items[i];
        if (!*tracer->object) {
            book(tracer, -1, update);
            slots_give_back(tracer->object);
        } else if (kept++ != i) {
            tracers.items[kept - 1] = *tracer;
        }
    }
    tracers.count = kept;
}

/* Keeps one for each `step` of weight that goes by, and gives it that weight. */
static void thin_one(struct tracer *tracer, double step, double *progress, struct update *update) {
    if (tracer->weight >= step) {
        return;
    }
    *progress += tracer->weight;
    if (*progress < step) {
        *tracer->object = 0;
        return;
    }
    *progress -= step;
    book(tracer, -1, update);
    tracer->weight = (float)step;
    book(tracer, 1, update);
}

static void thin_ghosts(struct update *update) {
    double weight = 0;
    VEC_EACH (tracer, &tracers) {
        weight += tracer->is_ghost ? tracer->weight : 0;
    }
    double step = weight / MAX_GHOSTS * 2, progress = random_fraction(&random_state) * step;
    VEC_EACH (tracer, &tracers) {
        if (tracer->is_ghost) {
            thin_one(tracer, step, &progress, update);
        }
    }
}

void tracers_retire(const serial_list *serials, struct update *update) {
    size_t next = 0;
    VEC_EACH (tracer, &tracers) {
        while (next < serials->count && serials->items[next] < tracer->serial) {
            next++;
        }
        if (next < serials->count && serials->items[next] == tracer->serial) {
            book(tracer, -1, update);
            tracer->is_ghost = true;
            book(tracer, 1, update);
        }
    }
    if (ghosts > MAX_GHOSTS) {
        thin_ghosts(update);
        tracers_reap(0, update);
    }
}

void tracers_thin(uint32_t quota, struct update *update) {
    if (largest_count <= 2 * quota) {
        return;
    }
    VEC_EACH (class, &classes) {
        class->step = class->count > 2 * quota ? class->weight / quota : 0;
        class->progress = class->step ? random_fraction(&random_state) * class->step : 0;
    }
    VEC_EACH (tracer, &tracers) {
        if (!tracer->is_ghost) {
            thin_one(tracer, classes.items[tracer->slot].step, &classes.items[tracer->slot].progress, update);
        }
    }
    tracers_reap(0, update);
    largest_count = 0;
    VEC_EACH (class, &classes) {
        largest_count = class->count > largest_count ? class->count : largest_count;
    }
}

void tracers_clear(void) {
    VEC_EACH (tracer, &tracers) {
        slots_give_back(tracer->object);
    }
    tracers.count = classes.count = ghosts = largest_count = 0;
}

void tracers_cut(struct walk *walk, uint32_t since) {
    if (!walk_has_long_range(walk)) {
        return;
    }
    vm_addr objects[MAX_CUTS];
    size_t first = first_born_since(since), count = 0;
    for (size_t i = first; i < tracers.count; i += (tracers.count - first) / MAX_CUTS + 1) {
        objects[count++] = *tracers.items[i].object;
    }
    walk_cut(walk, objects, count);
}
