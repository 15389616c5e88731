#include "common/table_view.h"

#include "common/format.h"
#include "common/vec.h"

#include <math.h>
#include <string.h>

const char *const sort_names[SORT_COUNT] = {"bytes", "live", "new", "total", "age", "gens", "class"};

static bool matches_any(const char *const *globs, size_t count, const char *name) {
    for (size_t i = 0; i < count; i++) {
        if (glob_matches(globs[i], name)) {
            return true;
        }
    }
    return false;
}

bool name_filter_passes(const struct name_filter *filter, const char *name) {
    return (!filter->include_count || matches_any(filter->include, filter->include_count, name)) &&
           !matches_any(filter->exclude, filter->exclude_count, name);
}

static double sort_key(const struct census_row *row, enum table_sort sort) {
    bool has_age = row->live && row->age_is != QUALITY_UNKNOWN;
    switch (sort) {
    case SORT_LIVE:
        return (double)row->live;
    case SORT_NEW:
        return (double)row->new_count;
    case SORT_TOTAL:
        return (double)row->total;
    case SORT_AGE:
        return has_age ? -row->birth : -INFINITY;
    case SORT_GENS:
        return has_age ? row->gens : 0;
    default:
        return (double)row->bytes;
    }
}

static int compare_rows(const void *left, const void *right, void *sort) {
    const struct census_row *a = *(const struct census_row *const *)left, *b = *(const struct census_row *const *)right;
    int order = COMPARE(sort_key(b, *(enum table_sort *)sort), sort_key(a, *(enum table_sort *)sort));
    order = *(enum table_sort *)sort == SORT_CLASS ? strcmp(a->name, b->name) : order;
    order = order ? order : COMPARE(b->bytes, a->bytes);
    order = order ? order : COMPARE(b->total, a->total);
    order = order ? order : strcmp(a->name, b->name);
    return order ? order : COMPARE(a->id, b->id);
}

/* The agent wants 20 rows of thousands after every collection. So rows are sorted a batch at a time, and the last of
 * the best so far turns most of the others away with one comparison. */
const struct census_row **table_view_select(const struct table_view *view, const struct census *census, size_t *count) {
    size_t top = view->top && view->top < census->row_count ? view->top : census->row_count, batch = 2 * top + 1;
    const struct census_row **rows = calloc(batch, sizeof(const struct census_row *));
    if (!rows) {
        return NULL;
    }
    enum table_sort sort = view->sort;
    const struct census_row *last = NULL;
    size_t used = 0;
    for (size_t i = 0; i < census->row_count; i++) {
        const struct census_row *row = &census->rows[i];
        if ((!last || compare_rows(&row, &last, &sort) < 0) && name_filter_passes(&view->filter, row->name)) {
            rows[used++] = row;
        }
        if (used == batch) {
            qsort_r(rows, used, sizeof(const struct census_row *), compare_rows, &sort);
            used = top;
            last = rows[top - 1];
        }
    }
    qsort_r(rows, used, sizeof(const struct census_row *), compare_rows, &sort);
    *count = used < top ? used : top;
    return rows;
}
