/* What the page shows over time: the collections, each class's figures, and births against survival. */
#include "analyzer/report/data.h"

#include <math.h>

#define COLLECTIONS_MAX 1200
#define COLLECTION_SIZE 120
#define BIRTH_COLUMNS 48
#define BIRTH_ROWS 32

static json_t *describe_time(double value) {
    return value >= 0 && isfinite(value) ? json_real(round(value * 1000) / 1000) : json_null();
}

/* Several collections become one entry that keeps their extremes, so that no long pause is averaged away. */
static json_t *describe_stretch(const struct moment *first, const struct moment *end) {
    const struct moment *longest = first;
    double before = -1, kept = -1, reachable = NAN, own = -1;
    for (const struct moment *moment = first; moment < end; moment++) {
        const struct series_table *table = moment_table(moment);
        longest = table->event.pause_ms > moment_table(longest)->event.pause_ms ? moment : longest;
        before = fmax(before, (double)table->event.heap_before);
        own = fmax(own, table->event.gcprof_ms);
        if (series_table_is_reachable(table)) {
            reachable = fmin(reachable, (double)table->bytes);
        } else if (table->live_is == QUALITY_KEPT) {
            kept = fmax(kept, (double)table->bytes);
        }
    }
    const struct census_event *event = &moment_table(longest)->event;
    return json_pack("{so sI ss so so so so so}", "x", describe_time(longest->x), "gen", (json_int_t)longest->gen,
                     "kind", kind_names[event->kind], "before", report_whole(before), "kept", report_whole(kept),
                     "reachable", report_whole(reachable), "pause", describe_time(event->pause_ms), "own",
                     describe_time(own));
}

json_t *report_collections(const struct timeline *timeline, size_t budget) {
    const struct moment *moments = timeline->moments.items;
    size_t count = timeline->moments.count;
    size_t entries = (size_t)fmin(fmin((double)count, COLLECTIONS_MAX), 1 + (double)budget / COLLECTION_SIZE);
    json_t *list = json_array();
    for (size_t i = 0; i < entries; i++) {
        report_append(&list, describe_stretch(moments + i * count / entries, moments + (i + 1) * count / entries));
    }
    return list;
}

json_t *report_tables(const struct history *history) {
    json_t *list = json_array();
    for (size_t i = 0; i < history->points.count; i++) {
        const struct moment *moment = history->points.items[i];
        const struct series_table *table = moment_table(moment);
        report_append(&list, json_pack("{so sI ss ss so}", "x", describe_time(moment->x), "gen",
                                       (json_int_t)moment->gen, "kind", kind_names[table->event.kind], "is",
                                       quality_names[table->live_is], "bytes", report_whole((double)table->bytes)));
    }
    return list;
}

struct ranked {
    const struct track *track;
    double weight;
};

static int compare_ranked(const void *left, const void *right) {
    const struct ranked *a = left, *b = right;
    return a->weight != b->weight ? COMPARE(b->weight, a->weight) : COMPARE(a->track, b->track);
}

/* Suspects first, and then the classes that were largest at any time. The caller frees the array. */
static struct ranked *rank_tracks(const struct history *history, const struct verdict *verdict) {
    struct ranked *ranks = calloc(history->tracks.count + 1, sizeof *ranks);
    if (!ranks) {
        return NULL;
    }
    for (size_t i = 0; i < history->tracks.count; i++) {
        ranks[i].track = &history->tracks.items[i];
        for (size_t point = 0; point < history->points.count; point++) {
            ranks[i].weight = fmax(ranks[i].weight, ranks[i].track->bytes[point]);
        }
    }
    for (size_t i = 0, number; i < verdict->suspects.count; i++) {
        if (names_find(&history->names, suspect_leader(&verdict->suspects.items[i])->track->name, &number)) {
            ranks[number].weight = INFINITY;
        }
    }
    qsort(ranks, history->tracks.count, sizeof *ranks, compare_ranked);
    return ranks;
}

/* Point, live and bytes, wherever they differ from those before. With `ends_only`, the middle is unknown. */
static json_t *describe_changes(const struct track *track, size_t points, bool ends_only) {
    json_t *changes = json_array();
    double live_before = 0, bytes_before = 0;
    for (size_t point = 0; point < points; point++) {
        bool known = !isnan(track->live[point]) && (!ends_only || point == 0 || point == points - 1);
        double live = known ? track->live[point] : -1, bytes = known ? track->bytes[point] : -1;
        if (live != live_before || bytes != bytes_before) {
            report_append(&changes, json_integer((json_int_t)point));
            report_append(&changes, report_whole(live));
            report_append(&changes, report_whole(bytes));
        }
        live_before = live;
        bytes_before = bytes;
    }
    return changes;
}

static json_t *describe_class(const struct history *history, const struct track *track, bool ends_only) {
    size_t points = history->points.count;
    double age = (double)history->points.items[points - 1]->gen - track->latest.birth;
    bool present = track->seen == points;
    return json_pack("[o o o o o i i i]", report_text(track->name), describe_changes(track, points, ends_only),
                     report_whole((double)track->latest.total), describe_time(age), report_whole(track->latest.gens),
                     present ? track->latest.live_is : QUALITY_EXACT,
                     present ? track->latest.total_is : QUALITY_UNKNOWN,
                     present ? track->latest.age_is : QUALITY_UNKNOWN);
}

json_t *report_classes(const struct history *history, const struct verdict *verdict, size_t budget) {
    struct ranked *ranks = rank_tracks(history, verdict);
    json_t *list = ranks ? json_array() : NULL;
    for (size_t i = 0, size = 0; list && i < history->tracks.count && size < budget; i++) {
        json_t *entry = describe_class(history, ranks[i].track, size > budget / 2);
        size += report_size(entry);
        report_append(&list, entry);
    }
    free(ranks);
    return list;
}

static void add_survivors(const struct history *history, const struct track *track, size_t point,
                          const double edges[BIRTH_COLUMNS + 1], double bytes[BIRTH_COLUMNS]) {
    const struct cohorts *cohorts = track_cohorts(track, point);
    for (size_t column = 0; cohorts && column < BIRTH_COLUMNS; column++) {
        bytes[column] +=
            history_born(history, cohorts, edges[column], edges[column + 1]) * track->bytes[point] / track->live[point];
    }
}

/* For some tables, the surviving bytes by time of birth. Kept tables count the dead, so they serve only if all are. */
static json_t *describe_map(const struct history *history, const struct track *tracks, size_t track_count,
                            bool any_table) {
    double edges[BIRTH_COLUMNS + 1], start = history->timeline->moments.items[0].x;
    double length = history_x(history, history->marks[MARK_END]) - start, below = INFINITY;
    for (size_t i = 0; i <= BIRTH_COLUMNS; i++) {
        edges[i] = i ? timeline_gen_at(history->timeline, start + length * (double)i / BIRTH_COLUMNS) : 0;
    }
    json_t *rows = json_array();
    for (size_t point = history->points.count; point-- > 0;) {
        if (history_x(history, point) > below ||
            !(any_table || series_table_is_reachable(moment_table(history->points.items[point])))) {
            continue;
        }
        double bytes[BIRTH_COLUMNS] = {0};
        for (size_t i = 0; i < track_count; i++) {
            add_survivors(history, &tracks[i], point, edges, bytes);
        }
        size_t columns = BIRTH_COLUMNS;
        while (columns > 0 && bytes[columns - 1] <= 0) {
            columns--;
        }
        if (columns > 0) {
            json_t *row = json_pack("[I]", (json_int_t)point);
            for (size_t column = 0; column < columns; column++) {
                report_append(&row, report_whole(bytes[column]));
            }
            report_append(&rows, row);
            below = history_x(history, point) - length / BIRTH_ROWS;
        }
    }
    return rows;
}

json_t *report_births(const struct history *history, const struct verdict *verdict, size_t budget) {
    bool any_table = verdict->history.points.count == 0;
    struct ranked *ranks = rank_tracks(history, verdict);
    json_t *maps = ranks ? json_array() : NULL;
    report_append(&maps,
                  json_pack("[n o]", describe_map(history, history->tracks.items, history->tracks.count, any_table)));
    for (size_t i = 0, size = 0; ranks && maps && i < history->tracks.count && i < 60 && size < budget; i++) {
        json_t *map =
            json_pack("[o o]", report_text(ranks[i].track->name), describe_map(history, ranks[i].track, 1, any_table));
        size += report_size(map);
        report_append(&maps, map);
    }
    free(ranks);
    return json_pack("{si sf so}", "columns", BIRTH_COLUMNS, "start", history->timeline->moments.items[0].x, "maps",
                     maps);
}
