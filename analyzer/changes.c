#include "analyzer/changes.h"

#include "analyzer/terminal.h"

enum quality quality_of_change(enum quality before, enum quality after) {
    if (before >= QUALITY_AT_LEAST || after >= QUALITY_AT_LEAST) {
        return QUALITY_UNKNOWN;
    }
    return before <= QUALITY_KEPT && after <= QUALITY_KEPT ? QUALITY_EXACT : QUALITY_ESTIMATE;
}

static bool add_change(struct changes *changes, struct change change, struct error *err) {
    change.curve[0] = (double)change.before.live;
    change.curve[1] = (double)change.after.live;
    bool differs = change_in_live(&change) || change_in_bytes(&change);
    return !differs || vec_push(&changes->items, change) || error_no_memory(err);
}

static bool sum_classes(struct class_sums *sums, struct table_choice table, struct error *err) {
    const struct census *census = series_read(table.series, table.index, err);
    return census && (class_sums_add_all(sums, census) || error_no_memory(err));
}

/* A class that a whole table lacks has no instances. */
static struct amount class_amount(const struct class_sums *sums, const char *key, const struct series_table *table) {
    const struct census_row *row = class_sums_find(sums, key);
    return row ? (struct amount){row->live, row->bytes, row->live_is}
               : (struct amount){0, 0, table->partial ? QUALITY_UNKNOWN : table->live_is};
}

bool changes_by_class(struct changes *changes, struct table_choice before, struct table_choice after,
                      struct error *err) {
    const struct class_sums *earlier = &changes->classes[0], *later = &changes->classes[1];
    bool ok = sum_classes(&changes->classes[0], before, err) && sum_classes(&changes->classes[1], after, err);
    changes->points = 2;
    changes->before_is = table_of(before)->live_is;
    changes->after_is = table_of(after)->live_is;
    for (const struct class_sums *sums = earlier; sums <= later; sums++) {
        VEC_EACH (row, &sums->rows) {
            if (ok && (sums == earlier || !class_sums_find(earlier, row->name))) {
                struct change change = {.name = row->name,
                                        .before = class_amount(earlier, row->name, table_of(before)),
                                        .after = class_amount(later, row->name, table_of(after))};
                ok = add_change(changes, change, err);
            }
        }
    }
    return ok;
}

static const struct census_site *find_site(const struct site_sums *sums, const char *key) {
    size_t number = 0;
    return names_find(&sums->keys, key, &number) ? &sums->sums.items[number].site : NULL;
}

/* A few samples say little of a site's size, but enough to compare with where the other side has many. */
static struct change site_change(const struct changes *changes, const struct census_site *before,
                                 const struct census_site *after) {
    const struct census_site *sides[] = {before, after}, *latest = after ? after : before;
    const enum quality tables_are[] = {changes->before_is, changes->after_is};
    struct amount amounts[2] = {0};
    bool known = false;
    for (size_t i = 0; i < COUNT_OF(sides); i++) {
        amounts[i] = (struct amount){sides[i] ? sides[i]->live : 0, sides[i] ? sides[i]->bytes : 0, tables_are[i]};
        known = known || (amounts[i].live && site_live_is(sides[i], tables_are[i]) != QUALITY_UNKNOWN);
    }
    for (size_t i = 0; !known && i < COUNT_OF(sides); i++) {
        amounts[i].is = amounts[i].live ? QUALITY_UNKNOWN : amounts[i].is;
    }
    return (struct change){
        .name = latest->class_name, .stack = latest->stack, .before = amounts[0], .after = amounts[1]};
}

bool changes_by_site(struct changes *changes, struct table_choice before, struct table_choice after,
                     struct site_choice choice, struct error *err) {
    /* A run's first table may come before its first sample. */
    const struct census *census = before.series == after.series ? series_read(before.series, before.index, err)
                                                                : sites_read(before.series, before.index, err);
    if (!census || !site_sums_add_all(&changes->sites[0], census, choice, err)) {
        return false;
    }
    changes->before_is = census->site_count ? census->sites_live_is : QUALITY_ESTIMATE;
    census = sites_read(after.series, after.index, err);
    if (!census || !site_sums_add_all(&changes->sites[1], census, choice, err)) {
        return false;
    }
    changes->after_is = census->sites_live_is;
    changes->points = 2;
    const struct site_sums *earlier = &changes->sites[0], *later = &changes->sites[1];
    bool ok = true;
    for (const struct site_sums *sums = earlier; sums <= later; sums++) {
        VEC_EACH (key, &sums->keys.texts) {
            const struct census_site *old = find_site(earlier, *key), *now = find_site(later, *key);
            if (ok && (old || now) && (sums == earlier || !old)) {
                ok = add_change(changes, site_change(changes, old, now), err);
            }
        }
    }
    return ok;
}

/* Puts the table's point before the last one. A class that it says nothing about stays level. */
static bool add_point(struct changes *changes, struct table_choice table, struct error *err) {
    struct class_sums sums = {0};
    bool ok = sum_classes(&sums, table, err);
    size_t at = changes->points++ - 1;
    VEC_EACH (change, &changes->items) {
        struct amount amount = class_amount(&sums, change->name, table_of(table));
        change->curve[at + 1] = change->curve[at];
        change->curve[at] = amount.is == QUALITY_UNKNOWN ? change->curve[at - 1] : (double)amount.live;
    }
    class_sums_finish(&sums);
    return ok;
}

bool changes_trace(struct changes *changes, struct table_choice before, struct table_choice after, struct error *err) {
    if (before.series != after.series || after.index < before.index + 2) {
        return true;
    }
    size_t indexes[CHANGES_MAX_POINTS - 2], reachable = 0;
    size_t count = series_pick(before.series, before.index + 1, after.index - 1, COUNT_OF(indexes), indexes);
    for (size_t i = 0; i < count; i++) {
        reachable += series_table_is_reachable(&before.series->tables.items[indexes[i]]);
    }
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++) {
        struct table_choice table = {before.series, indexes[i]};
        progress_show("Reading tables", i, count);
        /* Among reachable tables, a kept one would be a spike of garbage. */
        if (!reachable || series_table_is_reachable(table_of(table))) {
            ok = add_point(changes, table, err);
        }
    }
    return ok;
}

void changes_finish(struct changes *changes) {
    vec_finish(&changes->items);
    for (size_t i = 0; i < COUNT_OF(changes->classes); i++) {
        class_sums_finish(&changes->classes[i]);
        site_sums_finish(&changes->sites[i]);
    }
}
