#include "analyzer/leaks/growth_limits.h"

#include "common/format.h"
#include "common/text.h"

#include <math.h>
#include <string.h>

bool growth_limits_parse(struct growth_limits *limits, const struct arguments *arguments, struct error *err) {
    *limits = (struct growth_limits){0};
    for (size_t i = 0; i < arguments->given.count; i++) {
        const struct given_option *option = &arguments->given.items[i];
        if (strcmp(option->name, "max-growth") != 0) {
            continue;
        }
        const char *equals = strrchr(option->value, '=');
        struct growth_limit limit = {.given = option->value};
        if (equals == option->value || !parse_size(equals ? equals + 1 : option->value, &limit.bytes)) {
            return error_set(err, "--max-growth %s: expected a size, such as 10m, or CLASS=SIZE", option->value);
        }
        limit.pattern = equals ? strndup(option->value, (size_t)(equals - option->value)) : NULL;
        if ((equals && !limit.pattern) || !vec_push(&limits->all, limit)) {
            free(limit.pattern);
            return error_no_memory(err);
        }
    }
    return true;
}

void growth_limits_finish(struct growth_limits *limits) {
    VEC_EACH (limit, &limits->all) {
        free(limit->pattern);
    }
    vec_finish(&limits->all);
}

struct comparison {
    struct inquiry *inquiry;
    const struct name_filter *filter;
    FILE *out;
    const struct moment *ends[2];
    struct history history;
};

static void print_result(const struct comparison *comparison, const char *what, double change,
                         const struct growth_limit *limit) {
    const struct moment *const *ends = comparison->ends;
    text_print(comparison->out,
               inquiry_text(comparison->inquiry, "%s: %s changed by %s from @%llu to @%llu, %s the limit of %s",
                            ends[1]->series->input.name, what, format_size_change(llround(change)).text,
                            (unsigned long long)ends[0]->gen, (unsigned long long)ends[1]->gen,
                            change > (double)limit->bytes ? "PAST" : "within", format_size(limit->bytes).text));
    fputc('\n', comparison->out);
}

static enum exit_status worse_status(enum exit_status a, enum exit_status b) {
    static const int severity[] = {
        [STATUS_OK] = 0, [STATUS_NO_EVIDENCE] = 1, [STATUS_CHECK_FAILED] = 2, [STATUS_ERROR] = 3};
    return severity[a] > severity[b] ? a : b;
}

static enum exit_status check_heap(const struct comparison *comparison, const struct growth_limit *limit) {
    double change = (double)moment_table(comparison->ends[1])->bytes - (double)moment_table(comparison->ends[0])->bytes;
    print_result(comparison, "the heap", change, limit);
    return change > (double)limit->bytes ? STATUS_CHECK_FAILED : STATUS_OK;
}

static enum exit_status check_classes(const struct comparison *comparison, const struct growth_limit *limit) {
    const struct track *largest = NULL;
    double most = -INFINITY;
    for (size_t i = 0; i < comparison->history.tracks.count; i++) {
        const struct track *track = &comparison->history.tracks.items[i];
        double change = track->bytes[1] - track->bytes[0];
        if (!glob_matches(limit->pattern, track->name) || !name_filter_passes(comparison->filter, track->name)) {
            continue;
        }
        if (change > (double)limit->bytes) {
            print_result(comparison, track->name, change, limit);
        }
        largest = change > most ? track : largest;
        most = fmax(most, change);
    }
    if (most > (double)limit->bytes) {
        return STATUS_CHECK_FAILED;
    }
    if (largest) {
        print_result(comparison, largest->name, most, limit);
        return STATUS_OK;
    }
    bool partial = moment_table(comparison->ends[0])->partial || moment_table(comparison->ends[1])->partial;
    text_print(comparison->out,
               inquiry_text(comparison->inquiry, "%s: no %s class matches %s", comparison->ends[1]->series->input.name,
                            partial ? "listed" : "live", limit->pattern));
    fputc('\n', comparison->out);
    return partial ? STATUS_NO_EVIDENCE : STATUS_OK;
}

static enum exit_status compare(const struct growth_limits *limits, struct comparison *comparison,
                                const struct timeline *timeline, struct error *err) {
    const struct moment *const *ends = comparison->ends;
    if (!ends[0] || ends[0] == ends[1] || !series_table_is_reachable(moment_table(ends[0])) ||
        !series_table_is_reachable(moment_table(ends[1]))) {
        fputs("--max-growth needs two tables of reachable objects, the second from late in the run; see the agent "
              "option reach=TIME\n",
              comparison->out);
        return STATUS_NO_EVIDENCE;
    }
    enum exit_status status = status_of(history_read(&comparison->history, timeline, ends, 2, err));
    for (size_t i = 0; status != STATUS_ERROR && i < limits->all.count; i++) {
        const struct growth_limit *limit = &limits->all.items[i];
        status =
            worse_status(status, limit->pattern ? check_classes(comparison, limit) : check_heap(comparison, limit));
    }
    history_finish(&comparison->history);
    return status;
}

static void find_ends(const struct timeline *timeline, const struct moment *ends[2]) {
    ends[0] = ends[1] = NULL;
    for (size_t i = 0; i < timeline->moments.count; i++) {
        if (series_table_is_reachable(moment_table(&timeline->moments.items[i]))) {
            ends[1] = &timeline->moments.items[i];
            ends[0] = ends[0] ? ends[0] : ends[1];
        }
    }
    if (ends[1] && !timeline_is_late(timeline, ends[1], timeline_last(timeline))) {
        ends[0] = NULL;
    }
}

enum exit_status growth_limits_check(const struct growth_limits *limits, struct inquiry *inquiry,
                                     const struct name_filter *filter, FILE *out, struct error *err) {
    struct comparison comparison = {.inquiry = inquiry, .filter = filter, .out = out};
    struct series **inputs = inquiry->timelines.inputs.items;
    if (inquiry->timelines.inputs.count == 2 && (inputs[0]->is_chosen || inputs[1]->is_chosen)) {
        struct moment chosen[2];
        for (size_t i = 0; i < 2; i++) {
            chosen[i] = (struct moment){.series = inputs[i],
                                        .index = inputs[i]->chosen,
                                        .x = (double)i,
                                        .gen = inputs[i]->tables.items[inputs[i]->chosen].event.gen};
            comparison.ends[i] = &chosen[i];
        }
        return compare(limits, &comparison, &(struct timeline){.moments = {chosen, 2, 2}}, err);
    }
    enum exit_status status = STATUS_OK;
    for (size_t i = 0; status != STATUS_ERROR && i < inquiry->timelines.runs.count; i++) {
        find_ends(&inquiry->timelines.runs.items[i], comparison.ends);
        status = worse_status(status, compare(limits, &comparison, &inquiry->timelines.runs.items[i], err));
    }
    return status;
}
