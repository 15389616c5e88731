#include "analyzer/trace_events.h"

#include "analyzer/terminal.h"
#include "common/class_sums.h"
#include "common/json_line.h"

#include <math.h>

#define CLASS_POINTS 2000

enum track {
    TRACK_COLLECTIONS = 1,
    TRACK_GCPROF,
    TRACK_LARGE,
};

struct trace {
    struct json_line line;
    struct series *series;
    VEC(json_int_t) processes; /* For each table, the number of its run, from 1 up. */
    struct names classes;      /* The keys of those with a counter. */
};

static json_int_t microseconds(double seconds) {
    return seconds > 0 && seconds < 1e12 ? llround(seconds * 1e6) : 0;
}

/* Tables without a time come a second apart. */
static json_int_t time_of(const struct trace *trace, size_t index) {
    double time_s = trace->series->tables.items[index].event.time_s;
    return microseconds(time_s >= 0 ? time_s : (double)index);
}

/* Takes `arguments` over. A negative duration is none. */
static void put_event(struct trace *trace, size_t index, const char *phase, const char *name, enum track track,
                      json_int_t time, json_int_t duration, json_t *arguments) {
    json_line_item(&trace->line, "traceEvents",
                   json_pack("{ss so sI si sI so* so}", "ph", phase, "name", json_text(name), "pid",
                             trace->processes.items[index], "tid", track, "ts", time, "dur",
                             duration < 0 ? NULL : json_integer(duration), "args", arguments));
}

static void put_counter(struct trace *trace, size_t index, const char *name, json_int_t time, uint64_t bytes) {
    put_event(trace, index, "C", name, TRACK_COLLECTIONS, time, -1, json_pack("{sI}", "bytes", (json_int_t)bytes));
}

static void put_names(struct trace *trace, size_t index) {
    static const char *const tracks[] = {NULL, "Collections", "Stops by gcprof", "Large allocations"};
    const struct census_run *run = trace->series->tables.items[index].run;
    put_event(trace, index, "M", "process_name", TRACK_COLLECTIONS, 0, -1,
              json_pack("{so}", "name", json_text(*run->main_class ? run->main_class : trace->series->input.name)));
    for (enum track track = TRACK_COLLECTIONS; track < COUNT_OF(tracks); track++) {
        put_event(trace, index, "M", "thread_name", track, 0, -1, json_pack("{ss}", "name", tracks[track]));
    }
}

/* Slices end at the table's time, and do not reach back past the table before. */
static void put_collection(struct trace *trace, size_t index, json_int_t earliest) {
    const struct series_table *table = &trace->series->tables.items[index];
    const struct census_event *event = &table->event;
    json_int_t end = time_of(trace, index), room = end > earliest ? end - earliest : 0;
    json_int_t pause = microseconds(event->pause_ms / 1000), stop = microseconds(event->gcprof_ms / 1000);
    pause = pause < room ? pause : room;
    stop = stop < room ? stop : room;
    put_event(trace, index, "X", kind_names[event->kind], TRACK_COLLECTIONS, end - pause, pause,
              json_pack("{sI sI sI ss}", "gen", (json_int_t)event->gen, "live", (json_int_t)table->live, "bytes",
                        (json_int_t)table->bytes, "live_is", quality_names[table->live_is]));
    if (stop) {
        put_event(trace, index, "X", "gcprof", TRACK_GCPROF, end - stop, stop, json_object());
    }
    if (event->heap_before >= 0) {
        put_counter(trace, index, "Heap used", end - pause, (uint64_t)event->heap_before);
    }
    if (event->heap_after >= 0) {
        put_counter(trace, index, "Heap used", end, (uint64_t)event->heap_after);
    }
    if (table->live_is != QUALITY_UNKNOWN) {
        put_counter(trace, index, series_table_is_reachable(table) ? "Heap reachable" : "Heap kept", end, table->bytes);
    }
}

static bool put_collections(struct trace *trace, struct error *err) {
    const struct series_table *tables = trace->series->tables.items;
    json_int_t process = 0;
    for (size_t i = 0; i < trace->series->tables.count; i++) {
        bool starts_run = i == 0 || tables[i].run != tables[i - 1].run;
        process += starts_run;
        if (!vec_push(&trace->processes, process)) {
            return error_no_memory(err);
        }
        if (starts_run) {
            put_names(trace, i);
        }
        put_collection(trace, i, starts_run ? 0 : time_of(trace, i - 1));
        progress_show("Writing collections", i, trace->series->tables.count);
    }
    return true;
}

static bool choose_classes(struct trace *trace, const struct table_view *view, struct error *err) {
    const struct census *census = series_read(trace->series, trace->series->chosen, err);
    if (!census) {
        return false;
    }
    struct class_sums sums = {0};
    size_t count = 0;
    const struct census_row **rows = class_sums_select(&sums, census, view, &count);
    bool ok = rows != NULL;
    for (size_t i = 0; ok && i < count; i++) {
        ok = names_keep(&trace->classes, rows[i]->name) != NULL;
    }
    free(rows);
    class_sums_finish(&sums);
    return ok || error_no_memory(err);
}

static bool put_classes(struct trace *trace, size_t index, struct error *err) {
    const struct series_table *table = &trace->series->tables.items[index];
    const struct census *census = series_read(trace->series, index, err);
    struct class_sums sums = {0};
    bool ok = census && (class_sums_add_all(&sums, census) || error_no_memory(err));
    for (size_t i = 0; ok && i < trace->classes.texts.count; i++) {
        const struct census_row *row = class_sums_find(&sums, trace->classes.texts.items[i]);
        if (row ? row->live_is != QUALITY_UNKNOWN : !table->partial) {
            char name[1024];
            snprintf(name, sizeof name, "%s %s", trace->classes.texts.items[i],
                     series_table_is_reachable(table) ? "reachable" : "kept");
            put_counter(trace, index, name, time_of(trace, index), row ? row->bytes : 0);
        }
    }
    for (size_t i = 0; ok && i < census->large_count; i++) {
        const struct census_large *large = &census->large[i];
        put_event(trace, index, "i", large->class_name, TRACK_LARGE, microseconds(large->time_s), -1,
                  json_pack("{sI so so}", "bytes", (json_int_t)large->bytes, "thread", json_text(large->thread),
                            "method", json_text(large->stack.depth ? large->stack.frames->method : "")));
    }
    class_sums_finish(&sums);
    return ok;
}

bool trace_events_write(FILE *out, struct series *series, const struct table_view *view, struct error *err) {
    struct trace trace = {.line = {.out = out}, .series = series};
    size_t indexes[CLASS_POINTS], count = series_pick(series, 0, series->tables.count - 1, CLASS_POINTS, indexes);
    bool ok = choose_classes(&trace, view, err) && put_collections(&trace, err);
    for (size_t i = 0; ok && trace.processes.items && i < count; i++) {
        progress_show("Reading tables", i, count);
        ok = put_classes(&trace, indexes[i], err);
    }
    ok = ok && (json_line_end(&trace.line) || error_errno(err, "cannot write the trace"));
    vec_finish(&trace.processes);
    names_finish(&trace.classes);
    return ok;
}
