#include "tests/unit/random_census.h"

#include "common/random.h"
#include "common/vec.h"

#include <stdio.h>

const struct census_run random_run_facts = {4242, 1700000000000, 1 << 30, "21.0.2", "G1", "direct", "a.Größe", "shop"};

static const struct census_frame frames[] = {
    {"java.util.ArrayList.grow", "ArrayList.java", 239},
    {"com.shop.Cart.<init>", "Cart.java", 12},
    {"com.shop.Cart.<init>", "Cart.java", 13},
    {"com.shop.\"Odd\".run", "", 0},
};

static bool chance(struct random_run *run, uint64_t one_in) {
    return random_below(&run->seed, one_in) == 0;
}

static uint64_t any_count(struct random_run *run) {
    return random_next(&run->seed) >> (28 + random_below(&run->seed, 36));
}

static enum quality any_quality(struct random_run *run) {
    return (enum quality)random_below(&run->seed, QUALITY_COUNT);
}

static struct census_stack any_stack(struct random_run *run) {
    size_t first = random_below(&run->seed, COUNT_OF(frames));
    return (struct census_stack){frames + first, random_below(&run->seed, COUNT_OF(frames) - first + 1)};
}

static void change_row(struct random_run *run, size_t index) {
    struct census_row *row = &run->rows[index];
    row->new_count = any_count(run);
    row->total += chance(run, 8) ? any_count(run) : row->new_count;
    row->live = chance(run, 5) ? 0 : any_count(run);
    row->bytes = row->live * 24;
    row->birth = (double)random_below(&run->seed, run->census.event.gen * 1000) / 1000;
    row->gens = row->live ? 1 + (uint32_t)random_below(&run->seed, 40) : 0;
    row->new_samples = (uint32_t)random_below(&run->seed, 30);
    row->total_samples += row->new_samples;
    row->live_samples = (uint32_t)random_below(&run->seed, 3);
    row->age_samples = (uint32_t)random_below(&run->seed, 500);
    row->total_is = any_quality(run);
    row->new_is = any_quality(run);
    row->birth_count = random_below(&run->seed, CENSUS_MAX_BIRTHS + 1);
    for (uint32_t i = 0, next = 0; i < row->birth_count; i++) {
        uint32_t first = next + chance(run, 4), last = first + chance(run, 4);
        run->births[index][i] = (struct census_births){first, last, 1 + random_below(&run->seed, 3)};
        next = last + 1;
    }
}

static void advance_row(struct random_run *run, size_t index) {
    static const char *const shapes[] = {"com.shop.Order", "Größe$注文", "with space$Ü",
                                         "org.springframework.beans.factory.support.DefaultListableBeanFactory$Entry"};
    struct census_row *row = &run->rows[index];
    bool is_new = !row->id || chance(run, 40);
    if (is_new) {
        snprintf(run->names[index], sizeof run->names[index], "%s%llu", shapes[index % COUNT_OF(shapes)],
                 (unsigned long long)++run->last_id);
        *row = (struct census_row){.id = run->last_id, .name = run->names[index], .births = run->births[index]};
        row->loader = index % 2 ? "app" : "com.shop.Loader#3";
    }
    row->new_count = row->new_samples = 0;
    if (is_new || chance(run, 6)) {
        change_row(run, index);
    }
    row->live_is = chance(run, 30) ? QUALITY_KEPT : run->census.live_is;
    row->age_is = index % 5 == 0 ? QUALITY_ESTIMATE : index % 7 == 0 ? QUALITY_AT_LEAST : row->live_is;
}

static void advance_site(struct random_run *run, size_t index) {
    struct census_site *site = &run->sites[index];
    const struct census_row *row = &run->rows[index];
    if (!site->id || chance(run, 20)) {
        *site = (struct census_site){.id = ++run->last_id, .class_name = "byte[]", .stack = any_stack(run)};
    }
    *site = (struct census_site){site->id,         site->class_name, site->stack,     row->total, row->total * 8,
                                 row->live,        row->bytes,       row->birth,      row->gens,  row->total_samples,
                                 row->age_samples, row->births,      row->birth_count};
}

const struct census *random_run_next(struct random_run *run) {
    struct census *census = &run->census;
    uint64_t gen = census->event.gen + 1;
    *census = (struct census){
        .event = {gen, (enum census_kind)(gen % KIND_COUNT), (double)gen / 4, gen % 3 ? 12.5 : -1, 0.25,
                  gen % 4 ? 1 << 30 : -1, 1 << 20},
        .live_is = chance(run, 4) ? QUALITY_EXACT : QUALITY_KEPT,
        .orphans = {gen - 1, gen * 7, gen * 64, gen % 2 ? QUALITY_EXACT : QUALITY_UNKNOWN},
        .lost_tables = gen / 50,
        .rows = run->rows,
        .row_count = RANDOM_CLASSES - gen % 3,
        .sites = run->sites,
        .site_count = RANDOM_SITES - gen % 2,
        .sites_live_is = gen % 2 ? QUALITY_KEPT : QUALITY_ESTIMATE,
        .large = &run->large,
        .large_count = gen % 5 == 0,
    };
    for (size_t i = 0; i < census->row_count; i++) {
        advance_row(run, i);
        census->live += run->rows[i].live;
        census->bytes += run->rows[i].bytes;
    }
    for (size_t i = 0; i < RANDOM_SITES; i++) {
        advance_site(run, i);
    }
    run->large = (struct census_large){"long[]", "pool \"1\"\n", gen << 20, (double)gen / 8, any_stack(run)};
    return census;
}
