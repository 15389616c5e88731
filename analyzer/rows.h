/* Prints a command's table on stdout as text, CSV or JSON, after --include, --exclude, --sort and --top. */
#pragma once

#include "analyzer/command.h"

enum column_type {
    COLUMN_TEXT,
    COLUMN_NAME, /* A class or method, fitted to the width in text. The filter looks at the first such column. */
    COLUMN_COUNT,
    COLUMN_SIZE,
    COLUMN_COUNT_CHANGE, /* Signed in text. */
    COLUMN_SIZE_CHANGE,
    COLUMN_REAL,
    COLUMN_ORDINAL, /* A whole number without commas, which sorts smallest first. */
    COLUMN_NOTE,    /* Lines that text shows under the row. */
};

struct column {
    const char *name;  /* In CSV and JSON, and for --sort. NULL: in text only. */
    const char *title; /* In text. NULL: in CSV and JSON only. */
    enum column_type type;
    int decimals;      /* For COLUMN_REAL. */
    const char *alias; /* Another word for --sort, or NULL. */
};

/* The column's type says which member counts. A NULL text is unknown, as is any cell of QUALITY_UNKNOWN. */
struct cell {
    const char *text;
    int64_t integer;
    double real;
    enum quality is; /* Gives the mark in text. */
};

struct rows;

/* Borrows both. Without --sort, rows keep the order in which they are added; with it, numbers come largest first.
 * Fails if --sort names no column. */
struct rows *rows_create(const struct column *columns, size_t column_count, const struct arguments *arguments,
                         struct error *err);
void rows_destroy(struct rows *rows);

/* Copies one cell per column, texts included. */
bool rows_add(struct rows *rows, const struct cell *cells, struct error *err);
/* Prints and forgets the rows added so far, as one group of a longer table. --sort and --top apply to each group. */
bool rows_flush(struct rows *rows, struct error *err);
/* Prints the remaining rows and ends the table. Without any rows, text prints nothing. */
bool rows_print(struct rows *rows, struct error *err);

static inline struct cell cell_count(uint64_t count, enum quality is) {
    return (struct cell){.integer = (int64_t)count, .is = is};
}

/* Unknown if negative, as the figures of a `struct census_event` are. */
static inline struct cell cell_measured(double value) {
    return (struct cell){.real = value, .is = value < 0 ? QUALITY_UNKNOWN : QUALITY_EXACT};
}
