#include "analyzer/changes_table.h"

#include "analyzer/lockstep.h"
#include "analyzer/rows.h"
#include "analyzer/site_place.h"
#include "common/class_name.h"
#include "common/format.h"

#include <math.h>
#include <string.h>

#define SHOWN_FOLLOWERS 4
#define FOLLOWER_NAME_WIDTH 60

/* How many columns the two tables share. */
#define FIGURE_COUNT 9

static const struct column class_columns[] = {
    {"class", "Type", COLUMN_NAME, 0, NULL},
    {"live_before", "Live before", COLUMN_COUNT, 0, NULL},
    {"live_after", "Live after", COLUMN_COUNT, 0, NULL},
    {"live_change", "Change", COLUMN_COUNT_CHANGE, 0, "live"},
    {"bytes_before", "Bytes before", COLUMN_SIZE, 0, NULL},
    {"bytes_after", "Bytes after", COLUMN_SIZE, 0, NULL},
    {"bytes_change", "Change", COLUMN_SIZE_CHANGE, 0, "bytes"},
    {"before_is", NULL, COLUMN_TEXT, 0, NULL},
    {"after_is", NULL, COLUMN_TEXT, 0, NULL},
    {NULL, "Trend", COLUMN_TEXT, 0, NULL},
    {NULL, "", COLUMN_NOTE, 0, NULL},
};

/* Text leaves out the figures from before, to have room for methods. */
static const struct column site_columns[] = {
    {"class", "Type", COLUMN_NAME, 0, NULL},
    {"live_before", NULL, COLUMN_COUNT, 0, NULL},
    {"live_after", "Live after", COLUMN_COUNT, 0, NULL},
    {"live_change", "Change", COLUMN_COUNT_CHANGE, 0, "live"},
    {"bytes_before", NULL, COLUMN_SIZE, 0, NULL},
    {"bytes_after", "Bytes after", COLUMN_SIZE, 0, NULL},
    {"bytes_change", "Change", COLUMN_SIZE_CHANGE, 0, "bytes"},
    {"before_is", NULL, COLUMN_TEXT, 0, NULL},
    {"after_is", NULL, COLUMN_TEXT, 0, NULL},
    {"method", "Method", COLUMN_NAME, 0, NULL},
    SITE_PLACE_COLUMNS,
};

struct line {
    const struct change *change;
    int64_t group_bytes; /* With its followers'. */
    size_t follower_count;
    const struct change *followers[SHOWN_FOLLOWERS];
    bool follows;
};

typedef VEC(struct line) line_list;

static bool is_known(const struct change *change) {
    return quality_of_change(change->before.is, change->after.is) != QUALITY_UNKNOWN;
}

static int compare_lines(const struct line *a, const struct line *b, double weight_a, double weight_b) {
    int order = COMPARE(a->follows, b->follows);
    order = order ? order : COMPARE(weight_b, weight_a);
    order = order ? order : COMPARE(change_in_live(b->change), change_in_live(a->change));
    order = order ? order : strcmp(a->change->name, b->change->name);
    return order ? order : COMPARE(a->change, b->change);
}

static int largest_first(const void *left, const void *right) {
    const struct line *a = left, *b = right;
    return compare_lines(a, b, fabs((double)a->group_bytes), fabs((double)b->group_bytes));
}

static int growth_first(const void *left, const void *right) {
    const struct line *a = left, *b = right;
    return compare_lines(a, b, (double)a->group_bytes, (double)b->group_bytes);
}

/* The lines come largest first, and so do each leader's followers. */
static bool fold(line_list *lines, size_t points, const char *main_class) {
    struct lockstep_member *members = calloc(lines->count + 1, sizeof *members);
    for (size_t i = 0; members && i < lines->count; i++) {
        const struct change *change = lines->items[i].change;
        members[i] = (struct lockstep_member){.name = change->name,
                                              .curve = change->curve,
                                              .live_change = is_known(change) ? change_in_live(change) : 0,
                                              .bytes_change = change_in_bytes(change)};
    }
    bool ok = members && lockstep_fold(members, lines->count, points, LOCKSTEP_RATIO, main_class);
    size_t leaders = 0;
    for (size_t i = 0; ok && i < lines->count; i++) {
        struct line *line = &lines->items[i], *leader = &lines->items[members[i].leader];
        line->follows = line != leader;
        leaders += !line->follows;
        if (line->follows) {
            leader->group_bytes = (int64_t)((uint64_t)leader->group_bytes + (uint64_t)line->group_bytes);
            if (leader->follower_count++ < SHOWN_FOLLOWERS) {
                leader->followers[leader->follower_count - 1] = line->change;
            }
        }
    }
    vec_sort(lines, largest_first);
    lines->count = leaders;
    free(members);
    return ok;
}

static enum quality mark_of(enum quality is, bool by_site) {
    return by_site && is == QUALITY_KEPT ? QUALITY_ESTIMATE : is;
}

static bool describe_followers(const struct line *line, char **note) {
    size_t size = 0;
    FILE *out = open_memstream(note, &size);
    bool ok = out != NULL;
    for (size_t i = 0; ok && i < line->follower_count && i < SHOWN_FOLLOWERS; i++) {
        const struct change *change = line->followers[i];
        enum quality is = quality_of_change(change->before.is, change->after.is);
        char *name = class_name_fit(change->name, FOLLOWER_NAME_WIDTH);
        ok = name && fprintf(out, "%s %s (%s, %s)\n", i ? "         and" : "in step with", name,
                             format_marked(format_count_change(change_in_live(change)), is).text,
                             format_marked(format_size_change(change_in_bytes(change)), is).text) > 0;
        free(name);
    }
    if (ok && line->follower_count > SHOWN_FOLLOWERS) {
        fprintf(out, "         and %zu more, %s in all\n", line->follower_count - SHOWN_FOLLOWERS,
                format_size_change(line->group_bytes).text);
    }
    return text_close_stream(out, note, ok) != NULL;
}

struct trend {
    char text[CHANGES_MAX_POINTS * sizeof "▁"];
};

static struct trend trend_of(const double *curve, size_t points) {
    static const char *const bars[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    double low = INFINITY, high = 0, steps = (int)COUNT_OF(bars) - 1;
    for (size_t i = 0; i < points; i++) {
        low = fmin(low, curve[i]);
        high = fmax(high, curve[i]);
    }
    struct trend trend = {0};
    char *at = trend.text;
    for (size_t i = 0; i < points; i++) {
        at = stpcpy(at, bars[high > low ? lround((curve[i] - low) / (high - low) * steps) : 0]);
    }
    return trend;
}

static bool add_line(struct rows *rows, const struct line *line, size_t points, const struct changes_style *style,
                     struct error *err) {
    const struct change *change = line->change;
    enum quality before_is = mark_of(change->before.is, style->by_site);
    enum quality after_is = mark_of(change->after.is, style->by_site), is = quality_of_change(before_is, after_is);
    struct site_place place;
    char *note = NULL;
    bool ok = site_place_init(&place, change->stack, style->grouping) &&
              (!line->follower_count || describe_followers(line, &note));
    struct cell cells[COUNT_OF(site_columns)] = {
        {.text = change->name},
        cell_count(change->before.live, before_is),
        cell_count(change->after.live, after_is),
        {.integer = change_in_live(change), .is = is},
        cell_count(change->before.bytes, before_is),
        cell_count(change->after.bytes, after_is),
        {.integer = change_in_bytes(change), .is = is},
        {.text = quality_names[change->before.is]},
        {.text = quality_names[change->after.is]},
        {.text = place.method},
        SITE_PLACE_CELLS(place),
    };
    struct trend trend = trend_of(change->curve, points);
    if (!style->by_site) {
        cells[FIGURE_COUNT].text = style->trend && points > 2 ? trend.text : NULL;
        cells[FIGURE_COUNT + 1].text = note;
    }
    ok = ok ? rows_add(rows, cells, err) : error_no_memory(err);
    site_place_finish(&place);
    free(note);
    return ok;
}

static struct rows *create_rows(const struct arguments *arguments, bool by_site, struct error *err) {
    return by_site ? rows_create(site_columns, COUNT_OF(site_columns), arguments, err)
                   : rows_create(class_columns, COUNT_OF(class_columns), arguments, err);
}

bool changes_table_check(const struct arguments *arguments, bool by_site, struct error *err) {
    struct rows *rows = create_rows(arguments, by_site, err);
    bool ok = rows != NULL;
    rows_destroy(rows);
    return ok;
}

static bool arrange(line_list *lines, const struct changes *changes, const struct changes_style *style,
                    const struct arguments *arguments) {
    VEC_EACH (change, &changes->items) {
        if (name_filter_passes(&arguments->filter, change->name) &&
            !vec_push(lines, (struct line){.change = change, .group_bytes = change_in_bytes(change)})) {
            return false;
        }
    }
    vec_sort(lines, largest_first);
    if (style->fold && !fold(lines, changes->points, style->main_class)) {
        return false;
    }
    size_t shown = arguments->top && arguments->top < lines->count ? arguments->top : lines->count;
    if (shown) {
        qsort(lines->items, shown, sizeof *lines->items, growth_first);
    }
    return true;
}

bool changes_table_print(const struct changes *changes, const struct changes_style *style,
                         const struct arguments *arguments, struct error *err) {
    line_list lines = {0};
    struct rows *rows = create_rows(arguments, style->by_site, err);
    bool ok = rows && (arrange(&lines, changes, style, arguments) || error_no_memory(err));
    VEC_EACH (line, &lines) {
        ok = ok && add_line(rows, line, changes->points, style, err);
    }
    if (ok && !lines.count && arguments->format == FORMAT_TEXT) {
        puts(changes->items.count ? "Nothing that matches has changed." : "Nothing has changed.");
    }
    ok = ok && rows_print(rows, err);
    rows_destroy(rows);
    vec_finish(&lines);
    return ok;
}
