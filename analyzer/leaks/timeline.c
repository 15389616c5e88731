#include "analyzer/leaks/timeline.h"

#include "analyzer/leaks/trend.h"

#include <math.h>
#include <string.h>

#define PICKS_MAX 1024

static bool has_gens(const struct series *series) {
    return series->source == SOURCE_RECORDING || series->source == SOURCE_TEXT;
}

bool timeline_has_gens(const struct timeline *timeline) {
    return has_gens(timeline_last(timeline)->series);
}

static bool continues(const struct timeline *timeline, const struct moment *next) {
    const struct moment *last = timeline_last(timeline);
    const struct census_run *a = moment_table(last)->run, *b = moment_table(next)->run;
    if (last->series->source != next->series->source) {
        return false;
    }
    if (last->series == next->series && a == b) {
        return true;
    }
    if (next->series->source == SOURCE_RECORDING) {
        return a->pid == b->pid && a->start_ms == b->start_ms && strcmp(a->host, b->host) == 0;
    }
    if (next->series->source == SOURCE_TEXT) {
        return next->gen > last->gen;
    }
    return a->pid == b->pid || !a->pid || !b->pid;
}

static bool add_series(struct timelines *timelines, struct series *series) {
    for (size_t index = 0; index <= series->chosen; index++) {
        struct moment moment = {.series = series, .index = index, .gen = series->tables.items[index].event.gen};
        size_t run = timelines->runs.count;
        while (run > 0 && !continues(&timelines->runs.items[run - 1], &moment)) {
            /* Text does not say which JVM wrote it, so it can only go on from the latest run. */
            run = series->source == SOURCE_TEXT ? 0 : run - 1;
        }
        if (run == 0 && !vec_push(&timelines->runs, (struct timeline){0})) {
            return false;
        }
        if (!vec_push(&timelines->runs.items[(run ? run : timelines->runs.count) - 1].moments, moment)) {
            return false;
        }
    }
    return true;
}

static int compare_moments(const void *left, const void *right) {
    const struct moment *a = left, *b = right;
    int order = COMPARE(a->gen, b->gen);
    order = order ? order : COMPARE(moment_table(a)->event.time_s, moment_table(b)->event.time_s);
    return order ? order : COMPARE(a->index, b->index);
}

/* Parts may be named in any order, and a table may be there twice. */
static void sort_parts(struct timeline *timeline) {
    vec_sort(&timeline->moments, compare_moments);
    size_t count = 1;
    for (size_t i = 1; i < timeline->moments.count; i++) {
        if (compare_moments(&timeline->moments.items[count - 1], &timeline->moments.items[i]) != 0) {
            timeline->moments.items[count++] = timeline->moments.items[i];
        }
    }
    timeline->moments.count = count;
}

static void set_clock(struct timeline *timeline) {
    struct moment *moments = timeline->moments.items;
    bool is_recording = moments[0].series->source == SOURCE_RECORDING;
    if (is_recording) {
        sort_parts(timeline);
    }
    double latest = -1;
    timeline->timed = true;
    VEC_EACH (moment, &timeline->moments) {
        double time = moment_table(moment)->event.time_s;
        timeline->timed &= time >= 0 && (is_recording || time > latest);
        moment->x = latest = time > latest ? time : latest;
        moment->gen = has_gens(moment->series) ? moment->gen : (uint64_t)(moment - moments) + 1;
    }
    for (size_t i = 0; !timeline->timed && i < timeline->moments.count; i++) {
        moments[i].x = (double)moments[i].gen;
    }
}

static double allocated_before(const struct moment *moment) {
    int64_t now = moment_table(moment)->event.heap_before, then = moment_table(moment - 1)->event.heap_after;
    return then >= 0 && now > then ? (double)(now - then) : 0;
}

/* A program that shares its machine, or is slowed by its own leak, leaks less per second but the same per request.
 * One that has gone quiet is another matter: its growth may have been all the work there was. */
static void set_work_clock(struct timeline *timeline) {
    struct moment *first = timeline->moments.items, *warm = first, *last = first + timeline->moments.count - 1;
    for (; warm < last && warm->x < first->x + TREND_WARM_UP * (last->x - first->x); warm++) {
        warm->work = warm->x;
    }
    double thirds[3] = {0}, length = last->x - warm->x, done = 0;
    for (const struct moment *moment = warm + 1; length > 0 && moment <= last; moment++) {
        thirds[(int)fmin(2, 3 * (moment->x - warm->x) / length)] += allocated_before(moment);
    }
    double all = thirds[0] + thirds[1] + thirds[2];
    timeline->has_work = timeline->timed && fmin(thirds[0], fmin(thirds[1], thirds[2])) > all / 6;
    for (struct moment *moment = warm; timeline->has_work && moment <= last; moment++) {
        done += moment > warm ? allocated_before(moment) : 0;
        moment->work = warm->x + length * done / all;
    }
}

static int compare_numbered_names(const void *left, const void *right) {
    return strverscmp((*(struct series *const *)left)->input.name, (*(struct series *const *)right)->input.name);
}

/* A shell expands h*.txt to h1, h10, h2. Any other order is the user's choice. */
static void undo_shell_order(struct timelines *timelines) {
    for (size_t i = 1; i < timelines->inputs.count; i++) {
        if (strcoll(timelines->inputs.items[i - 1]->input.name, timelines->inputs.items[i]->input.name) >= 0) {
            return;
        }
    }
    vec_sort(&timelines->inputs, compare_numbered_names);
}

bool timelines_open(struct timelines *timelines, char *const *operands, size_t count, struct error *err) {
    *timelines = (struct timelines){0};
    if (!vec_reserve(&timelines->inputs, count)) {
        return error_no_memory(err);
    }
    bool only_dumps = true;
    for (size_t i = 0; i < count; i++) {
        struct series *series = series_open(operands[i], err);
        if (!series) {
            return false;
        }
        timelines->inputs.items[timelines->inputs.count++] = series;
        only_dumps &= series->source == SOURCE_DUMP;
    }
    undo_shell_order(timelines);
    VEC_EACH (input, &timelines->inputs) {
        bool is_dump = (*input)->source == SOURCE_DUMP;
        timelines->dump = is_dump ? *input : timelines->dump;
        if (is_dump == only_dumps && !add_series(timelines, *input)) {
            return error_no_memory(err);
        }
    }
    VEC_EACH (run, &timelines->runs) {
        set_clock(run);
        set_work_clock(run);
    }
    return true;
}

void timelines_finish(struct timelines *timelines) {
    VEC_EACH (run, &timelines->runs) {
        vec_finish(&run->moments);
    }
    VEC_EACH (input, &timelines->inputs) {
        series_destroy(*input);
    }
    vec_finish(&timelines->runs);
    vec_finish(&timelines->inputs);
}

static double coordinate(const struct moment *moment, bool gen) {
    return gen ? (double)moment->gen : moment->x;
}

static double convert(const struct timeline *timeline, double value, bool from_gen) {
    const struct moment *low = timeline->moments.items, *high = timeline_last(timeline);
    if (value <= coordinate(low, from_gen) || value >= coordinate(high, from_gen)) {
        return coordinate(value >= coordinate(high, from_gen) ? high : low, !from_gen);
    }
    while (high - low > 1) {
        const struct moment *middle = low + (high - low) / 2;
        *(coordinate(middle, from_gen) <= value ? &low : &high) = middle;
    }
    double share = (value - coordinate(low, from_gen)) / (coordinate(high, from_gen) - coordinate(low, from_gen));
    return coordinate(low, !from_gen) + share * (coordinate(high, !from_gen) - coordinate(low, !from_gen));
}

double timeline_gen_at(const struct timeline *timeline, double x) {
    return convert(timeline, x, false);
}

double timeline_x_at(const struct timeline *timeline, double gen) {
    return convert(timeline, gen, true);
}

size_t timeline_pick(const struct timeline *timeline, size_t count, size_t limit, const struct moment **picks) {
    const struct moment *moments = timeline->moments.items;
    size_t indexes[PICKS_MAX], picked = 0;
    limit = limit < PICKS_MAX ? limit : PICKS_MAX;
    for (size_t first = 0, end; first < count; first = end) {
        for (end = first + 1; end < count && moments[end].series == moments[first].series &&
                              moments[end].index == moments[end - 1].index + 1;) {
            end++;
        }
        /* Each part gets its share of the limit. */
        size_t share = end * limit / count - first * limit / count, base = moments[first].index;
        size_t found = share ? series_pick(moments[first].series, base, moments[end - 1].index, share, indexes) : 0;
        for (size_t i = 0; i < found; i++) {
            picks[picked++] = &moments[first + indexes[i] - base];
        }
    }
    return picked;
}
