#include "analyzer/rows.h"

#include "analyzer/rows_format.h"
#include "analyzer/terminal.h"
#include "common/names.h"

#include <stdio.h>
#include <string.h>

#define MAX_COLUMNS 32

struct rows {
    const struct column *columns;
    size_t column_count;
    const struct arguments *arguments;
    size_t name_column, sort_column; /* `column_count` for none. */
    VEC(struct cell) cells;
    struct names texts;
    size_t printed;
    bool started;
};

/* Gives `column_count` without --sort. */
static bool find_sort(const struct column *columns, size_t column_count, const struct arguments *arguments,
                      size_t *column, struct error *err) {
    const char *words[2 * MAX_COLUMNS];
    size_t owners[2 * MAX_COLUMNS + 1], count = 0;
    for (size_t i = 0; i < column_count && i < MAX_COLUMNS; i++) {
        const char *own[] = {columns[i].name, columns[i].alias};
        for (size_t j = 0; j < COUNT_OF(own); j++) {
            if (own[j]) {
                owners[count] = i;
                words[count++] = own[j];
            }
        }
    }
    size_t choice = count;
    owners[count] = column_count;
    bool ok = arguments_choice(arguments, "sort", words, count, &choice, err);
    *column = owners[choice];
    return ok;
}

struct rows *rows_create(const struct column *columns, size_t column_count, const struct arguments *arguments,
                         struct error *err) {
    struct rows made = {.columns = columns, .column_count = column_count, .arguments = arguments};
    while (made.name_column < column_count && columns[made.name_column].type != COLUMN_NAME) {
        made.name_column++;
    }
    if (!find_sort(columns, column_count, arguments, &made.sort_column, err)) {
        return NULL;
    }
    struct rows *rows = malloc(sizeof *rows);
    if (!rows) {
        error_no_memory(err);
        return NULL;
    }
    *rows = made;
    return rows;
}

void rows_destroy(struct rows *rows) {
    if (rows) {
        vec_finish(&rows->cells);
        names_finish(&rows->texts);
        free(rows);
    }
}

bool rows_add(struct rows *rows, const struct cell *cells, struct error *err) {
    const char *name = rows->name_column < rows->column_count ? cells[rows->name_column].text : NULL;
    if (name && !name_filter_passes(&rows->arguments->filter, name)) {
        return true;
    }
    if (!vec_reserve(&rows->cells, rows->cells.count + rows->column_count)) {
        return error_no_memory(err);
    }
    struct cell *copy = rows->cells.items + rows->cells.count;
    for (size_t i = 0; i < rows->column_count; i++) {
        copy[i] = cells[i];
        copy[i].text = cells[i].text ? names_keep(&rows->texts, cells[i].text) : NULL;
        if (cells[i].text && !copy[i].text) {
            return error_no_memory(err);
        }
    }
    rows->cells.count += rows->column_count;
    return true;
}

static int cell_compare(const struct column *column, const struct cell *a, const struct cell *b) {
    if (!cell_is_known(column, a) || !cell_is_known(column, b)) {
        return cell_is_known(column, b) - cell_is_known(column, a);
    }
    if (column_is_text(column)) {
        return strcmp(a->text, b->text);
    }
    if (column->type == COLUMN_REAL) {
        return COMPARE(b->real, a->real);
    }
    return column->type == COLUMN_ORDINAL ? COMPARE(a->integer, b->integer) : COMPARE(b->integer, a->integer);
}

static int compare_rows(const void *left, const void *right, void *context) {
    const struct rows *rows = context;
    const struct cell *a = *(const struct cell *const *)left, *b = *(const struct cell *const *)right;
    int order = cell_compare(&rows->columns[rows->sort_column], a + rows->sort_column, b + rows->sort_column);
    return order ? order : COMPARE(a, b);
}

static bool print_group(struct rows *rows, bool is_last, struct error *err) {
    static bool (*const printers[])(const struct row_group *) = {
        [FORMAT_TEXT] = rows_print_text, [FORMAT_CSV] = rows_print_csv, [FORMAT_JSON] = rows_print_json};
    size_t count = rows->cells.count / rows->column_count, top = rows->arguments->top;
    const struct cell **order = calloc(count + 1, sizeof *order);
    if (!order) {
        return error_no_memory(err);
    }
    for (size_t i = 0; i < count; i++) {
        order[i] = rows->cells.items + i * rows->column_count;
    }
    if (rows->sort_column < rows->column_count) {
        qsort_r(order, count, sizeof *order, compare_rows, rows);
    }
    size_t shown = top && top < count ? top : count;
    progress_clear();
    bool ok = printers[rows->arguments->format](&(struct row_group){
        .columns = rows->columns,
        .column_count = rows->column_count,
        .rows = order,
        .row_count = shown,
        .left_out = count - shown,
        .printed = rows->printed,
        .width = rows->arguments->width,
        .is_first = !rows->started,
        .is_last = is_last,
    });
    free(order);
    rows->started = true;
    rows->printed += shown;
    rows->cells.count = 0;
    names_finish(&rows->texts);
    if (ferror(stdout)) {
        return error_errno(err, "cannot write the output");
    }
    return ok || error_no_memory(err);
}

bool rows_flush(struct rows *rows, struct error *err) {
    return print_group(rows, false, err);
}

bool rows_print(struct rows *rows, struct error *err) {
    return print_group(rows, true, err);
}
