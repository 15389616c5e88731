#include "analyzer/follow.h"
#include "analyzer/rows.h"
#include "analyzer/series.h"
#include "analyzer/terminal.h"
#include "common/text_table.h"

#include <unistd.h>

#define CLEAR_SCREEN "\033[H\033[J"
/* What a table takes beside its rows, with a few sites. */
#define FRAME_LINES 12

static const struct column columns[] = {
    {"gen", NULL, COLUMN_ORDINAL, 0, NULL},       {"class", NULL, COLUMN_NAME, 0, NULL},
    {"loader", NULL, COLUMN_TEXT, 0, NULL},       {"total", NULL, COLUMN_COUNT, 0, NULL},
    {"new", NULL, COLUMN_COUNT, 0, NULL},         {"live", NULL, COLUMN_COUNT, 0, NULL},
    {"bytes", NULL, COLUMN_SIZE, 0, NULL},        {"avg_age", NULL, COLUMN_REAL, 2, NULL},
    {"gens", NULL, COLUMN_COUNT, 0, NULL},        {"new_is", NULL, COLUMN_TEXT, 0, NULL},
    {"live_is", NULL, COLUMN_TEXT, 0, NULL},      {"age_is", NULL, COLUMN_TEXT, 0, NULL},
    {"total_is", NULL, COLUMN_TEXT, 0, NULL},     {"total_samples", NULL, COLUMN_COUNT, 0, NULL},
    {"new_samples", NULL, COLUMN_COUNT, 0, NULL}, {"live_samples", NULL, COLUMN_COUNT, 0, NULL},
    {"age_samples", NULL, COLUMN_COUNT, 0, NULL},
};

struct show {
    struct table_view view;
    struct arguments unshaped; /* The view has already chosen and ordered what goes to `rows`. */
    struct rows *rows;         /* NULL for text. */
};

static bool add_row(struct rows *rows, const struct census *census, const struct census_row *row, struct error *err) {
    const struct cell cells[COUNT_OF(columns)] = {
        cell_count(census->event.gen, QUALITY_EXACT),
        {.text = row->name},
        {.text = *row->loader ? row->loader : NULL},
        cell_count(row->total, row->total_is),
        cell_count(row->new_count, row->new_is),
        cell_count(row->live, row->live_is),
        cell_count(row->bytes, row->live_is),
        {.real = census_age(census, row->birth), .is = row->live ? row->age_is : QUALITY_UNKNOWN},
        cell_count(row->gens, row->age_is),
        {.text = quality_names[row->new_is]},
        {.text = quality_names[row->live_is]},
        {.text = quality_names[row->age_is]},
        {.text = quality_names[row->total_is]},
        {.integer = row->total_samples},
        {.integer = row->new_samples},
        {.integer = row->live_samples},
        {.integer = row->age_samples},
    };
    return rows_add(rows, cells, err);
}

static bool show_table(const struct show *show, struct series *series, size_t index, struct error *err) {
    const struct census *census = series_read(series, index, err);
    if (!census) {
        return false;
    }
    if (!show->rows) {
        progress_clear();
        return text_table_print(stdout, census, &show->view) || error_errno(err, "cannot write the output");
    }
    size_t count = 0;
    const struct census_row **chosen = table_view_select(&show->view, census, &count);
    bool ok = chosen || error_no_memory(err);
    for (size_t i = 0; chosen && ok && i < count; i++) {
        ok = add_row(show->rows, census, chosen[i], err);
    }
    free(chosen);
    return ok && rows_flush(show->rows, err);
}

static bool show_input(const struct show *show, const char *operand, bool all, struct error *err) {
    struct series *series = series_open(operand, err);
    bool ok = series && (all || show_table(show, series, series->chosen, err));
    for (size_t i = 0; ok && all && i < series->tables.count; i++) {
        progress_show("Reading tables", i, series->tables.count);
        ok = show_table(show, series, i, err);
    }
    series_destroy(series);
    return ok;
}

/* A terminal shows the latest table in place, like top. Anything else gets every table as it comes. */
static bool follow(struct show *show, const struct arguments *arguments, struct error *err) {
    struct follower follower = {.path = arguments->operands[0]};
    bool in_place = !show->rows && isatty(STDOUT_FILENO), all = arguments_get(arguments, "all"), ok = true;
    for (size_t first = 0; ok && (ok = follower_wait(&follower, &first, err)) && first != SIZE_MAX; all = false) {
        size_t count = follower.series->tables.count;
        if (in_place) {
            progress_clear();
            fputs(CLEAR_SCREEN, stdout);
            if (!arguments_get(arguments, "top") && terminal_lines() > FRAME_LINES) {
                show->view.top = terminal_lines() - FRAME_LINES;
            }
        }
        for (size_t i = in_place ? count - 1 : all ? 0 : first; ok && i < count; i++) {
            ok = show_table(show, follower.series, i, err);
        }
        ok = ok && (fflush(stdout) == 0 || error_errno(err, "cannot write the output"));
    }
    follower_finish(&follower);
    return ok;
}

static int run(const struct arguments *arguments, struct error *err) {
    struct show show = {.unshaped = {.format = arguments->format}};
    bool ok = arguments_view(arguments, &show.view, err);
    if (ok && arguments->format != FORMAT_TEXT) {
        show.rows = rows_create(columns, COUNT_OF(columns), &show.unshaped, err);
        ok = show.rows != NULL;
    }
    ok = ok &&
         (arguments_get(arguments, "follow")
              ? follow(&show, arguments, err)
              : show_input(&show, arguments->operands[0], arguments_get(arguments, "all"), err)) &&
         (!show.rows || rows_print(show.rows, err));
    rows_destroy(show.rows);
    return status_of(ok);
}

const struct command command_show = {
    .name = "show",
    .usage = "INPUT [--all] [--follow]",
    .summary = "One summary, or all of them",
    .details = "--sort takes bytes, live, new, total, age, gens or class.",
    .min_operands = 1,
    .max_operands = 1,
    .options =
        (const struct command_option[]){
            {"all", 'a', NULL, "Show every table"},
            {"follow", 'f', NULL, "Show new tables as the agent writes them, until Ctrl-C"},
            {0},
        },
    .prints_table = true,
    .run = run,
};
