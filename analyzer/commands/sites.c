#include "analyzer/rows.h"
#include "analyzer/site_place.h"

#include <inttypes.h>
#include <stdio.h>

/* The first `method` is for scripts, which expect it second. People read the figures first. */
static const struct column columns[] = {
    {"class", NULL, COLUMN_NAME, 0, NULL},
    {"method", NULL, COLUMN_TEXT, 0, NULL},
    {"live", "Live", COLUMN_COUNT, 0, NULL},
    {"bytes", "Bytes", COLUMN_SIZE, 0, NULL},
    {"total", "Total", COLUMN_COUNT, 0, NULL},
    {"total_bytes", "Total bytes", COLUMN_SIZE, 0, NULL},
    {"avg_age", "Avg.age", COLUMN_REAL, 1, "age"},
    {"gens", "Gens", COLUMN_COUNT, 0, NULL},
    {NULL, "Type", COLUMN_NAME, 0, NULL},
    {NULL, "Method", COLUMN_NAME, 0, NULL},
    {"live_is", NULL, COLUMN_TEXT, 0, NULL},
    {"total_is", NULL, COLUMN_TEXT, 0, NULL},
    {"live_samples", NULL, COLUMN_COUNT, 0, NULL},
    {"total_samples", NULL, COLUMN_COUNT, 0, NULL},
    SITE_PLACE_COLUMNS,
};

static int by_live(const void *left, const void *right) {
    const struct census_site *a = left, *b = right;
    int order = COMPARE(b->bytes, a->bytes);
    order = order ? order : COMPARE(b->total_bytes, a->total_bytes);
    return order ? order : COMPARE(a->id, b->id);
}

static int by_total(const void *left, const void *right) {
    const struct census_site *a = left, *b = right;
    return a->total_bytes != b->total_bytes ? COMPARE(b->total_bytes, a->total_bytes) : by_live(a, b);
}

static bool add_site(struct rows *rows, const struct census *census, const struct census_site *site,
                     enum site_grouping grouping, struct error *err) {
    struct site_place place;
    bool ok = site_place_init(&place, site->stack, grouping) || error_no_memory(err);
    enum quality live_is = site_live_is(site, census->sites_live_is), total_is = site_total_is(site);
    enum quality mark = live_is == QUALITY_KEPT ? QUALITY_ESTIMATE : live_is;
    const struct cell cells[COUNT_OF(columns)] = {
        {.text = site->class_name},
        {.text = place.method},
        cell_count(site->live, mark),
        cell_count(site->bytes, mark),
        cell_count(site->total, total_is),
        cell_count(site->total_bytes, total_is),
        {.real = census_age(census, site->birth), .is = site->live ? mark : QUALITY_UNKNOWN},
        cell_count(site->gens, mark == QUALITY_UNKNOWN ? mark : QUALITY_EXACT),
        {.text = site->class_name},
        {.text = place.method},
        {.text = quality_names[live_is]},
        {.text = quality_names[total_is]},
        {.integer = site->live_samples},
        {.integer = site->total_samples},
        SITE_PLACE_CELLS(place),
    };
    ok = ok && rows_add(rows, cells, err);
    site_place_finish(&place);
    return ok;
}

static bool add_sites(struct rows *rows, const struct census *census, struct site_choice choice, bool totals,
                      struct error *err) {
    struct site_sums sums = {0};
    bool ok = site_sums_add_all(&sums, census, choice, err);
    vec_sort(&sums.sums, totals ? by_total : by_live);
    VEC_EACH (sum, &sums.sums) {
        if (ok && (sum->site.live || !choice.min_age)) {
            ok = add_site(rows, census, &sum->site, choice.grouping, err);
        }
    }
    site_sums_finish(&sums);
    return ok;
}

static void print_title(const struct census *census, struct site_choice choice) {
    printf("Allocation sites at GC %" PRIu64 ", estimated from samples", census->event.gen);
    if (choice.min_age) {
        printf("; Live counts from age %" PRIu64, choice.min_age);
    }
    puts(census->sites_live_is == QUALITY_KEPT ? "; Live is kept, so it may include dead objects" : "");
}

static int run(const struct arguments *arguments, struct error *err) {
    struct site_choice choice;
    bool totals = false;
    if (!site_choice_read(&choice, arguments, err) || !site_totals_wanted(arguments, &totals, err)) {
        return STATUS_ERROR;
    }
    struct rows *rows = rows_create(columns, COUNT_OF(columns), arguments, err);
    struct series *series = rows ? series_open(arguments->operands[0], err) : NULL;
    const struct census *census = series ? sites_read(series, series->chosen, err) : NULL;
    bool ok = census && add_sites(rows, census, choice, totals, err);
    if (ok && arguments->format == FORMAT_TEXT) {
        print_title(census, choice);
    }
    ok = ok && rows_print(rows, err);
    if (ok && arguments->format == FORMAT_TEXT) {
        puts("A ? stands for fewer than ten samples. Such rows are still ranked by what those say.");
    }
    series_destroy(series);
    rows_destroy(rows);
    return status_of(ok);
}

const struct command command_sites = {
    .name = "sites",
    .usage = "INPUT [--by live|total]",
    .summary = "Memory by allocating method and call path",
    .details = "Needs a recording made with the agent's option sites. --sort live or --sort total ranks by objects.",
    .min_operands = 1,
    .max_operands = 1,
    .options =
        (const struct command_option[]){
            {"by", 0, "live|total", "Rank by live bytes (the default), or by all that was allocated"},
            SITE_CHOICE_OPTIONS,
            {0},
        },
    .prints_table = true,
    .run = run,
};
