/* Rows for other programs: CSV and JSON. */
#include "analyzer/rows_format.h"
#include "common/format.h"
#include "common/json_line.h"
#include "common/text.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

#define DECIMALS 6

static void print_csv_text(const char *text) {
    bool quoted = strpbrk(text, ",\"\r\n") != NULL;
    if (quoted) {
        putchar_unlocked('"');
    }
    /* A spreadsheet would run such a name as a formula. */
    if (*text && strchr("=+-@\t\r", *text)) {
        putchar_unlocked('\'');
    }
    for (; *text; text++) {
        if (*text == '"') {
            putchar_unlocked('"');
        }
        putchar_unlocked(*text);
    }
    if (quoted) {
        putchar_unlocked('"');
    }
}

static void print_csv_real(double value) {
    struct figure figure = format_fixed(value, DECIMALS);
    size_t length = strlen(figure.text);
    while (strchr(figure.text, '.') && strchr(".0", figure.text[length - 1])) {
        figure.text[--length] = '\0';
    }
    fputs_unlocked(figure.text, stdout);
}

static bool print_csv_cell(const struct column *column, const struct cell *cell, bool on_terminal) {
    if (!cell_is_known(column, cell)) {
        return true;
    }
    if (column->type == COLUMN_REAL) {
        print_csv_real(cell->real);
    } else if (!column_is_text(column)) {
        printf("%" PRId64, cell->integer);
    } else if (!on_terminal) {
        print_csv_text(cell->text);
    } else {
        char *printable = text_create_printable(cell->text);
        if (!printable) {
            return false;
        }
        print_csv_text(printable);
        free(printable);
    }
    return true;
}

/* Prints the header if `cells` is NULL. */
static bool print_csv_line(const struct row_group *group, const struct cell *cells, bool on_terminal) {
    bool ok = true, first = true;
    for (size_t i = 0; ok && i < group->column_count; i++) {
        const struct column *column = &group->columns[i];
        if (column->name) {
            fputs_unlocked(first ? "" : ",", stdout);
            fputs_unlocked(cells ? "" : column->name, stdout);
            ok = !cells || print_csv_cell(column, &cells[i], on_terminal);
            first = false;
        }
    }
    putchar_unlocked('\n');
    return ok;
}

bool rows_print_csv(const struct row_group *group) {
    bool on_terminal = isatty(STDOUT_FILENO), ok = !group->is_first || print_csv_line(group, NULL, on_terminal);
    for (size_t i = 0; ok && i < group->row_count; i++) {
        ok = print_csv_line(group, group->rows[i], on_terminal);
    }
    return ok;
}

static json_t *json_of(const struct column *column, const struct cell *cell) {
    if (!cell_is_known(column, cell) || (column->type == COLUMN_REAL && !isfinite(cell->real))) {
        return json_null();
    }
    if (column->type == COLUMN_REAL) {
        double scale = pow(10, DECIMALS);
        return json_real(round(cell->real * scale) / scale);
    }
    return column_is_text(column) ? json_text(cell->text) : json_integer(cell->integer);
}

static bool print_json_row(const struct row_group *group, const struct cell *cells, size_t flags) {
    json_t *object = json_object();
    bool ok = true;
    for (size_t i = 0; ok && i < group->column_count; i++) {
        const struct column *column = &group->columns[i];
        ok = !column->name || json_object_set_new(object, column->name, json_of(column, &cells[i])) == 0;
    }
    ok = ok && json_dumpf(object, stdout, flags) == 0;
    json_decref(object);
    return ok;
}

bool rows_print_json(const struct row_group *group) {
    size_t flags = JSON_REAL_PRECISION(15) | (isatty(STDOUT_FILENO) ? JSON_ENSURE_ASCII : 0);
    bool ok = true;
    fputs(group->is_first ? "[" : "", stdout);
    for (size_t i = 0; ok && i < group->row_count; i++) {
        fputs(group->printed + i ? ",\n  " : "\n  ", stdout);
        ok = print_json_row(group, group->rows[i], flags);
    }
    if (group->is_last) {
        puts(group->printed + group->row_count ? "\n]" : "]");
    }
    return ok;
}
