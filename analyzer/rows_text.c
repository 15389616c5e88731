#include "analyzer/rows_format.h"
#include "common/class_name.h"
#include "common/format.h"

#include <inttypes.h>
#include <string.h>

#define GAP 2
#define NARROWEST_NAMES 16

static struct figure figure_of(const struct column *column, const struct cell *cell) {
    struct figure figure;
    switch (column->type) {
    case COLUMN_COUNT:
        return format_count((uint64_t)cell->integer);
    case COLUMN_SIZE:
        return format_size((uint64_t)cell->integer);
    case COLUMN_COUNT_CHANGE:
        return format_count_change(cell->integer);
    case COLUMN_SIZE_CHANGE:
        return format_size_change(cell->integer);
    case COLUMN_REAL:
        return format_fixed(cell->real, column->decimals);
    default:
        snprintf(figure.text, sizeof figure.text, "%" PRId64, cell->integer);
        return figure;
    }
}

static char *cell_text_create(const struct column *column, const struct cell *cell, size_t room) {
    if (!cell_is_known(column, cell)) {
        return strdup(cell->is == QUALITY_UNKNOWN ? "?" : "");
    }
    if (column_is_text(column)) {
        return class_name_fit(cell->text, column->type == COLUMN_NAME ? room : SIZE_MAX);
    }
    return strdup(format_marked(figure_of(column, cell), cell->is).text);
}

/* The width of the widest cell, once names are fitted to `room`. 0 if there is nothing to show. */
static bool measure(const struct row_group *group, size_t index, size_t room, size_t *width) {
    const struct column *column = &group->columns[index];
    *width = 0;
    for (size_t i = 0; column->title && column->type != COLUMN_NOTE && i < group->row_count; i++) {
        char *text = cell_text_create(column, &group->rows[i][index], room);
        if (!text) {
            return false;
        }
        size_t needed = text_width(text) < room ? text_width(text) : room;
        *width = needed > *width ? needed : *width;
        free(text);
    }
    *width = *width && *width < text_width(column->title) ? text_width(column->title) : *width;
    return true;
}

/* The most that a column of names may take, if those that need less leave the rest to the others. */
static size_t room_for_names(const struct row_group *group, const size_t *widths) {
    size_t room = 0;
    for (size_t i = 0; i < group->column_count; i++) {
        room = widths[i] > room ? widths[i] : room;
    }
    for (; room > NARROWEST_NAMES; room--) {
        size_t total = 0;
        for (size_t i = 0; i < group->column_count; i++) {
            size_t width = group->columns[i].type == COLUMN_NAME && widths[i] > room ? room : widths[i];
            total += width ? width + GAP : 0;
        }
        if (total <= group->width + GAP) {
            break;
        }
    }
    return room;
}

/* Prints the titles if `cells` is NULL. A cell that is too wide pushes only as much of its line as it must. */
static bool print_line(const struct row_group *group, const size_t *widths, const struct cell *cells) {
    size_t at = 0, start = 0;
    for (size_t i = 0; i < group->column_count; i++) {
        const struct column *column = &group->columns[i];
        if (!widths[i]) {
            continue;
        }
        char *text = cells ? cell_text_create(column, &cells[i], widths[i]) : strdup(column->title);
        if (!text) {
            return false;
        }
        size_t width = text_width(text), from = column_is_text(column) ? start : start + widths[i] - width;
        if (width) {
            from = at && from < at + GAP ? at + GAP : from;
            printf("%*s%s", (int)(from - at), "", text);
            at = from + width;
        }
        start += widths[i] + GAP;
        free(text);
    }
    putchar('\n');
    return true;
}

static bool print_notes(const struct row_group *group, const struct cell *cells) {
    for (size_t i = 0; i < group->column_count; i++) {
        if (group->columns[i].type != COLUMN_NOTE || !cells[i].text) {
            continue;
        }
        char *note = strdup(cells[i].text), *rest = NULL;
        if (!note) {
            return false;
        }
        for (const char *line = strtok_r(note, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
            fputs("    ", stdout);
            text_print(stdout, line);
            putchar('\n');
        }
        free(note);
    }
    return true;
}

bool rows_print_text(const struct row_group *group) {
    if (!group->row_count) {
        return true;
    }
    size_t *widths = calloc(group->column_count, sizeof *widths);
    bool ok = widths != NULL;
    for (size_t i = 0; ok && i < group->column_count; i++) {
        ok = measure(group, i, SIZE_MAX, &widths[i]);
    }
    size_t room = ok ? room_for_names(group, widths) : 0;
    for (size_t i = 0; ok && i < group->column_count; i++) {
        ok = group->columns[i].type != COLUMN_NAME || measure(group, i, room, &widths[i]);
    }
    ok = ok && print_line(group, widths, NULL);
    for (size_t i = 0; ok && i < group->row_count; i++) {
        ok = print_line(group, widths, group->rows[i]) && print_notes(group, group->rows[i]);
    }
    if (ok && group->left_out) {
        printf("(%s more; --top 0 shows all)\n", format_count(group->left_out).text);
    }
    free(widths);
    return ok;
}
