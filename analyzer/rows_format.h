/* The three ways to print the rows that rows.c has chosen. */
#pragma once

#include "analyzer/rows.h"

struct row_group {
    const struct column *columns;
    size_t column_count;
    const struct cell *const *rows;
    size_t row_count;
    size_t left_out; /* By --top. */
    size_t printed;  /* In earlier groups. */
    size_t width;
    bool is_first, is_last;
};

/* These return false when memory runs out. */
bool rows_print_text(const struct row_group *group);
bool rows_print_csv(const struct row_group *group);
bool rows_print_json(const struct row_group *group);

static inline bool column_is_text(const struct column *column) {
    return column->type == COLUMN_TEXT || column->type == COLUMN_NAME || column->type == COLUMN_NOTE;
}

static inline bool cell_is_known(const struct column *column, const struct cell *cell) {
    return cell->is != QUALITY_UNKNOWN && (cell->text || !column_is_text(column));
}
