#include "analyzer/series.h"

#include "analyzer/readers/readers.h"
#include "analyzer/terminal.h"
#include "common/format.h"
#include "common/text.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

const struct census_run unknown_run = {.java_version = "", .collector = "", .engine = "", .main_class = "", .host = ""};

/* The first that recognises an input reads it. */
static const struct series_reader *const readers[] = {
    &hprof_series_reader,
    &recording_reader,
    &text_reader,
    &histogram_reader,
};

static bool refuse_foreign(const struct input *input, struct error *err) {
    if (input->size >= 2 && (memcmp(input->data, "\xFF\xFE", 2) == 0 || memcmp(input->data, "\xFE\xFF", 2) == 0)) {
        return error_set(err, "line 1: the text is UTF-16; convert it with iconv -f UTF-16 -t UTF-8");
    }
    return error_set(err, "line 1: not a recording, gcprof's text, a class histogram or an HPROF dump");
}

static bool open_reader(struct series *series, struct error *err) {
    for (size_t i = 0; i < COUNT_OF(readers) && !series->reader; i++) {
        series->reader = readers[i]->recognises(&series->input) ? readers[i] : NULL;
    }
    return series->reader ? series->reader->open(series, err) : refuse_foreign(&series->input, err);
}

static void close_reader(struct series *series) {
    if (series->state) {
        series->reader->close(series->state);
    }
    series->state = NULL;
    series->reader = NULL;
    vec_finish(&series->tables);
}

static bool list_tables(struct series *series, struct error *err) {
    if (!series->input.size) {
        return error_set(err, "it is empty");
    }
    if (!open_reader(series, err)) {
        return false;
    }
    if (!series->tables.count) {
        return error_set(err, "it holds no table: %s", *series->remark ? series->remark : "no collection was recorded");
    }
    if (series->input.cut_off && !*series->remark) {
        snprintf(series->remark, sizeof series->remark, "the gzip data is cut off; reading what came before");
    }
    series->chosen = series->tables.count - 1;
    return true;
}

static struct series *finish_opening(struct series *series, bool ok, struct error *err) {
    if (!ok) {
        error_prefix(err, "%s", series->input.name);
        series_destroy(series);
        return NULL;
    }
    return series;
}

struct series *series_create(const struct input *input, struct error *err) {
    struct series *series = calloc(1, sizeof *series);
    if (!series) {
        error_no_memory(err);
        return NULL;
    }
    series->input = *input;
    return finish_opening(series, list_tables(series, err), err);
}

/* What follows the @ of the operand, unless that is part of a file's name. */
static const char *selector_of(const char *operand) {
    const char *at = strrchr(operand, '@');
    return at && at > operand && !strpbrk(at, "/.") && access(operand, F_OK) != 0 ? at + 1 : NULL;
}

static bool choose(struct series *series, const char *selector, struct error *err) {
    series->is_chosen = true;
    if (strcmp(selector, "first") == 0 || strcmp(selector, "last") == 0) {
        series->chosen = *selector == 'f' ? 0 : series->tables.count - 1;
        return true;
    }
    uint64_t gen = 0, nearest = 0, distance = UINT64_MAX;
    if (!parse_count(selector, &gen)) {
        return error_set(err, "@ takes a Gen, first or last, not '%s'", selector);
    }
    for (size_t i = 0; i < series->tables.count; i++) {
        uint64_t own = series->tables.items[i].event.gen, apart = own > gen ? own - gen : gen - own;
        if (apart <= distance) {
            distance = apart;
            nearest = own;
            series->chosen = i;
        }
    }
    return distance == 0 || error_set(err, "no table of Gen %" PRIu64 "; the nearest is %" PRIu64, gen, nearest);
}

static size_t path_length(const char *operand) {
    const char *selector = selector_of(operand);
    return selector ? (size_t)(selector - 1 - operand) : strlen(operand);
}

bool series_is_named(const struct series *series, const char *operand) {
    return path_length(operand) == strlen(series->path) && text_starts_with(operand, series->path);
}

bool series_choose(struct series *series, const char *operand, struct error *err) {
    const char *selector = selector_of(operand);
    return choose(series, selector ? selector : "last", err) || error_prefix(err, "%s", series->input.name);
}

struct series *series_open(const char *operand, struct error *err) {
    const char *selector = selector_of(operand);
    struct series *series = calloc(1, sizeof *series);
    char *path = strndup(operand, path_length(operand));
    if (!(series && path ? input_open(&series->input, path, err) : error_no_memory(err))) {
        free(series);
        free(path);
        return NULL;
    }
    series->path = path;
    bool ok = list_tables(series, err) && (!selector || choose(series, selector, err));
    if (ok && *series->remark) {
        say("%s: %s", series->input.name, series->remark);
    }
    return finish_opening(series, ok, err);
}

struct series *series_open_growing(const char *path, struct error *err) {
    struct series *series = calloc(1, sizeof *series);
    if (series) {
        series->path = strdup(path);
    }
    if (!(series && series->path ? series_grow(series, err) : error_no_memory(err))) {
        series_destroy(series);
        return NULL;
    }
    return series;
}

bool series_grow(struct series *series, struct error *err) {
    bool continues = series->reader && series->reader->list_more;
    if (!continues) {
        close_reader(series);
    }
    input_close(&series->input);
    if (!input_open(&series->input, series->path, err)) {
        return false;
    }
    /* Until its first line is whole, a file could be anything. */
    bool ok = continues ? series->reader->list_more(series, err)
                        : !memchr(series->input.data, '\n', series->input.size) || open_reader(series, err);
    return ok || error_prefix(err, "%s", series->input.name);
}

void series_destroy(struct series *series) {
    if (!series) {
        return;
    }
    close_reader(series);
    if (series->path) {
        input_close(&series->input);
    }
    free(series->path);
    free(series);
}

const struct census *series_read(struct series *series, size_t index, struct error *err) {
    const struct census *census = series->reader->read(series, index, err);
    if (!census) {
        error_prefix(err, "%s", series->input.name);
    }
    return census;
}

void series_table_describe(const struct series_table *table, struct census *census) {
    census->event = table->event;
    census->live = table->live;
    census->bytes = table->bytes;
    census->live_is = table->live_is;
    census->partial = table->partial;
    census->lags = table->lags;
}
