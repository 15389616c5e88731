/* Lists a recording's tables from the first member of each line, and parses the rest of a line only on demand. */
#include "analyzer/readers/lines.h"
#include "analyzer/readers/readers.h"
#include "analyzer/readers/replay.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define TABLE_START "{\"table\":"
/* A keyframe of 100,000 classes takes about 15 MB. */
#define MAX_LINE_SIZE (256u << 20)
#define NEAR_START 4096
#define MAX_TITLE_LINES 20

struct recording {
    VEC(struct census_run *) runs;
    struct names run_texts;
    json_int_t next_step; /* What the next line must be, unless it is a keyframe. */
    size_t scanned;       /* The end of the last whole line. */
    struct replay replay;
    size_t applied; /* The index of the table after the one that `replay` stands at, or 0. */
};

static const char *find_near_start(const struct lines *lines, const char *text) {
    return memmem(lines->text, lines->length < NEAR_START ? lines->length : NEAR_START, text, strlen(text));
}

/* Also takes off what a log has put before the line. */
static bool next_line(struct lines *lines) {
    if (!lines_next(lines)) {
        return false;
    }
    const char *start = lines->text[0] == '{' ? lines->text : find_near_start(lines, "{\"");
    size_t prefix = start ? (size_t)(start - lines->text) : 0;
    lines->text += prefix;
    lines->offset += prefix;
    lines->length -= prefix;
    return true;
}

static bool recognises(const struct input *input) {
    struct lines lines = {.input = input};
    for (int i = 0; i <= MAX_TITLE_LINES && next_line(&lines); i++) {
        if (lines.text[0] == '{') {
            return find_near_start(&lines, "\"" RECORDING_FORMAT "\"") ||
                   find_near_start(&lines, TABLE_START "{\"gen\"");
        }
    }
    return false;
}

static json_t *parse_line(const char *text, size_t length, struct error *err) {
    if (length > MAX_LINE_SIZE) {
        error_set(err, "longer than the limit of %u MB", MAX_LINE_SIZE >> 20);
        return NULL;
    }
    json_error_t failure;
    json_t *line = json_loadb(text, length, 0, &failure);
    if (!line) {
        error_set(err, "damaged at column %d: %s", failure.column, failure.text);
    }
    return line;
}

static bool keep_run_text(struct recording *recording, const json_t *run, const char *key, const char **text) {
    const char *value = json_string_value(json_object_get(run, key));
    *text = names_keep(&recording->run_texts, value ? value : "");
    return *text != NULL;
}

/* A heading comes again after a loss, and in each part of a rotated recording. */
static bool add_heading(struct recording *recording, const json_t *line, struct error *err) {
    json_int_t version = json_integer_value(json_object_get(line, "version"));
    if (version > RECORDING_VERSION) {
        return error_set(err, "the recording has version %lld, and this gcprof reads up to %d; it needs a newer gcprof",
                         version, RECORDING_VERSION);
    }
    if (version < 1) {
        return error_set(err, "the heading has no version");
    }
    const json_t *given = json_object_get(line, "run");
    struct census_run run = {
        .pid = json_integer_value(json_object_get(given, "pid")),
        .start_ms = json_integer_value(json_object_get(given, "start_ms")),
        .heap_max = json_integer_value(json_object_get(given, "heap_max")),
    };
    if (!keep_run_text(recording, given, "java_version", &run.java_version) ||
        !keep_run_text(recording, given, "collector", &run.collector) ||
        !keep_run_text(recording, given, "engine", &run.engine) ||
        !keep_run_text(recording, given, "main_class", &run.main_class) ||
        !keep_run_text(recording, given, "host", &run.host)) {
        return error_no_memory(err);
    }
    struct census_run *last = recording->runs.count ? recording->runs.items[recording->runs.count - 1] : NULL;
    if (!last || last->pid != run.pid || last->start_ms != run.start_ms || last->host != run.host) {
        last = malloc(sizeof *last);
        if (!last || !vec_push(&recording->runs, last)) {
            free(last);
            return error_no_memory(err);
        }
    }
    *last = run;
    recording->next_step = 0;
    return true;
}

static double measured(const json_t *table, const char *key, double scale) {
    const json_t *value = json_object_get(table, key);
    return json_is_integer(value) && json_integer_value(value) >= 0 ? (double)json_integer_value(value) / scale : -1;
}

static int64_t heap_size(const json_t *table, const char *key) {
    return measured(table, key, 1) < 0 ? -1 : json_integer_value(json_object_get(table, key));
}

static bool add_table(struct series *series, const json_t *head, const struct lines *lines, struct error *err) {
    struct recording *recording = series->state;
    json_int_t gen = 0, step = 0, live = 0, bytes = 0;
    if (json_unpack((json_t *)head, "{sI sI sI sI}", "gen", &gen, "step", &step, "live", &live, "bytes", &bytes) != 0 ||
        gen < 0 || live < 0 || bytes < 0) {
        return error_set(err, "the table lacks gen, step, live or bytes");
    }
    if (!recording->runs.count) {
        return error_set(err, "the recording's heading is missing");
    }
    if (step != 0 && step != recording->next_step) {
        return error_set(err, "GC %lld builds on a line that is missing", gen);
    }
    recording->next_step = step + 1;
    struct series_table table = {
        .event =
            {
                .gen = (uint64_t)gen,
                .kind =
                    (enum census_kind)replay_word(json_object_get(head, "kind"), kind_names, KIND_COUNT, KIND_CYCLE),
                .time_s = measured(head, "time_us", 1e6),
                .pause_ms = measured(head, "pause_us", 1e3),
                .gcprof_ms = measured(head, "gcprof_us", 1e3),
                .heap_before = heap_size(head, "heap_before"),
                .heap_after = heap_size(head, "heap_after"),
            },
        .live = (uint64_t)live,
        .bytes = (uint64_t)bytes,
        .live_is = replay_quality(json_object_get(head, "live_is")),
        .run = recording->runs.items[recording->runs.count - 1],
        .partial = json_is_true(json_object_get(head, "partial")),
        .lags = json_is_true(json_object_get(head, "lags")),
        .keyframe = step == 0,
        .offset = lines->offset,
        .size = lines->length,
    };
    return vec_push(&series->tables, table) || error_no_memory(err);
}

/* NULL unless the line starts as the agent writes it and looks whole. The last line must prove that it is. */
static json_t *parse_head(const struct lines *lines) {
    size_t skip = strlen(TABLE_START);
    if (lines->length <= skip || memcmp(lines->text, TABLE_START, skip) != 0 || lines->text[lines->length - 1] != '}' ||
        lines_at_end(lines)) {
        return NULL;
    }
    return json_loadb(lines->text + skip, lines->length - skip, JSON_DISABLE_EOF_CHECK, NULL);
}

static bool note_cut(struct series *series) {
    if (series->tables.count) {
        snprintf(series->remark, sizeof series->remark,
                 "the recording is cut off; reading up to its last whole collection, GC %" PRIu64,
                 series->tables.items[series->tables.count - 1].event.gen);
    } else {
        snprintf(series->remark, sizeof series->remark, "the recording is cut off before its first whole collection");
    }
    return true;
}

static bool add_line(struct series *series, const struct lines *lines, struct error *err) {
    struct recording *recording = series->state;
    struct error failure;
    json_t *head = parse_head(lines), *line = head ? NULL : parse_line(lines->text, lines->length, &failure);
    if (!head && !line) {
        bool is_cut = lines_at_end(lines) && lines->text[0] == '{' &&
                      (!lines->ended || lines->text[lines->length - 1] != '}' || strstr(failure.text, "end of"));
        return is_cut ? note_cut(series) : error_set(err, "%s", failure.text);
    }
    recording->scanned = lines->next;
    const json_t *table = head ? head : json_object_get(line, "table");
    /* Any other kind of line is from a later gcprof, and safe to pass over. */
    bool ok = table ? add_table(series, table, lines, err)
                    : !json_object_get(line, "format") || add_heading(recording, line, err);
    json_decref(head);
    json_decref(line);
    return ok;
}

static bool list_more(struct series *series, struct error *err) {
    const struct recording *recording = series->state;
    struct lines lines = {.input = &series->input, .next = recording->scanned, .released = recording->scanned};
    while (next_line(&lines)) {
        bool is_title = !recording->runs.count && lines.text[0] != '{';
        if (!is_title && !add_line(series, &lines, err)) {
            return error_at_line(err, &series->input, lines.offset);
        }
    }
    return true;
}

static bool open_recording(struct series *series, struct error *err) {
    series->source = SOURCE_RECORDING;
    series->state = calloc(1, sizeof(struct recording));
    return series->state ? list_more(series, err) : error_no_memory(err);
}

static const struct census *read_table(struct series *series, size_t index, struct error *err) {
    struct recording *recording = series->state;
    const struct series_table *tables = series->tables.items;
    size_t start = index + 1;
    while (start != recording->applied && (start > index || !tables[start].keyframe)) {
        start--;
    }
    recording->applied = 0;
    for (size_t i = start; i <= index; i++) {
        if (tables[i].keyframe) {
            replay_finish(&recording->replay);
        }
        json_t *line = parse_line((const char *)series->input.data + tables[i].offset, tables[i].size, err);
        bool ok = line && replay_apply(&recording->replay, line, err);
        json_decref(line);
        if (!ok) {
            error_at_line(err, &series->input, tables[i].offset);
            return NULL;
        }
    }
    input_release(&series->input, 0, series->input.size);
    const struct census *census = replay_census(&recording->replay, &tables[index], err);
    if (!census) {
        error_at_line(err, &series->input, tables[index].offset);
    }
    recording->applied = census ? index + 1 : 0;
    return census;
}

static void close_recording(void *state) {
    struct recording *recording = state;
    VEC_EACH (run, &recording->runs) {
        free(*run);
    }
    vec_finish(&recording->runs);
    names_finish(&recording->run_texts);
    replay_finish(&recording->replay);
    free(recording);
}

const struct series_reader recording_reader = {
    .recognises = recognises,
    .open = open_recording,
    .read = read_table,
    .list_more = list_more,
    .close = close_recording,
};
