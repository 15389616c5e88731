#include "agent/book.h"

#include "agent/cohorts.h"
#include "common/class_name.h"

#include <math.h>

/* Allocations over some stretch of time. */
struct tally {
    uint64_t counted;
    double sampled;
    uint32_t samples;
    double counted_worth; /* How many samples the counted instances would have drawn. */
};

struct survivors {
    uint64_t live, bytes;
    uint32_t samples;
    int64_t bound_samples;
    enum quality is;
    bool changed;
    struct cohorts cohorts;
};

struct account {
    uint64_t id; /* 0 for a free slot. */
    char *name, *loader;
    bool may_be_filler;
    /* Instances that no sample explains were born no later than this. */
    bool has_unseen;
    uint32_t unseen_birth;
    struct tally total, recent, request;
    uint64_t shown_early; /* What the tables on request since the last collection have shown as new. */
    struct survivors running, whole;
};

struct book {
    VEC(struct account) accounts;
    VEC(uint32_t) gone;
    VEC(struct census_row) rows;
    uint64_t last_id;
    enum quality total_is, recent_is;
    bool after_gap, has_whole;
    struct census_orphans orphans;
};

struct book *book_create(void) {
    struct book *book = calloc(1, sizeof *book);
    if (book) {
        book->orphans.is = QUALITY_UNKNOWN;
    }
    return book;
}

static void account_close(struct account *account) {
    free(account->name);
    free(account->loader);
    cohorts_finish(&account->running.cohorts);
    cohorts_finish(&account->whole.cohorts);
    *account = (struct account){0};
}

static void close_all(struct book *book) {
    VEC_EACH (account, &book->accounts) {
        account_close(account);
    }
}

void book_destroy(struct book *book) {
    if (book) {
        close_all(book);
        vec_finish(&book->accounts);
        vec_finish(&book->gone);
        vec_finish(&book->rows);
        free(book);
    }
}

static struct account *account_of(struct book *book, uint32_t slot) {
    return slot < book->accounts.count && book->accounts.items[slot].id ? &book->accounts.items[slot] : NULL;
}

static bool account_open(struct book *book, struct class_definition *definition) {
    /* A snapshot defines the classes that it meets first, and its parent does so again. */
    if (account_of(book, definition->slot)) {
        return true;
    }
    char *name = class_name_create(definition->name);
    if (!name || !vec_extend(&book->accounts, (size_t)definition->slot + 1)) {
        free(name);
        return false;
    }
    struct account *account = &book->accounts.items[definition->slot];
    *account = (struct account){
        .id = ++book->last_id, .name = name, .loader = definition->loader, .may_be_filler = definition->may_be_filler};
    definition->loader = NULL;
    return true;
}

static struct tally tally_sum(struct tally a, struct tally b) {
    return (struct tally){a.counted + b.counted, a.sampled + b.sampled, a.samples + b.samples,
                          a.counted_worth + b.counted_worth};
}

static void enter_allocations(struct book *book, const struct update *update) {
    bool is_request = update->event.kind == KIND_REQUEST;
    VEC_EACH (allocation, &update->allocations) {
        struct account *account = account_of(book, allocation->slot);
        if (!account) {
            continue;
        }
        struct tally added = {allocation->counted, allocation->sampled, allocation->samples, 0};
        if (update->bytes_per_sample > 0) {
            added.counted_worth =
                fmin((double)allocation->counted, (double)allocation->counted_bytes / update->bytes_per_sample);
        }
        if (is_request) {
            account->request = tally_sum(account->request, added);
        } else {
            account->recent = tally_sum(account->recent, added);
            account->total = tally_sum(account->total, added);
        }
    }
    if (!is_request) {
        book->recent_is = quality_worse(book->recent_is, update->allocations_are);
        book->total_is = quality_worse(book->total_is, update->after_gap ? QUALITY_AT_LEAST : update->allocations_are);
    }
}

static bool enter_population(struct book *book, const struct population *population, bool whole) {
    VEC_EACH (count, &population->counts) {
        struct account *account = account_of(book, count->slot);
        if (account) {
            struct survivors *survivors = whole ? &account->whole : &account->running;
            survivors->live = count->live;
            survivors->bytes = count->bytes;
            survivors->samples = count->samples;
            survivors->is = count->is;
            survivors->changed = true;
        }
    }
    VEC_EACH (births, &population->births) {
        struct account *account = account_of(book, births->slot);
        if (account) {
            struct survivors *survivors = whole ? &account->whole : &account->running;
            survivors->changed = true;
            survivors->bound_samples += births->is_bound ? births->samples : 0;
            if (!cohorts_add(&survivors->cohorts, births->birth, births->samples, births->weight)) {
                return false;
            }
        }
    }
    return true;
}

/* Clears away what the previous update left for its table alone. */
static void turn_page(struct book *book) {
    VEC_EACH (slot, &book->gone) {
        if (account_of(book, *slot)) {
            account_close(&book->accounts.items[*slot]);
        }
    }
    book->gone.count = 0;
    if (book->has_whole) {
        VEC_EACH (account, &book->accounts) {
            account->request = (struct tally){0};
            account->whole.live = account->whole.bytes = 0;
            account->whole.bound_samples = 0;
            account->whole.cohorts.by_birth.count = 0;
            account->whole.changed = true;
        }
    }
}

bool book_enter(struct book *book, struct update *update) {
    turn_page(book);
    if (update->first) {
        close_all(book);
    }
    VEC_EACH (definition, &update->defined) {
        if (!account_open(book, definition)) {
            return false;
        }
    }
    VEC_EACH (slot, &update->gone) {
        if (!vec_push(&book->gone, *slot)) {
            return false;
        }
    }
    book->after_gap |= update->after_gap;
    book->has_whole = update->is_whole || update->event.kind == KIND_REQUEST;
    if (update->orphans.is != QUALITY_UNKNOWN) {
        book->orphans = update->orphans;
    }
    enter_allocations(book, update);
    return enter_population(book, &update->changes, false) &&
           (!update->is_whole || enter_population(book, &update->whole, true));
}

/* With too few samples to estimate the instances that died unseen, the counted ones still give a lower bound. */
static uint64_t judge(struct tally tally, enum quality *is) {
    if (*is == QUALITY_EXACT) {
        return tally.counted;
    }
    if (tally.samples + tally.counted_worth >= CENSUS_MIN_SAMPLES) {
        return tally.counted + (uint64_t)llround(tally.sampled);
    }
    *is = tally.counted ? QUALITY_AT_LEAST : QUALITY_UNKNOWN;
    return tally.counted;
}

static void fill_allocations(const struct book *book, const struct update *update, struct account *account,
                             struct census_row *row) {
    struct tally total = tally_sum(account->total, account->request);
    struct tally recent = tally_sum(account->recent, account->request);
    row->new_is = quality_worse(book->recent_is, update->allocations_are);
    row->total_is = quality_worse(book->total_is, book->after_gap ? QUALITY_AT_LEAST : update->allocations_are);
    row->total = judge(total, &row->total_is);
    row->total_samples = total.samples;
    uint64_t fresh = judge(recent, &row->new_is);
    row->new_count = fresh > account->shown_early ? fresh - account->shown_early : 0;
    row->new_samples = recent.samples;
    if (account->may_be_filler) {
        row->total_is = quality_worse(row->total_is, QUALITY_ESTIMATE);
        row->new_is = quality_worse(row->new_is, QUALITY_ESTIMATE);
    }
    if (update->event.kind == KIND_REQUEST) {
        account->shown_early += row->new_count;
    } else {
        account->shown_early = 0;
        account->recent = (struct tally){0};
    }
}

static void fill_ages(struct account *account, const struct survivors *survivors, struct census_row *row) {
    const struct cohorts *cohorts = &survivors->cohorts;
    row->birth = cohorts->birth;
    row->gens = cohorts->gens;
    row->births = cohorts->buckets.items;
    row->birth_count = cohorts->buckets.count;
    double live = (double)row->live, unexplained = live - cohorts->weight;
    bool is_complete = !row->live_samples && cohorts->samples == row->live && fabs(unexplained) < 0.5;
    /* A sample leaves a little unexplained by chance. */
    double slack = cohorts->samples ? 2 * (cohorts->weight / cohorts->samples - 1) : 0;
    account->has_unseen &= unexplained > slack + 0.5;
    row->age_samples = is_complete ? 0 : cohorts->samples;
    if (account->has_unseen) {
        row->birth = (cohorts->birth * cohorts->weight + account->unseen_birth * unexplained) / live;
        row->gens += row->gens == 0;
        row->birth_count = 0;
    }
    if (account->has_unseen || survivors->bound_samples > 0) {
        row->age_is = QUALITY_AT_LEAST;
    } else if (is_complete) {
        row->age_is = row->live_is == QUALITY_KEPT ? QUALITY_KEPT : QUALITY_EXACT;
    } else {
        row->age_is = cohorts->samples < CENSUS_MIN_SAMPLES ? QUALITY_UNKNOWN : QUALITY_ESTIMATE;
    }
}

static bool fill_survivors(const struct book *book, const struct update *update, struct account *account,
                           struct census_row *row) {
    struct survivors *survivors = update->is_whole ? &account->whole : &account->running;
    if (survivors->changed && !cohorts_summarize(&survivors->cohorts, survivors->live)) {
        return false;
    }
    survivors->changed = false;
    row->live = survivors->live;
    row->bytes = survivors->bytes;
    row->live_samples = row->live ? survivors->samples : 0;
    row->live_is = row->live ? quality_worse(update->live_is, survivors->is) : update->live_is;
    if (account->may_be_filler && !update->is_whole) {
        row->live_is = quality_worse(row->live_is, QUALITY_KEPT);
    } else if (update->from_samples) {
        row->live_is = row->live ? survivors->is : QUALITY_UNKNOWN;
    } else if (update->live_is == QUALITY_ESTIMATE && row->live_samples < CENSUS_MIN_SAMPLES) {
        row->live_is = QUALITY_UNKNOWN;
    }
    row->age_is = QUALITY_UNKNOWN;
    if (!row->live) {
        account->has_unseen = false;
        return true;
    }
    if (book->after_gap) {
        account->has_unseen = true;
        account->unseen_birth = (uint32_t)update->event.gen - (update->event.kind != KIND_REQUEST);
    }
    fill_ages(account, survivors, row);
    return true;
}

bool book_table(struct book *book, const struct update *update, struct census *census) {
    if (!vec_reserve(&book->rows, book->accounts.count)) {
        return false;
    }
    *census = (struct census){.event = update->event,
                              .live_is = update->live_is,
                              .lags = update->lags,
                              .orphans = book->orphans,
                              .rows = book->rows.items};
    VEC_EACH (account, &book->accounts) {
        if (!account->id) {
            continue;
        }
        struct census_row *row = &book->rows.items[census->row_count];
        *row = (struct census_row){.id = account->id, .name = account->name, .loader = account->loader};
        fill_allocations(book, update, account, row);
        if (!fill_survivors(book, update, account, row)) {
            return false;
        }
        census->live += row->live;
        census->bytes += row->bytes;
        census->row_count += row->live || row->total || row->total_samples;
    }
    if (update->event.kind != KIND_REQUEST) {
        book->recent_is = QUALITY_EXACT;
        book->after_gap = false;
    }
    return true;
}
