#include "agent/hotspot/ledger.h"

#include "agent/hotspot/objects.h"
#include "agent/hotspot/tracers.h"

/* A trace takes as long over so many bytes of references as over one object. */
#define ARRAY_BYTES_PER_OBJECT 24

struct tally {
    uint32_t slot;
    int64_t objects, bytes;
};

typedef VEC(struct tally) tally_list;

struct account {
    enum stretch_kind kind;
    uint32_t epoch;
    vm_addr counted_top;
    tally_list tallies; /* Entries for one slot add up. */
    size_t merged_count;
    int64_t objects, bytes;    /* As counted, before any correction. */
    uint32_t born_slot, birth; /* The humongous object, while the reporter knows its birth. */
};

struct class_total {
    int64_t objects, bytes;
    uint64_t reported;
    uint32_t merging_at; /* While a list is merged: 1 + where this class's entry is. */
    bool has_changed, is_object_array;
};

static VEC(struct account) accounts;
static VEC(struct class_total) totals;
static VEC(uint32_t) changed;
static bool has_baseline, knows_occupants;
static uint32_t era;
static int64_t all_objects, object_array_bytes;

bool ledger_open(void) {
    has_baseline = knows_occupants = true;
    if (!vec_extend(&accounts, heap.count)) {
        return false;
    }
    for (size_t i = 0; i < heap.count; i++) {
        accounts.items[i].counted_top = heap.stretches[i].bottom;
    }
    return true;
}

bool ledger_has_baseline(void) {
    return has_baseline;
}

bool ledger_knows_occupants(void) {
    return knows_occupants;
}

uint32_t ledger_era(void) {
    return era;
}

static struct account *account_of(const struct stretch *stretch) {
    return &accounts.items[stretch - heap.stretches];
}

static bool is_young(enum stretch_kind kind) {
    return kind == STRETCH_EDEN || kind == STRETCH_SURVIVOR;
}

vm_addr ledger_counted_top(const struct stretch *stretch) {
    vm_addr top = account_of(stretch)->counted_top;
    return top < stretch->bottom ? stretch->bottom : top < stretch->top ? top : stretch->top;
}

uint64_t ledger_population(uint32_t slot) {
    return slot < totals.count && totals.items[slot].objects > 0 ? (uint64_t)totals.items[slot].objects : 0;
}

uint64_t ledger_all_objects(void) {
    return all_objects > 0 ? (uint64_t)all_objects : 0;
}

uint64_t ledger_array_work(void) {
    return object_array_bytes > 0 ? (uint64_t)object_array_bytes / ARRAY_BYTES_PER_OBJECT : 0;
}

uint64_t ledger_last_population(uint32_t slot) {
    return slot < totals.count ? totals.items[slot].reported : 0;
}

uint64_t ledger_mean_size(uint32_t slot) {
    return ledger_population(slot) ? (uint64_t)totals.items[slot].bytes / ledger_population(slot) : 0;
}

uint32_t ledger_humongous_birth(const struct stretch *stretch, uint32_t *birth) {
    *birth = account_of(stretch)->birth;
    return account_of(stretch)->born_slot;
}

struct range_count ledger_occupants(void) {
    struct range_count sum = {0};
    VEC_EACH (account, &accounts) {
        sum.objects += account->objects;
        sum.bytes += account->bytes;
    }
    return sum;
}

static void add_to_total(uint32_t slot, int64_t objects, int64_t bytes, struct update *update) {
    struct class_total *total = &totals.items[slot];
    total->is_object_array = total->bytes ? total->is_object_array : class_is_object_array(slot);
    object_array_bytes += total->is_object_array ? bytes : 0;
    all_objects += objects;
    total->objects += objects;
    total->bytes += bytes;
    if (!total->has_changed) {
        total->has_changed = vec_push(&changed, slot);
        update->incomplete |= !total->has_changed;
    }
}

/* Leaves one entry for each slot, and none that is zero. */
static void merge(tally_list *list) {
    size_t count = 0, kept = 0;
    VEC_EACH (tally, list) {
        uint32_t *at = &totals.items[tally->slot].merging_at;
        if (*at) {
            list->items[*at - 1].objects += tally->objects;
            list->items[*at - 1].bytes += tally->bytes;
        } else {
            list->items[count++] = *tally;
            *at = (uint32_t)count;
        }
    }
    for (size_t i = 0; i < count; i++) {
        totals.items[list->items[i].slot].merging_at = 0;
        if (list->items[i].objects || list->items[i].bytes) {
            list->items[kept++] = list->items[i];
        }
    }
    list->count = kept;
}

static void add(const struct range_count *count, struct update *update) {
    struct account *account = &accounts.items[count->stretch];
    if (!vec_extend(&totals, (size_t)count->slot + 1) ||
        !vec_push(&account->tallies, (struct tally){count->slot, count->objects, count->bytes})) {
        update->incomplete = true;
        return;
    }
    add_to_total(count->slot, count->objects, count->bytes, update);
    if (account->tallies.count > 2 * account->merged_count + 64) {
        merge(&account->tallies);
        account->merged_count = account->tallies.count;
    }
}

static void add_occupants(const struct range_count *count) {
    if (class_standing(count->slot) == CLASS_LISTED) {
        accounts.items[count->stretch].objects += count->objects;
        accounts.items[count->stretch].bytes += count->bytes;
    }
}

static void drop_birth(struct account *account, struct update *update) {
    if (account->born_slot) {
        update->incomplete |=
            !births_add(&update->changes, (struct birth_count){account->born_slot, account->birth, -1, -1, false});
    }
    account->born_slot = 0;
}

/* Empties the stretch's account, which then has nothing counted. */
static void drop(const struct stretch *stretch, struct update *update) {
    struct account *account = account_of(stretch);
    VEC_EACH (tally, &account->tallies) {
        add_to_total(tally->slot, -tally->objects, -tally->bytes, update);
    }
    vec_finish(&account->tallies);
    drop_birth(account, update);
    *account = (struct account){.kind = stretch->kind, .epoch = account->epoch + 1, .counted_top = stretch->bottom};
}

static void plan(struct walk *walk, const struct stretch *stretch, enum firsts firsts, mark_bitmap marks) {
    walk_add(walk, stretch, ledger_counted_top(stretch), stretch->top, firsts, marks);
    account_of(stretch)->kind = stretch->kind;
    account_of(stretch)->counted_top = stretch->top;
}

void ledger_forget(struct update *update) {
    EACH_STRETCH (stretch) {
        drop(stretch, update);
        account_of(stretch)->counted_top = stretch->kind == STRETCH_EDEN ? stretch->bottom : stretch->top;
    }
    has_baseline = knows_occupants = false;
    era++;
}

void ledger_plan_newborn(struct walk *walk) {
    EACH_STRETCH (stretch) {
        if (stretch->kind != STRETCH_EDEN) {
            plan(walk, stretch, FIRSTS_ALL, NULL);
        } else {
            account_of(stretch)->kind = STRETCH_EDEN;
        }
    }
}

struct young_outcome ledger_plan_young(struct walk *walk, struct update *update) {
    struct young_outcome outcome = {0};
    EACH_STRETCH (stretch) {
        const struct account *account = account_of(stretch);
        bool left_by_full = account->kind == STRETCH_EDEN && account->tallies.count;
        bool failed_to_evacuate = is_young(account->kind) && stretch->kind == STRETCH_OLD;
        outcome.freed_old |= account->kind == STRETCH_OLD && stretch->kind == STRETCH_FREE;
        outcome.lost_ages |= left_by_full || failed_to_evacuate || outcome.freed_old;
        if (is_young(account->kind) || account->kind != stretch->kind) {
            drop(stretch, update);
        }
        plan(walk, stretch, stretch->kind == STRETCH_OLD ? FIRSTS_AGE_0 : FIRSTS_AGE_1, NULL);
    }
    return outcome;
}

/* G1 moves a humongous object only as a last resort, so one of the same class and size is taken for the same. */
static bool holds_same_giant(const struct stretch *stretch) {
    const struct account *account = account_of(stretch);
    const struct shape *shape = stretch->kind == STRETCH_HUMONGOUS ? shape_of(stretch->bottom) : NULL;
    return shape && shape->slot == account->born_slot && account->tallies.count == 1 &&
           (uint64_t)account->tallies.items[0].bytes == object_size(stretch->bottom, shape);
}

void ledger_plan_full(struct walk *walk, struct update *update) {
    const struct collector *collector = heap.collector;
    EACH_STRETCH (stretch) {
        if (!holds_same_giant(stretch)) {
            bool may_hold_dead = stretch->kind == STRETCH_OLD && collector->survivors_of_full;
            drop(stretch, update);
            plan(walk, stretch, FIRSTS_ALL, may_hold_dead ? collector->survivors_of_full(stretch) : NULL);
        }
    }
    has_baseline = knows_occupants = true;
    era++;
}

void ledger_enter(const struct walk *walk, uint32_t birth, struct update *update) {
    VEC_EACH (count, &walk->counts) {
        struct account *account = &accounts.items[count->stretch];
        add(count, update);
        add_occupants(count);
        if (account->kind == STRETCH_HUMONGOUS && birth != UINT32_MAX) {
            account->born_slot = count->slot;
            account->birth = birth;
            update->incomplete |= !births_add(&update->changes, (struct birth_count){count->slot, birth, 1, 1, false});
        }
    }
}

void ledger_drop_freed(struct update *update) {
    EACH_STRETCH (stretch) {
        if (stretch->kind == STRETCH_FREE && account_of(stretch)->kind != STRETCH_FREE) {
            drop(stretch, update);
        }
    }
}

void ledger_drop_unloaded(struct update *update) {
    VEC_EACH (account, &accounts) {
        VEC_EACH (tally, &account->tallies) {
            if (class_standing(tally->slot) == CLASS_ABSENT) {
                add_to_total(tally->slot, -tally->objects, -tally->bytes, update);
                *tally = (struct tally){0};
            }
        }
    }
}

static int by_stretch(const void *a, const void *b) {
    return COMPARE(((const struct range_count *)a)->stretch, ((const struct range_count *)b)->stretch);
}

bool ledger_compare(struct walk *found, correction_list *corrections) {
    tally_list differences = {0};
    bool complete = vec_extend(&totals, classes_slot_limit());
    size_t next = 0;
    vec_sort(&found->counts, by_stretch);
    for (uint32_t i = 0; i < heap.count && complete; i++) {
        differences.count = 0;
        for (; next < found->counts.count && found->counts.items[next].stretch == i; next++) {
            const struct range_count *count = &found->counts.items[next];
            complete &= vec_push(&differences, (struct tally){count->slot, count->objects, count->bytes});
        }
        VEC_EACH (tally, &accounts.items[i].tallies) {
            complete &= vec_push(&differences, (struct tally){tally->slot, -tally->objects, -tally->bytes});
        }
        merge(&differences);
        VEC_EACH (tally, &differences) {
            struct correction correction = {{i, tally->slot, tally->objects, tally->bytes}, accounts.items[i].epoch};
            complete &= class_is_hidden(tally->slot) || vec_push(corrections, correction);
        }
    }
    vec_finish(&differences);
    return complete;
}

void ledger_correct(const correction_list *corrections, uint64_t clock, struct update *update) {
    VEC_EACH (correction, corrections) {
        const struct range_count *change = &correction->change;
        struct account *account = &accounts.items[change->stretch];
        if (account->epoch == correction->epoch && class_held_since(change->slot, clock)) {
            add(change, update);
            drop_birth(account, update);
            if (!has_baseline) {
                add_occupants(change);
            }
        }
    }
    has_baseline = true;
}

void ledger_report(struct update *update) {
    VEC_EACH (slot, &changed) {
        struct class_total *total = &totals.items[*slot];
        struct class_count count = {.slot = *slot, .live = ledger_population(*slot)};
        count.bytes = count.live ? (uint64_t)total->bytes : 0;
        update->incomplete |= !vec_push(&update->changes.counts, count);
        total->reported = count.live;
        total->has_changed = false;
    }
    changed.count = 0;
}
