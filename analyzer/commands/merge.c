/* Runs differ in length, so their tables are lined up by how far each run has come: first with first, last with last.
 */
#include "analyzer/census_sum.h"
#include "analyzer/destination.h"
#include "analyzer/terminal.h"
#include "common/recording_writer.h"

#include <string.h>

#define MAX_TABLES 2000

struct source {
    struct series *series;
    size_t picks[MAX_TABLES], pick_count;
    size_t previous; /* The table that the last sum took, or SIZE_MAX. */
};

struct merge {
    VEC(struct source) sources;
    size_t table_count;
    struct census_run run;
    struct census_sum sum;
};

static const char *if_shared(const char *so_far, const char *own) {
    return strcmp(so_far, own) == 0 ? so_far : "";
}

static void add_run(struct census_run *sum, const struct census_run *run) {
    *sum = (struct census_run){
        .start_ms = sum->start_ms < run->start_ms ? sum->start_ms : run->start_ms,
        .heap_max = sum->heap_max && run->heap_max ? (int64_t)((uint64_t)sum->heap_max + (uint64_t)run->heap_max) : 0,
        .java_version = if_shared(sum->java_version, run->java_version),
        .collector = if_shared(sum->collector, run->collector),
        .engine = if_shared(sum->engine, run->engine),
        .main_class = if_shared(sum->main_class, run->main_class),
        .host = if_shared(sum->host, run->host),
    };
}

static bool add_source(struct merge *merge, const char *operand, struct error *err) {
    if (!vec_extend(&merge->sources, merge->sources.count + 1)) {
        return error_no_memory(err);
    }
    struct source *source = &merge->sources.items[merge->sources.count - 1];
    struct series *series = source->series = series_open(operand, err);
    if (!series) {
        return false;
    }
    size_t last = series->chosen;
    source->pick_count = series_pick(series, series->is_chosen ? last : 0, last, MAX_TABLES, source->picks);
    source->picks[source->pick_count - 1] = last;
    source->previous = SIZE_MAX;
    merge->table_count = source->pick_count > merge->table_count ? source->pick_count : merge->table_count;
    if (merge->sources.count == 1) {
        merge->run = *series->tables.items[last].run;
    } else {
        add_run(&merge->run, series->tables.items[last].run);
    }
    return true;
}

static size_t table_at(const struct merge *merge, const struct source *source, size_t step) {
    return source->picks[merge->table_count > 1 ? step * (source->pick_count - 1) / (merge->table_count - 1) : 0];
}

static const struct census *sum_at(struct merge *merge, size_t step, struct error *err) {
    uint64_t gen = 0;
    VEC_EACH (source, &merge->sources) {
        uint64_t own = source->series->tables.items[table_at(merge, source, step)].event.gen;
        gen = own > gen ? own : gen;
    }
    census_sum_begin(&merge->sum, gen);
    VEC_EACH (source, &merge->sources) {
        size_t index = table_at(merge, source, step);
        enum stride stride = step == 0 || index == source->previous + 1 ? STRIDE_ONE : STRIDE_MANY;
        const struct census *census = series_read(source->series, index, err);
        if (!census || (!census_sum_add(&merge->sum, census, index == source->previous ? STRIDE_NONE : stride) &&
                        !error_no_memory(err))) {
            return NULL;
        }
        source->previous = index;
    }
    const struct census *sum = census_sum_end(&merge->sum);
    if (!sum) {
        error_no_memory(err);
    }
    return sum;
}

static bool write_sums(struct merge *merge, struct destination *destination, struct error *err) {
    struct recording_writer *writer = recording_writer_create();
    bool ok = writer || error_no_memory(err);
    for (size_t step = 0; ok && step < merge->table_count; step++) {
        progress_show("Merging", step, merge->table_count);
        const struct census *sum = sum_at(merge, step, err);
        ok = sum && (recording_write(writer, destination->file, &merge->run, sum) ||
                     error_errno(err, "cannot write %s", destination->path));
    }
    recording_writer_destroy(writer);
    return ok;
}

static int run(const struct arguments *arguments, struct error *err) {
    struct merge merge = {0};
    struct destination destination = {0};
    const char *path = arguments_get(arguments, "output");
    bool ok = path || error_set(err, "merge needs -o OUT, or -o - for stdout");
    for (size_t i = 0; ok && i < arguments->operand_count; i++) {
        ok = add_source(&merge, arguments->operands[i], err);
    }
    ok = ok && destination_open(&destination, path, arguments->operands, err) &&
         write_sums(&merge, &destination, err) && destination_commit(&destination, err);
    destination_finish(&destination);
    census_sum_finish(&merge.sum);
    VEC_EACH (source, &merge.sources) {
        series_destroy(source->series);
    }
    vec_finish(&merge.sources);
    return status_of(ok);
}

const struct command command_merge = {
    .name = "merge",
    .usage = "INPUT... -o OUT",
    .summary = "Add up several runs or JVMs",
    .details =
        "OUT is a recording. Its first table adds up the inputs' first ones, its last their last ones, and those\n"
        "between are spread evenly. INPUT@N adds only that table.",
    .min_operands = 1,
    .max_operands = ANY_NUMBER,
    .options = (const struct command_option[]){{"output", 'o', "OUT", "The recording to write"}, {0}},
    .run = run,
};
