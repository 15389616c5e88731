/* A dump as a series of one table, for `show`, `diff` and the like. */
#include "analyzer/readers/hprof.h"
#include "analyzer/readers/readers.h"

#include <stdio.h>

struct dump_series {
    struct hprof *hprof;
    struct census_run run;
    struct census census;
    VEC(struct census_row) rows;
};

static bool fill_census(struct dump_series *state) {
    const struct hprof *hprof = state->hprof;
    struct census *census = &state->census;
    *census = (struct census){
        .event = {.gen = 1,
                  .kind = KIND_REQUEST,
                  .time_s = -1,
                  .pause_ms = -1,
                  .gcprof_ms = -1,
                  .heap_before = -1,
                  .heap_after = -1},
        .live = hprof->objects,
        .bytes = hprof->bytes,
        .live_is = hprof->partial ? QUALITY_AT_LEAST : QUALITY_EXACT,
        .orphans.is = QUALITY_UNKNOWN,
    };
    VEC_EACH (class, &hprof->classes) {
        if (class->count == 0 || class->is_filler) {
            continue;
        }
        struct census_row row = {
            .id = state->rows.count + 1,
            .name = class->name,
            .loader = class->loader,
            .live = class->count,
            .bytes = class->bytes,
            .live_is = census->live_is,
            .total_is = QUALITY_UNKNOWN,
            .new_is = QUALITY_UNKNOWN,
            .age_is = QUALITY_UNKNOWN,
        };
        if (!vec_push(&state->rows, row)) {
            return false;
        }
    }
    census->rows = state->rows.items;
    census->row_count = state->rows.count;
    return true;
}

static bool open_dump(struct series *series, struct error *err) {
    struct dump_series *state = series->state = calloc(1, sizeof *state);
    if (!state) {
        return error_no_memory(err);
    }
    series->source = SOURCE_DUMP;
    if (!(state->hprof = hprof_create(&series->input, NULL, err))) {
        return false;
    }
    if (!fill_census(state)) {
        return error_no_memory(err);
    }
    state->run = unknown_run;
    state->run.start_ms = state->hprof->graph.wall_ms;
    snprintf(series->remark, sizeof series->remark, "%s", state->hprof->remark);
    struct series_table table = {
        .event = state->census.event,
        .live = state->census.live,
        .bytes = state->census.bytes,
        .live_is = state->census.live_is,
        .run = &state->run,
        .partial = state->hprof->partial,
        .keyframe = true,
    };
    return vec_push(&series->tables, table) || error_no_memory(err);
}

static const struct census *read_dump(struct series *series, size_t index, struct error *err) {
    (void)index;
    (void)err;
    return &((struct dump_series *)series->state)->census;
}

static void close_dump(void *opaque) {
    struct dump_series *state = opaque;
    if (state) {
        hprof_destroy(state->hprof);
        vec_finish(&state->rows);
        free(state);
    }
}

const struct series_reader hprof_series_reader = {
    .recognises = input_is_dump,
    .open = open_dump,
    .read = read_dump,
    .close = close_dump,
};
