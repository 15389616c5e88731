#include "analyzer/rows.h"
#include "analyzer/series.h"

static const struct column columns[] = {
    {"gen", "Gen", COLUMN_ORDINAL, 0, NULL},
    {"kind", "Kind", COLUMN_NAME, 0, NULL},
    {"time_s", "Time (s)", COLUMN_REAL, 2, "time"},
    {"pause_ms", "Pause (ms)", COLUMN_REAL, 2, "pause"},
    {"gcprof_ms", "gcprof (ms)", COLUMN_REAL, 2, "gcprof"},
    {"live", "Live", COLUMN_COUNT, 0, NULL},
    {"bytes", "Bytes", COLUMN_SIZE, 0, NULL},
    {"live_is", "Quality", COLUMN_TEXT, 0, NULL},
    {"heap_before", "Heap before", COLUMN_SIZE, 0, NULL},
    {"heap_after", "Heap after", COLUMN_SIZE, 0, NULL},
};

static struct cell heap_cell(int64_t bytes) {
    return (struct cell){.integer = bytes, .is = bytes < 0 ? QUALITY_UNKNOWN : QUALITY_EXACT};
}

static bool add_table(struct rows *rows, const struct series_table *table, struct error *err) {
    const struct census_event *event = &table->event;
    const struct cell cells[COUNT_OF(columns)] = {
        cell_count(event->gen, QUALITY_EXACT),
        {.text = kind_names[event->kind]},
        cell_measured(event->time_s),
        cell_measured(event->pause_ms),
        cell_measured(event->gcprof_ms),
        cell_count(table->live, table->live_is),
        cell_count(table->bytes, table->live_is),
        {.text = quality_names[table->live_is]},
        heap_cell(event->heap_before),
        heap_cell(event->heap_after),
    };
    return rows_add(rows, cells, err);
}

static int run(const struct arguments *given, struct error *err) {
    struct arguments arguments = *given;
    arguments.top = arguments_get(given, "top") ? given->top : 0;
    struct rows *rows = rows_create(columns, COUNT_OF(columns), &arguments, err);
    struct series *series = rows ? series_open(arguments.operands[0], err) : NULL;
    bool ok = series != NULL;
    for (size_t i = 0; ok && i < series->tables.count; i++) {
        ok = (series->is_chosen && i != series->chosen) || add_table(rows, &series->tables.items[i], err);
    }
    ok = ok && rows_print(rows, err);
    series_destroy(series);
    rows_destroy(rows);
    return status_of(ok);
}

const struct command command_gcs = {
    .name = "gcs",
    .usage = "INPUT",
    .summary = "One line per collection",
    .details = "--include and --exclude look at the kind: young, mixed, full, cycle or request.",
    .min_operands = 1,
    .max_operands = 1,
    .prints_table = true,
    .run = run,
};
