/* Rows added up by class key, so that loaders, lambdas and runs fall together. A zeroed one is empty. */
#pragma once

#include "common/names.h"
#include "common/table_view.h"

struct class_sums {
    struct names keys;
    VEC(struct census_row) rows; /* By the key's number. Named by the key, and without a loader or births. */
};

/* Returns false when memory runs out. */
bool class_sums_add_all(struct class_sums *sums, const struct census *census);
/* Adds the census, and gives the sums that the view selects, as `table_view_select` does. */
const struct census_row **class_sums_select(struct class_sums *sums, const struct census *census,
                                            const struct table_view *view, size_t *count);
/* NULL if no class has that key. */
const struct census_row *class_sums_find(const struct class_sums *sums, const char *key);
void class_sums_finish(struct class_sums *sums);

/* Adds the figures of `row` to `sum`, which starts out zeroed. Gens becomes the larger of the two. */
void census_row_add(struct census_row *sum, const struct census_row *row);
/* How good the sum of two figures is. */
enum quality quality_of_sum(uint64_t a, enum quality a_is, uint64_t b, enum quality b_is);
