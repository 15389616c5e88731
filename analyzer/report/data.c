#include "analyzer/report/data.h"

#include "common/text.h"

#include <math.h>
#include <string.h>

/* A small input is read a second time, for more tables than a verdict needs and for those that are only kept. */
#define SMALL_INPUT (16 << 20)
#define TABLES_MAX 400
#define TABLES_MIN 24
#define FIGURES_MAX 2000000

json_t *report_text(const char *text) {
    char *valid = text_create_utf8(text, strlen(text));
    json_t *string = json_string(valid);
    free(valid);
    return string;
}

json_t *report_whole(double value) {
    return value >= 0 && value < 0x1p63 ? json_integer(llround(value)) : json_null();
}

void report_append(json_t **array, json_t *item) {
    if (json_array_append_new(*array, item) != 0) {
        json_decref(*array);
        *array = NULL;
    }
}

size_t report_size(const json_t *value) {
    return json_dumpb(value, NULL, 0, JSON_COMPACT | JSON_ENCODE_ANY) + 1;
}

static json_t *describe_paths(const struct dump_answer *held) {
    json_t *paths = json_array();
    for (size_t i = 0; i < held->path_count && i < 3; i++) {
        json_t *steps = json_array();
        for (size_t depth = 0; depth < held->paths[i].step_count; depth++) {
            const struct dump_step *step = &held->paths[i].steps[depth];
            report_append(&steps, json_pack("{so so sb}", "field", report_text(step->field), "value",
                                            report_text(step->value), "accumulates", step->accumulates));
        }
        report_append(&paths, json_pack("{sf so}", "share", held->paths[i].share, "steps", steps));
    }
    return paths;
}

static json_t *describe_finding(const struct finding *finding) {
    const struct growth *leader = suspect_leader(finding->suspect);
    json_t *sites = json_array();
    for (size_t i = 0; i < finding->site_count; i++) {
        report_append(&sites, json_pack("{so sf}", "place", report_text(finding->sites[i].place), "share",
                                        finding->sites[i].share));
    }
    return json_pack("{so so so so so so so so so so}", "name", report_text(leader->track->name), "bytes",
                     report_whole(finding->suspect->bytes), "evidence", report_text(finding->evidence), "pace",
                     report_text(finding->pace), "companions", report_text(finding->companions), "full",
                     report_text(finding->full), "next", report_text(finding->next), "sites", sites, "retained",
                     report_whole(finding->held.count ? (double)finding->held.retained : NAN), "paths",
                     describe_paths(&finding->held));
}

static json_t *describe_verdict(const struct inquiry *inquiry, const struct summary *summary, size_t budget) {
    enum outcome outcome = summary->verdict->outcome;
    json_t *notes = json_array(), *findings = json_array();
    for (size_t i = 0; i < summary->note_count; i++) {
        report_append(&notes, report_text(summary->notes[i]));
    }
    for (size_t i = 0, size = 0; i < inquiry->findings.count && size < budget; i++) {
        if (inquiry->findings.items[i].verdict == summary->verdict) {
            json_t *finding = describe_finding(&inquiry->findings.items[i]);
            size += report_size(finding);
            report_append(&findings, finding);
        }
    }
    return json_pack("{ss so so so so}", "outcome",
                     outcome == OUTCOME_LEAK      ? "leak"
                     : outcome == OUTCOME_HEALTHY ? "healthy"
                                                  : "unsure",
                     "headline", report_text(summary->headline), "basis", report_text(summary->basis), "notes", notes,
                     "findings", findings);
}

static json_t *describe_jvm(const struct census_run *run) {
    return json_pack("{so so so sI sI sI}", "java", report_text(run->java_version), "collector",
                     report_text(run->collector), "host", report_text(run->host), "pid", (json_int_t)run->pid,
                     "started", (json_int_t)run->start_ms, "heapMax", (json_int_t)run->heap_max);
}

static size_t size_of_tables(const struct timeline *timeline) {
    size_t size = 0;
    for (size_t i = 0; i < timeline->moments.count; i++) {
        size += moment_table(&timeline->moments.items[i])->size;
    }
    return size;
}

/* Returns the verdict's own history where another would take too long, and NULL on failure. */
static const struct history *choose_history(const struct verdict *verdict, size_t classes, size_t budget,
                                            struct history *own, struct error *err) {
    const struct timeline *timeline = verdict->timeline;
    if (verdict->history.points.count && size_of_tables(timeline) > SMALL_INPUT) {
        return &verdict->history;
    }
    const struct moment *picks[TABLES_MAX];
    double limit = fmin(fmin(TABLES_MAX, (double)budget / 2000), FIGURES_MAX / (classes + 1.0));
    size_t count = timeline_pick(timeline, timeline->moments.count, (size_t)fmax(TABLES_MIN, limit), picks);
    return history_read(own, timeline, picks, count, err) ? own : NULL;
}

json_t *report_run(struct inquiry *inquiry, const struct summary *summary, size_t budget, struct error *err) {
    const struct verdict *verdict = summary->verdict;
    const struct timeline *timeline = verdict->timeline;
    const struct moment *last = verdict->history.points.count ? verdict_last(verdict) : timeline_last(timeline);
    const struct census *census = series_read(last->series, last->index, err);
    if (!census) {
        return NULL;
    }
    json_t *sites = report_sites(census, budget / 6), *run = NULL;
    struct history own = {0};
    const struct history *history = choose_history(verdict, census->row_count, budget, &own, err);
    if (history) {
        run = json_pack("{so so so sb sb so so so so sI sO}", "name", report_text(summary->name), "verdict",
                        describe_verdict(inquiry, summary, budget / 20), "jvm", describe_jvm(moment_table(last)->run),
                        "timed", timeline->timed, "hasGens", timeline_has_gens(timeline), "collections",
                        report_collections(timeline, budget / 20), "tables", report_tables(history), "births",
                        report_births(history, verdict, budget / 10), "classes",
                        report_classes(history, verdict, budget * 6 / 10), "classCount",
                        (json_int_t)history->tracks.count, "sites", sites);
    }
    if (history && !run) {
        error_no_memory(err);
    }
    json_decref(sites);
    history_finish(&own);
    return run;
}
