/* After a plain young collection the header's age tells who survived for the first time. After a mixed or full one it
 * does not, and the tracers that are already there, the landmarks, have to explain what they can: the rest is new.
 * For a class that is traced completely that is exact. For a sampled one it gives the number of new survivors but not
 * which they are; since collectors keep neighbours together, they are looked for where there are no landmarks. */
#include "agent/hotspot/intake.h"

#include "agent/hotspot/classes.h"
#include "agent/hotspot/ledger.h"
#include "agent/hotspot/slots.h"
#include "agent/hotspot/tracers.h"
#include "common/random.h"

#include <math.h>

/* Tracers per class. The first gives a mean age to about 1%, and the second to 2%. */
#define FULL_QUOTA 4096
#define MODEST_QUOTA 1024
#define LEAST_QUOTA 16
/* So many slots add about 0.1 ms to a pause. Past that, large classes make do with the modest quota. */
#define CHEAP_SLOTS 65536
/* Older objects fill a gap of this many landmarks' weight only once in 3,000 times. */
#define TELLING_GAP 8

struct class_intake {
    double owed;     /* First survivors that no tracer stands for yet. Noise can make it negative. */
    uint32_t cohort; /* While adopting: 1 + the index of its cohort. */
};

struct cohort {
    uint32_t slot;
    double firsts;
    size_t start, count; /* Its picks. Until they are sifted, its landmarks are among them, with negative weights. */
};

typedef VEC(struct cohort) cohort_list;

static VEC(struct class_intake) classes;
static uint32_t quota = FULL_QUOTA;
static uint64_t random_state;
static bool has_unseen;

static uint32_t first_stride(uint32_t slot) {
    if (class_is_hidden(slot)) {
        return 0;
    }
    uint64_t stride = ledger_last_population(slot) / quota / 2;
    return stride < 1 ? 1 : stride < INT32_MAX ? (uint32_t)stride : INT32_MAX;
}

bool intake_walk(struct walk *walk, size_t threads, struct error *err) {
    return walk_run(walk, first_stride, quota, threads, err);
}

void intake_note_gap(void) {
    classes.count = 0;
    has_unseen = true;
}

/* Whether what the landmarks do not explain may be older than this collection. */
static bool is_bound(const struct intake *intake) {
    return has_unseen && intake->mode != INTAKE_CLEAN;
}

static bool add_landmarks(struct walk *walk) {
    VEC_EACH (tracer, tracers_all()) {
        if (*tracer->object && walk_is_first(walk, *tracer->object) &&
            !vec_push(&walk->picks, (struct pick){*tracer->object, tracer->slot, -tracer->weight})) {
            return false;
        }
    }
    return true;
}

static struct cohort *cohort_of(cohort_list *cohorts, uint32_t slot) {
    return classes.items[slot].cohort ? &cohorts->items[classes.items[slot].cohort - 1] : NULL;
}

/* Returns the picks sorted by class, or NULL. */
static struct pick *group_by_class(const struct walk *walk, cohort_list *cohorts) {
    struct pick *grouped = calloc(walk->picks.count + 1, sizeof *grouped);
    if (!grouped || !vec_extend(&classes, classes_slot_limit()) || !classes.items ||
        !vec_reserve(cohorts, walk->firsts.count + 1) || !cohorts->items) {
        free(grouped);
        return NULL;
    }
    VEC_EACH (first, &walk->firsts) {
        if (!cohort_of(cohorts, first->slot)) {
            cohorts->items[cohorts->count++] = (struct cohort){.slot = first->slot};
            classes.items[first->slot].cohort = (uint32_t)cohorts->count;
        }
        cohort_of(cohorts, first->slot)->firsts += (double)first->objects;
    }
    VEC_EACH (pick, &walk->picks) {
        struct cohort *cohort = cohort_of(cohorts, pick->slot);
        if (cohort) {
            cohort->count++;
        }
    }
    size_t start = 0;
    VEC_EACH (cohort, cohorts) {
        cohort->start = start;
        start += cohort->count;
        cohort->count = 0;
    }
    VEC_EACH (pick, &walk->picks) {
        struct cohort *cohort = cohort_of(cohorts, pick->slot);
        if (cohort) {
            grouped[cohort->start + cohort->count++] = *pick;
        }
    }
    VEC_EACH (cohort, cohorts) {
        classes.items[cohort->slot].cohort = 0;
    }
    return grouped;
}

/* A landmark comes before a pick of the same object. */
static int by_place(const void *a, const void *b) {
    const struct pick *left = a, *right = b;
    return left->object != right->object ? COMPARE(left->object, right->object) : COMPARE(left->weight, right->weight);
}

/* Moves to the front the picks from gaps between landmarks that hold more than `least` weight. Returns their number,
 * and with `dry` only that. */
static size_t sift(struct pick *picks, size_t count, double least, bool dry) {
    size_t kept = 0;
    for (size_t start = 0, end = 0; start < count; start = end) {
        vm_addr landmark = 0;
        for (; start < count && (picks[start].weight < 0 || picks[start].object == landmark); start++) {
            landmark = picks[start].object;
        }
        double weight = 0;
        for (end = start; end < count && picks[end].weight > 0; end++) {
            weight += picks[end].weight;
        }
        if (weight > least && !dry) {
            memmove(picks + kept, picks + start, (end - start) * sizeof *picks);
        }
        kept += weight > least ? end - start : 0;
    }
    return kept;
}

/* Takes what the landmarks explain off the cohort. Returns the standard error of what is left. */
static double explain(struct cohort *cohort, struct pick *picks) {
    double explained = 0, variance = 0;
    for (size_t i = 0; i < cohort->count; i++) {
        double weight = picks[i].weight < 0 ? -picks[i].weight : 0;
        explained += weight;
        variance += weight * (weight - 1);
    }
    if (explained == 0) {
        return 0;
    }
    cohort->firsts -= explained;
    if (cohort->firsts < 0.5) {
        cohort->count = 0;
        return sqrt(variance);
    }
    qsort(picks, cohort->count, sizeof *picks, by_place);
    double gap = TELLING_GAP * variance / explained;
    cohort->count = sift(picks, cohort->count, sift(picks, cohort->count, gap, true) ? gap : 0, false);
    return sqrt(variance);
}

/* Works out how much weight the class's new tracers have to carry. */
static void settle(struct cohort *cohort, struct pick *picks, const struct intake *intake, struct walk *walk) {
    struct class_intake *class = &classes.items[cohort->slot];
    double error = intake->mode == INTAKE_CLEAN ? 0 : explain(cohort, picks);
    if (intake->mode == INTAKE_FULL) {
        class->owed = fmax(0, fmin(class->owed, cohort->firsts));
        cohort->firsts = fmax(0, cohort->firsts - class->owed);
    }
    if (intake->allocated && !is_bound(intake)) {
        cohort->firsts = fmin(cohort->firsts, (double)intake->allocated(cohort->slot));
        cohort->count = intake->allocated(cohort->slot) ? cohort->count : 0;
    }
    class->owed = fmax(class->owed + cohort->firsts, -3 * error);
    if (cohort->firsts >= 0.5 && cohort->firsts > 3 * error && !is_bound(intake)) {
        walk->firsts.items[walk->firsts.count++] =
            (struct first_count){cohort->slot, (uint64_t)llround(cohort->firsts), (uint64_t)(3 * error)};
    }
}

static size_t tracers_due(const struct cohort *cohort, uint32_t per_class) {
    double step = fmax(1, (double)ledger_population(cohort->slot) / per_class);
    double due = floor(classes.items[cohort->slot].owed / step + 0.01);
    return due < 1 ? 0 : due < (double)cohort->count ? (size_t)due : cohort->count;
}

static size_t all_due(const cohort_list *cohorts, uint32_t per_class) {
    size_t due = 0;
    VEC_EACH (cohort, cohorts) {
        due += tracers_due(cohort, per_class);
    }
    return due;
}

/* Takes `due` picks at even distances of weight. They share what is owed equally. */
static void adopt(const struct cohort *cohort, const struct pick *picks, size_t due, const struct intake *intake,
                  struct update *update) {
    double weight = 0, *owed = &classes.items[cohort->slot].owed;
    for (size_t i = 0; i < cohort->count; i++) {
        weight += picks[i].weight;
    }
    double step = weight / (double)due, progress = random_fraction(&random_state) * step;
    for (size_t i = 0; i < cohort->count; i++) {
        progress += picks[i].weight;
        double hits = floor(progress / step);
        if (hits > 0 && tracers_room(1)) {
            struct birth_count birth = {cohort->slot, intake->birth, 1, hits * *owed / (double)due, is_bound(intake)};
            tracers_add(picks[i].object, birth, update);
        }
        progress -= hits * step;
    }
    *owed = 0;
}

static double slots_for(uint32_t per_class) {
    return (double)(per_class > MODEST_QUOTA ? CHEAP_SLOTS : SLOTS_MAX);
}

static void adapt_quota(const cohort_list *cohorts) {
    double used = (double)slots_used();
    while (quota > MODEST_QUOTA && used + (double)all_due(cohorts, quota) > slots_for(quota)) {
        quota /= 2;
    }
    if (used > 0.85 * slots_for(quota) && quota > LEAST_QUOTA) {
        quota /= 2;
    } else if (used + (double)all_due(cohorts, 2 * quota) < 0.4 * slots_for(2 * quota) && quota < FULL_QUOTA) {
        quota *= 2;
    }
}

void intake_adopt(struct walk *walk, const struct intake *intake, struct update *update) {
    cohort_list cohorts = {0};
    struct pick *picks = intake->mode == INTAKE_CLEAN || add_landmarks(walk) ? group_by_class(walk, &cohorts) : NULL;
    update->incomplete |= !picks;
    walk->firsts.count = 0;
    VEC_EACH (cohort, &cohorts) {
        settle(cohort, picks + cohort->start, intake, walk);
    }
    adapt_quota(&cohorts);
    /* Where the pool is short, the large classes give way first. */
    uint32_t per_class = quota;
    size_t wanted = all_due(&cohorts, quota), room = tracers_room(wanted);
    while (per_class > 1 && wanted > room && all_due(&cohorts, per_class) > room) {
        per_class = per_class * 3 / 4;
    }
    VEC_EACH (cohort, &cohorts) {
        size_t due = tracers_room(tracers_due(cohort, per_class));
        if (due) {
            adopt(cohort, picks + cohort->start, due, intake, update);
        }
    }
    vec_finish(&cohorts);
    free(picks);
    slots_order(wanted - room);
    has_unseen &= intake->mode != INTAKE_FULL;
    tracers_thin(quota, update);
}
