#include "common/class_sums.h"

#include "common/class_name.h"

/* An unknown part's figure is 0, or what its few samples suggest. */
static enum quality quality_beside_unknown(uint64_t known, enum quality known_is, uint64_t unknown) {
    if (unknown >= known) {
        return QUALITY_UNKNOWN;
    }
    if (known_is == QUALITY_EXACT) {
        return unknown ? QUALITY_ESTIMATE : QUALITY_AT_LEAST;
    }
    return known_is;
}

enum quality quality_of_sum(uint64_t a, enum quality a_is, uint64_t b, enum quality b_is) {
    if (a_is == b_is) {
        return a_is;
    }
    if (a_is == QUALITY_UNKNOWN || b_is == QUALITY_UNKNOWN) {
        return a_is == QUALITY_UNKNOWN ? quality_beside_unknown(b, b_is, a) : quality_beside_unknown(a, a_is, b);
    }
    /* Whatever else it is, a sum that may hold dead objects is no evidence of growth. */
    if (a_is == QUALITY_KEPT || b_is == QUALITY_KEPT) {
        return QUALITY_KEPT;
    }
    return a_is == QUALITY_AT_LEAST || b_is == QUALITY_AT_LEAST ? QUALITY_AT_LEAST : QUALITY_ESTIMATE;
}

/* The mean covers the instances whose ages are known. It stands for all, as an estimate, if they are the most. */
static void add_ages(struct census_row *sum, const struct census_row *row) {
    if (!sum->live || (sum->age_is == QUALITY_UNKNOWN) != (row->age_is == QUALITY_UNKNOWN)) {
        bool mixed = sum->live && row->live;
        if (row->live >= sum->live) {
            sum->birth = row->birth;
            sum->age_is = row->age_is;
        }
        sum->age_is = mixed && sum->age_is == QUALITY_EXACT ? QUALITY_ESTIMATE : sum->age_is;
    } else if (row->live) {
        sum->birth += (row->birth - sum->birth) * (double)row->live / ((double)sum->live + (double)row->live);
        sum->age_is = quality_of_sum(sum->live, sum->age_is, row->live, row->age_is);
    }
    sum->gens = row->gens > sum->gens ? row->gens : sum->gens;
    sum->age_samples += row->age_samples;
}

void census_row_add(struct census_row *sum, const struct census_row *row) {
    add_ages(sum, row);
    sum->total_is = quality_of_sum(sum->total, sum->total_is, row->total, row->total_is);
    sum->new_is = quality_of_sum(sum->new_count, sum->new_is, row->new_count, row->new_is);
    sum->live_is = quality_of_sum(sum->live, sum->live_is, row->live, row->live_is);
    sum->total += row->total;
    sum->new_count += row->new_count;
    sum->live += row->live;
    sum->bytes += row->bytes;
    sum->total_samples += row->total_samples;
    sum->new_samples += row->new_samples;
    sum->live_samples += row->live_samples;
}

static bool add_row(struct class_sums *sums, const struct census_row *row) {
    char *key = class_key_create(row->name);
    size_t number = 0;
    bool ok = key && names_add(&sums->keys, key, &number) && vec_extend(&sums->rows, number + 1);
    free(key);
    if (ok) {
        struct census_row *sum = &sums->rows.items[number];
        census_row_add(sum, row);
        sum->id = number + 1;
        sum->name = sums->keys.texts.items[number];
        sum->loader = "";
    }
    return ok;
}

bool class_sums_add_all(struct class_sums *sums, const struct census *census) {
    for (size_t i = 0; i < census->row_count; i++) {
        if (!add_row(sums, &census->rows[i])) {
            return false;
        }
    }
    return true;
}

const struct census_row **class_sums_select(struct class_sums *sums, const struct census *census,
                                            const struct table_view *view, size_t *count) {
    if (!class_sums_add_all(sums, census)) {
        return NULL;
    }
    return table_view_select(view, &(struct census){.rows = sums->rows.items, .row_count = sums->rows.count}, count);
}

const struct census_row *class_sums_find(const struct class_sums *sums, const char *key) {
    size_t number = 0;
    return names_find(&sums->keys, key, &number) ? &sums->rows.items[number] : NULL;
}

void class_sums_finish(struct class_sums *sums) {
    names_finish(&sums->keys);
    vec_finish(&sums->rows);
}
