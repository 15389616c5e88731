#include "analyzer/changes_table.h"
#include "analyzer/terminal.h"
#include "common/format.h"
#include "common/text.h"

#include <inttypes.h>
#include <unistd.h>

/* Two tables of one file share a series, so that it is unpacked and listed once. */
static bool open_tables(const struct arguments *arguments, struct table_choice *before, struct table_choice *after,
                        struct error *err) {
    struct series *series = before->series = after->series = series_open(arguments->operands[0], err);
    if (!series) {
        return false;
    }
    size_t last = series->tables.count - 1;
    before->index = series->chosen;
    if (arguments->operand_count == 1) {
        before->index = series->chosen == last ? 0 : series->chosen;
        after->index = last;
        return last > 0 || error_set(err, "%s: it holds only one table; give a second input to compare it with",
                                     series->input.name);
    }
    if (series_is_named(series, arguments->operands[1])) {
        after->series = series;
        bool ok = series_choose(series, arguments->operands[1], err);
        after->index = series->chosen;
        return ok;
    }
    after->series = series_open(arguments->operands[1], err);
    after->index = after->series ? after->series->chosen : 0;
    return after->series != NULL;
}

static void print_side(const char *label, struct table_choice choice) {
    const struct series_table *table = table_of(choice);
    fputs(label, stdout);
    text_print(stdout, choice.series->input.name);
    if (choice.series->source == SOURCE_RECORDING || choice.series->source == SOURCE_TEXT) {
        printf(", GC %" PRIu64 " (%s)", table->event.gen, kind_names[table->event.kind]);
    } else if (choice.series->tables.count > 1) {
        printf(", histogram %" PRIu64, table->event.gen);
    }
    if (table->event.time_s >= 0) {
        printf(" at %s", format_duration(table->event.time_s).text);
    }
    printf(": %s objects, %s%s\n", format_marked(format_count(table->live), table->live_is).text,
           format_marked(format_size(table->bytes), table->live_is).text,
           table->live_is == QUALITY_KEPT ? ", kept" : "");
}

static void print_sides(struct table_choice before, struct table_choice after) {
    const struct series_table *a = table_of(before), *b = table_of(after);
    enum quality is = quality_of_change(a->live_is, b->live_is);
    progress_clear();
    print_side("Before: ", before);
    print_side("After:  ", after);
    if (is != QUALITY_UNKNOWN) {
        printf("Change: %s objects, %s\n", format_marked(format_count_change((int64_t)(b->live - a->live)), is).text,
               format_marked(format_size_change((int64_t)(b->bytes - a->bytes)), is).text);
    }
    putchar('\n');
}

/* The Gen of the reachable table nearest to this one. */
static bool nearest_reachable(struct table_choice choice, uint64_t *gen) {
    const struct series_table *tables = choice.series->tables.items;
    size_t count = choice.series->tables.count;
    for (size_t apart = 0; apart < count; apart++) {
        const size_t sides[] = {choice.index - apart, choice.index + apart};
        for (size_t i = 0; i < COUNT_OF(sides); i++) {
            if (sides[i] < count && series_table_is_reachable(&tables[sides[i]])) {
                *gen = tables[sides[i]].event.gen;
                return true;
            }
        }
    }
    return false;
}

static void print_note(const char *note, enum output_format format) {
    if (format == FORMAT_TEXT) {
        printf("Note: %s.\n", note);
    } else {
        say("%s", note);
    }
}

static void print_notes(const struct changes *changes, struct table_choice before, struct table_choice after,
                        enum output_format format) {
    char note[256];
    uint64_t from = 0, to = 0;
    if (changes->before_is == QUALITY_KEPT || changes->after_is == QUALITY_KEPT) {
        snprintf(note, sizeof note, "this compares %s with %s figures, and kept ones may include dead objects",
                 quality_names[changes->before_is], quality_names[changes->after_is]);
        print_note(note, format);
        if (nearest_reachable(before, &from) && nearest_reachable(after, &to) &&
            (before.series != after.series || from != to)) {
            snprintf(note, sizeof note, "the nearest tables without dead objects are @%" PRIu64 " and @%" PRIu64, from,
                     to);
            print_note(note, format);
        }
    }
    if (table_of(before)->partial || table_of(after)->partial) {
        print_note("a table lists only its top classes, so the figures of the others are unknown there", format);
    }
}

static bool read_style(struct changes_style *style, struct site_choice *choice, const struct arguments *arguments,
                       struct error *err) {
    static const char *const units[] = {"class", "site"};
    size_t unit = 0;
    if (!arguments_choice(arguments, "by", units, COUNT_OF(units), &unit, err) ||
        !site_choice_read(choice, arguments, err)) {
        return false;
    }
    bool class_text = unit == 0 && arguments->format == FORMAT_TEXT;
    *style = (struct changes_style){
        .by_site = unit == 1,
        .grouping = choice->grouping,
        .fold = class_text && !arguments_get(arguments, "no-fold") && !arguments->sort,
        .trend = class_text && (arguments_get(arguments, "trend") || isatty(STDOUT_FILENO)),
    };
    if (!style->by_site && (arguments_get(arguments, "group") || arguments_get(arguments, "min-age"))) {
        return error_set(err, "--group and --min-age need --by site");
    }
    return changes_table_check(arguments, style->by_site, err);
}

static int run(const struct arguments *arguments, struct error *err) {
    struct changes_style style;
    struct site_choice choice;
    struct table_choice before = {0}, after = {0};
    struct changes changes = {0};
    bool ok = read_style(&style, &choice, arguments, err) && open_tables(arguments, &before, &after, err) &&
              (style.by_site ? changes_by_site(&changes, before, after, choice, err)
                             : changes_by_class(&changes, before, after, err)) &&
              (!(style.fold || style.trend) || changes_trace(&changes, before, after, err));
    if (ok) {
        style.main_class = table_of(after)->run->main_class;
        if (arguments->format == FORMAT_TEXT) {
            print_sides(before, after);
        }
        ok = changes_table_print(&changes, &style, arguments, err);
        print_notes(&changes, before, after, arguments->format);
    }
    changes_finish(&changes);
    if (after.series != before.series) {
        series_destroy(after.series);
    }
    series_destroy(before.series);
    return status_of(ok);
}

const struct command command_diff = {
    .name = "diff",
    .usage = "A [B]",
    .summary = "What grew and shrank",
    .details = "With one input, compares its first table, or the one that A@N picks, with its last.",
    .min_operands = 1,
    .max_operands = 2,
    .options =
        (const struct command_option[]){
            {"by", 0, "class|site", "Compare classes (the default) or allocation sites"},
            SITE_CHOICE_OPTIONS,
            {"no-fold", 0, NULL, "Give classes that change in step a row each"},
            {"trend", 0, NULL, "Draw each row's trend even if the output is no terminal"},
            {0},
        },
    .prints_table = true,
    .run = run,
};
