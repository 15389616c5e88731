/* Writes the recording of an imagined service to stdout, with the agent's own writer: long_recording COLLECTIONS
 * CLASSES
 *
 * There is a collection a second, and a reachable table a minute. 300 classes change in each table. Of those, some hold
 * garbage that only a reachable table sheds, one is a cache that levels off, and com.shop.Session leaks with its
 * byte[] and map entry. */
#include "common/clock.h"
#include "common/format.h"
#include "common/random.h"
#include "common/recording_writer.h"

#include <stdlib.h>

#define CHANGING 300
#define PROMOTED 40 /* Of those that change. */
#define REACHABLE_EVERY 60
#define CACHE_SIZE 50000

enum {
    LEAKING = 3,
    CACHE = LEAKING,
};

struct class_model {
    char name[96];
    struct census_births births[CENSUS_MAX_BIRTHS];
};

/* Spreads the instances evenly over the last `span` collections, in ranges that stay put. */
static void set_live(struct census_row *row, struct class_model *model, uint64_t live, uint32_t gen, uint32_t span) {
    uint32_t first = gen > span ? gen - span : 0, length = 1;
    while ((gen - first) / length >= CENSUS_MAX_BIRTHS - 2) {
        length *= 2;
    }
    row->birth_count = 0;
    for (uint32_t start = first - first % length; start < gen; start += length) {
        uint32_t from = start > first ? start : first, end = start + length < gen ? start + length : gen;
        uint64_t count = live * (end - first) / (gen - first) - live * (from - first) / (gen - first);
        model->births[row->birth_count] = (struct census_births){from, end - 1, count};
        row->birth_count += count > 0;
    }
    row->live = live;
    row->bytes = live * (16 + 8 * (row->id % 7));
    row->birth = (first + gen - 1) / 2.0;
    row->gens = gen - first < 1000 ? gen - first : 1000;
    row->age_samples = live > 1000 ? 1000 : 0;
}

static void change(struct census_row *row, struct class_model *model, uint32_t gen, uint64_t *seed) {
    size_t index = row->id - 1;
    row->new_count = 100 + random_below(seed, 50000);
    row->total += row->new_count;
    if (index < LEAKING) {
        set_live(row, model, (uint64_t)gen * 20, gen, gen);
    } else if (index == CACHE) {
        set_live(row, model, gen * 100 < CACHE_SIZE ? gen * 100 : CACHE_SIZE, gen, CACHE_SIZE / 100);
    } else if (index < PROMOTED) {
        set_live(row, model, 2000 + random_below(seed, 200) + 300 * (uint64_t)(gen % REACHABLE_EVERY), gen,
                 4 + gen % REACHABLE_EVERY / 8);
    } else {
        set_live(row, model, random_below(seed, 100), gen, 1);
    }
}

static void advance(struct census *census, struct census_row *rows, struct class_model *models, uint64_t *seed) {
    uint32_t gen = (uint32_t)++census->event.gen;
    census->live_is = gen == 1 || gen % REACHABLE_EVERY == 0 ? QUALITY_EXACT : QUALITY_KEPT;
    census->live = census->bytes = 0;
    for (size_t i = 0; i < census->row_count; i++) {
        rows[i].new_count = 0;
        if (i < CHANGING) {
            change(&rows[i], &models[i], gen, seed);
        } else if (gen == 1) {
            set_live(&rows[i], &models[i], 1 + random_below(seed, 40), gen, 1);
            rows[i].total = rows[i].new_count = rows[i].live;
        }
        rows[i].live_is = census->live_is;
        rows[i].age_is = rows[i].age_samples ? QUALITY_ESTIMATE : census->live_is;
        census->live += rows[i].live;
        census->bytes += rows[i].bytes;
    }
    census->event.time_s = gen;
    census->event.pause_ms = 8 + 6 * random_fraction(seed);
    census->event.gcprof_ms = 0.5 + random_fraction(seed);
    census->event.heap_after = (int64_t)census->bytes;
    census->event.heap_before = census->event.heap_after + (600 << 20);
}

static void name_classes(struct census_row *rows, struct class_model *models, size_t count) {
    static const char *const known[] = {"com.shop.Session", "byte[]", "java.util.HashMap$Node", "com.shop.CacheEntry"};
    for (size_t i = 0; i < count; i++) {
        snprintf(models[i].name, sizeof models[i].name, "com.shop.module%zu.service.RequestHandler$Part%zu", i % 97, i);
        rows[i] = (struct census_row){
            .id = i + 1, .name = i <= CACHE ? known[i] : models[i].name, .loader = "app", .births = models[i].births};
    }
}

int main(int argc, char **argv) {
    uint64_t collections = 0, classes = 0, seed = 1;
    if (argc != 3 || !parse_count(argv[1], &collections) || !parse_count(argv[2], &classes) || !classes) {
        fputs("usage: long_recording COLLECTIONS CLASSES > FILE.jsonl\n", stderr);
        return 2;
    }
    struct census_row *rows = calloc(classes, sizeof *rows);
    struct class_model *models = calloc(classes, sizeof *models);
    struct recording_writer *writer = recording_writer_create();
    struct census census = {.rows = rows, .row_count = classes, .orphans.is = QUALITY_UNKNOWN};
    const struct census_run run = {4242, clock_wall_ms(), INT64_C(4) << 30, "21",
                                   "G1", "direct",        "com.shop.Main",  "shop"};
    bool ok = rows && models && writer;
    if (ok) {
        name_classes(rows, models, classes);
    }
    while (ok && census.event.gen < collections) {
        advance(&census, rows, models, &seed);
        ok = recording_write(writer, stdout, &run, &census);
    }
    recording_writer_destroy(writer);
    free(models);
    free(rows);
    return ok && fflush(stdout) == 0 ? 0 : 1;
}
