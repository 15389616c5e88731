#include "analyzer/leaks/history.h"

#include "analyzer/leaks/trend.h"
#include "analyzer/terminal.h"
#include "common/class_name.h"
#include "common/class_sums.h"

#include <math.h>
#include <string.h>

/* Between the marks, births are kept for classes with this share of the heap, which bounds their number. */
#define LARGE_CLASS 0.002

struct reader {
    struct history *history;
    struct map tracks;    /* From a row's id to its track's number, plus one. */
    struct names loaders; /* The classes of loaders. */
    VEC(uint64_t) order;  /* Of the table in hand: a track's number in the high half, and a row's in the low. */
};

static bool note_loader(struct reader *reader, const char *loader) {
    const char *number = strrchr(loader, '#');
    char *name = number ? strndup(loader, (size_t)(number - loader)) : NULL;
    bool noted = !number || (name && names_keep(&reader->loaders, name));
    free(name);
    return noted;
}

static bool add_track(struct history *history, const char *name) {
    size_t count = history->points.count;
    double *figures = calloc(2 * count, sizeof *figures);
    if (!figures ||
        !vec_push(&history->tracks, (struct track){.name = name, .live = figures, .bytes = figures + count})) {
        free(figures);
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        figures[i] = figures[count + i] = moment_table(history->points.items[i])->partial ? NAN : 0;
    }
    return true;
}

static bool find_track(struct reader *reader, const struct census_row *row, size_t *number) {
    struct history *history = reader->history;
    uint64_t *known = map_insert(&reader->tracks, row->id);
    if (!known || *known) {
        *number = known ? *known - 1 : 0;
        return known;
    }
    char *key = class_key_create(row->name);
    bool found = key && names_add(&history->names, key, number) && note_loader(reader, row->loader) &&
                 (*number < history->tracks.count || add_track(history, history->names.texts.items[*number]));
    free(key);
    *known = found ? *number + 1 : 0;
    return found;
}

static void add_figures(struct track *track, size_t point, const struct census_row *row) {
    if (track->seen != point + 1) {
        track->seen = point + 1;
        track->latest = (struct census_row){0};
        track->copies = 0;
    }
    census_row_add(&track->latest, row);
    track->live[point] = (double)track->latest.live;
    track->bytes[point] = (double)track->latest.bytes;
    /* Lambdas of one class share a key, but they are not copies of each other. */
    track->copies += strcmp(row->name, track->name) == 0;
}

static bool add_births(struct history *history, struct track *track, size_t point, const struct census_row *row) {
    if (!track_cohorts(track, point) &&
        !vec_push(&track->cohorts, (struct cohorts){.point = point, .first = history->births.count, .weight = 1})) {
        return false;
    }
    struct cohorts *cohorts = &track->cohorts.items[track->cohorts.count - 1];
    cohorts->weight = fmax(cohorts->weight, row->age_samples ? (double)row->live / row->age_samples : 1);
    for (size_t i = 0; i < row->birth_count; i++, cohorts->count++) {
        if (!vec_push(&history->births, row->births[i])) {
            return false;
        }
    }
    return true;
}

static int compare_numbers(const void *a, const void *b) {
    return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

static bool add_table(struct reader *reader, size_t point, const struct census *census) {
    struct history *history = reader->history;
    bool is_mark = false;
    for (size_t mark = 0; mark < MARK_COUNT; mark++) {
        is_mark |= history->marks[mark] == point;
    }
    reader->order.count = 0;
    for (size_t i = 0, number; i < census->row_count; i++) {
        const struct census_row *row = &census->rows[i];
        if (row->live == 0) {
            continue;
        }
        if (!find_track(reader, row, &number) ||
            (row->birth_count && !vec_push(&reader->order, (uint64_t)number << 32 | i))) {
            return false;
        }
        struct track *track = &history->tracks.items[number];
        add_figures(track, point, row);
        track->copies_at_start = point <= history->marks[MARK_START] ? track->copies : track->copies_at_start;
    }
    /* In this order the births of one track end up side by side. */
    vec_sort(&reader->order, compare_numbers);
    VEC_EACH (pair, &reader->order) {
        struct track *track = &history->tracks.items[*pair >> 32];
        if ((is_mark || track->bytes[point] >= LARGE_CLASS * (double)census->bytes) &&
            !add_births(history, track, point, &census->rows[(uint32_t)*pair])) {
            return false;
        }
    }
    return true;
}

static void set_marks(struct history *history) {
    size_t last = history->points.count - 1, start = 0;
    double begin = history->timeline->moments.items[0].x, end = history_x(history, last);
    while (start < last && history_x(history, start) < begin + TREND_WARM_UP * (end - begin)) {
        start++;
    }
    size_t middle = start;
    while (middle < last && history_x(history, middle) < (history_x(history, start) + end) / 2) {
        middle++;
    }
    history->marks[MARK_START] = start;
    history->marks[MARK_MIDDLE] = middle == last && middle > start ? middle - 1 : middle;
    history->marks[MARK_END] = last;
}

static bool read_tables(struct reader *reader, struct error *err) {
    struct history *history = reader->history;
    for (size_t point = 0; point < history->points.count; point++) {
        const struct moment *moment = history->points.items[point],
                            *before = history->points.items[point ? point - 1 : 0];
        if (moment->series != before->series || moment_table(moment)->run != moment_table(before)->run) {
            map_finish(&reader->tracks);
        }
        progress_show("Reading tables", point, history->points.count);
        const struct census *census = series_read(moment->series, moment->index, err);
        if (!census) {
            return false;
        }
        if (!add_table(reader, point, census)) {
            return error_no_memory(err);
        }
    }
    VEC_EACH (track, &history->tracks) {
        size_t number;
        track->is_loader = names_find(&reader->loaders, track->name, &number) || text_ends_with(track->name, "Loader");
    }
    return true;
}

bool history_read(struct history *history, const struct timeline *timeline, const struct moment *const *moments,
                  size_t count, struct error *err) {
    *history = (struct history){.timeline = timeline};
    for (size_t i = 0; i < count; i++) {
        if (!vec_push(&history->points, moments[i])) {
            return error_no_memory(err);
        }
    }
    set_marks(history);
    struct reader reader = {.history = history};
    bool read = read_tables(&reader, err);
    map_finish(&reader.tracks);
    names_finish(&reader.loaders);
    vec_finish(&reader.order);
    progress_clear();
    return read;
}

void history_finish(struct history *history) {
    VEC_EACH (track, &history->tracks) {
        free(track->live);
        vec_finish(&track->cohorts);
    }
    vec_finish(&history->tracks);
    vec_finish(&history->points);
    vec_finish(&history->births);
    names_finish(&history->names);
}

const struct cohorts *track_cohorts(const struct track *track, size_t point) {
    for (size_t i = track->cohorts.count; i > 0 && track->cohorts.items[i - 1].point >= point; i--) {
        if (track->cohorts.items[i - 1].point == point) {
            return &track->cohorts.items[i - 1];
        }
    }
    return NULL;
}

double births_between(const struct census_births *births, size_t count, double from, double to) {
    double born = 0;
    for (size_t i = 0; i < count; i++) {
        double begin = births[i].first, end = births[i].last + 1.0;
        born += end > begin ? (double)births[i].count * fmax(0, fmin(to, end) - fmax(from, begin)) / (end - begin) : 0;
    }
    return born;
}

double history_born(const struct history *history, const struct cohorts *cohorts, double from, double to) {
    return births_between(history->births.items + cohorts->first, cohorts->count, from, to);
}
