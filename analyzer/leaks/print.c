#include "analyzer/leaks/print.h"

#include "analyzer/graph/path_text.h"
#include "analyzer/rows.h"
#include "analyzer/terminal.h"
#include "common/format.h"
#include "common/text.h"

#include <math.h>
#include <string.h>

#define LABEL_WIDTH 14
#define PATHS_SHOWN 2

static const struct column columns[] = {
    {.name = "class", .type = COLUMN_NAME},
    {.name = "bytes", .type = COLUMN_SIZE},
    {.name = "bytes_per_gc", .type = COLUMN_SIZE},
    {.name = "gens", .type = COLUMN_COUNT},
    {.name = "live", .type = COLUMN_COUNT},
    {.name = "class_bytes", .type = COLUMN_SIZE},
    {.name = "bytes_per_s", .type = COLUMN_REAL, .decimals = 1},
    {.name = "full_in_s", .type = COLUMN_REAL},
    {.name = "classes", .type = COLUMN_COUNT},
    {.name = "method", .type = COLUMN_TEXT},
    {.name = "retained", .type = COLUMN_SIZE},
    {.name = "path", .type = COLUMN_TEXT},
    {.name = "evidence", .type = COLUMN_TEXT},
    {.name = "input", .type = COLUMN_TEXT},
};

static struct cell whole_cell(double value) {
    return fabs(value) < 0x1p63 ? (struct cell){.integer = llround(value)} : (struct cell){.is = QUALITY_UNKNOWN};
}

static struct cell real_cell(double value) {
    return isfinite(value) ? (struct cell){.real = value} : (struct cell){.is = QUALITY_UNKNOWN};
}

static const char *path_in_one_line(struct inquiry *inquiry, const struct dump_answer *held) {
    const char *text = NULL;
    for (size_t i = 0; held->path_count && i < held->paths[0].step_count; i++) {
        text = inquiry_text(inquiry, "%s%s%s", i ? text : "", i ? " > " : "", held->paths[0].steps[i].field);
    }
    return text;
}

static bool add_row(struct inquiry *inquiry, const struct finding *finding, struct rows *rows, struct error *err) {
    const struct suspect *suspect = finding->suspect;
    const struct track *track = suspect_leader(suspect)->track;
    size_t last = finding->verdict->history.marks[MARK_END];
    const struct cell cells[COUNT_OF(columns)] = {
        {.text = track->name},
        whole_cell(suspect->bytes),
        whole_cell(suspect->bytes_per_gc),
        whole_cell(track->latest.age_is == QUALITY_UNKNOWN ? NAN : (double)track->latest.gens),
        whole_cell(track->live[last]),
        whole_cell(track->bytes[last]),
        real_cell(finding->verdict->timeline->timed ? suspect->rate : NAN),
        real_cell(finding->full_in_s),
        whole_cell((double)suspect->members.count),
        {.text = finding->site_count ? finding->sites[0].method : NULL},
        whole_cell(finding->held.count ? (double)finding->held.retained : NAN),
        {.text = path_in_one_line(inquiry, &finding->held)},
        {.text = finding->evidence},
        {.text = verdict_last(finding->verdict)->series->input.name},
    };
    return rows_add(rows, cells, err);
}

static bool print_table(struct inquiry *inquiry, const struct arguments *arguments, struct error *err) {
    /* No rows must not pass for no leak where nobody knows. */
    VEC_EACH (summary, &inquiry->summaries) {
        if (summary->verdict->outcome != OUTCOME_LEAK && summary->verdict->outcome != OUTCOME_HEALTHY) {
            say("%s: %s. %s %s", summary->name, summary->headline, summary->notes[0],
                summary->note_count > 1 ? summary->notes[1] : "");
        }
    }
    struct rows *rows = rows_create(columns, COUNT_OF(columns), arguments, err);
    bool printed = rows;
    VEC_EACH (finding, &inquiry->findings) {
        printed = printed && add_row(inquiry, finding, rows, err);
    }
    printed = printed && rows_print(rows, err);
    rows_destroy(rows);
    return printed;
}

static void print_line(const char *text) {
    text_print(stdout, text);
    putchar('\n');
}

static void print_labelled(const char *label, const char *text) {
    if (*text) {
        printf("   %-*s", LABEL_WIDTH - 3, label);
        print_line(text);
    }
}

static void print_wrapped(struct inquiry *inquiry, const char *label, const char *text, size_t width) {
    size_t room = width > LABEL_WIDTH + 40 ? width - LABEL_WIDTH : 40;
    for (; *text; label = "") {
        size_t length = strcspn(text, " ");
        while (text[length] && length + 1 + strcspn(text + length + 1, " ") <= room) {
            length += 1 + strcspn(text + length + 1, " ");
        }
        print_labelled(label, inquiry_text(inquiry, "%.*s", (int)length, text));
        text += length + (text[length] == ' ');
    }
}

static void print_held(struct inquiry *inquiry, const struct dump_answer *held) {
    if (held->count == 0) {
        print_labelled("Retains", "nothing: the dump has no reachable instance. Is it from the same run?");
        return;
    }
    print_labelled("Retains", inquiry_text(inquiry, "%s in the dump, with %s instances, held by",
                                           format_size(held->retained).text, format_count(held->count).text));
    for (size_t i = 0; i < held->path_count && i < PATHS_SHOWN && (i == 0 || held->paths[i].share >= 0.1); i++) {
        path_print(stdout, &held->paths[i], LABEL_WIDTH);
    }
}

static void print_finding(struct inquiry *inquiry, const struct finding *finding, size_t rank, size_t width) {
    const struct suspect *suspect = finding->suspect;
    const struct track *track = suspect_leader(suspect)->track;
    putchar('\n');
    print_line(inquiry_text(inquiry, "%zu. %s", rank, track->name));
    print_wrapped(inquiry, "Evidence", finding->evidence, width);
    bool estimated = suspect->members.count > 1 || track->latest.live_is == QUALITY_ESTIMATE ||
                     suspect->bytes < (double)track->latest.bytes - 1;
    print_labelled("Size", inquiry_text(inquiry, "%s%s, %s", estimated ? "~" : "",
                                        format_size((uint64_t)whole_cell(suspect->bytes).integer).text, finding->pace));
    print_wrapped(inquiry, "Includes", finding->companions, width);
    print_labelled("Heap full", finding->full);
    for (size_t i = 0; i < finding->site_count; i++) {
        print_labelled(i ? "" : "Allocated",
                       inquiry_text(inquiry, "%3.0f%%  %s", 100 * finding->sites[i].share, finding->sites[i].place));
    }
    if (inquiry->dump) {
        print_held(inquiry, &finding->held);
    }
    print_labelled("Next", finding->next);
}

static double sort_figure(const struct finding *finding, size_t column) {
    const struct track *track = suspect_leader(finding->suspect)->track;
    const double figures[] = {0, finding->suspect->bytes, finding->suspect->rate, track->latest.gens,
                              track->live[finding->verdict->history.marks[MARK_END]]};
    return figures[column];
}

static int compare_findings(const void *a, const void *b, void *column) {
    const struct finding *left = a, *right = b;
    int order = COMPARE(sort_figure(right, *(size_t *)column), sort_figure(left, *(size_t *)column));
    return order ? order
                 : strcmp(suspect_leader(left->suspect)->track->name, suspect_leader(right->suspect)->track->name);
}

static bool sort_findings(struct inquiry *inquiry, const char *key, struct error *err) {
    for (size_t column = 0; column <= 4; column++) {
        if (strcmp(key, columns[column].name) == 0) {
            if (inquiry->findings.count) {
                qsort_r(inquiry->findings.items, inquiry->findings.count, sizeof(struct finding), compare_findings,
                        &column);
            }
            return true;
        }
    }
    return error_set(err, "--sort %s: choose class, bytes, bytes_per_gc, gens or live", key);
}

static bool print_text(struct inquiry *inquiry, const struct arguments *arguments, struct error *err) {
    if (arguments->sort && !sort_findings(inquiry, arguments->sort, err)) {
        return false;
    }
    VEC_EACH (summary, &inquiry->summaries) {
        print_line(inquiry_text(inquiry, "%s: %s (%s)", summary->name, summary->headline, summary->basis));
        for (size_t i = 0; i < summary->note_count; i++) {
            print_line(inquiry_text(inquiry, "  %s", summary->notes[i]));
        }
        size_t rank = 0;
        VEC_EACH (finding, &inquiry->findings) {
            if (finding->verdict == summary->verdict && (++rank <= arguments->top || !arguments->top)) {
                print_finding(inquiry, finding, rank, arguments->width);
            }
        }
        if (rank && summary + 1 < inquiry->summaries.items + inquiry->summaries.count) {
            putchar('\n');
        }
    }
    return true;
}

bool inquiry_print(struct inquiry *inquiry, const struct arguments *arguments, struct error *err) {
    bool printed =
        arguments->format == FORMAT_TEXT ? print_text(inquiry, arguments, err) : print_table(inquiry, arguments, err);
    return printed && (!inquiry->out_of_memory || error_no_memory(err));
}
