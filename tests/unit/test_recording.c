#include "analyzer/series.h"
#include "common/random.h"
#include "common/recording_writer.h"
#include "tests/unit/random_census.h"
#include "tests/unit/unit.h"

#include <jansson.h>
#include <math.h>
#include <string.h>

#define SEED 11

/* Writes the first tables of the run as the agent does: one that fails is discarded. */
static struct input record(size_t tables) {
    char *all = NULL, *line = NULL;
    size_t size = 0, length = 0;
    FILE *file = open_memstream(&all, &size);
    struct recording_writer *writer = recording_writer_create();
    struct random_run run = {.seed = SEED};
    for (size_t i = 0; i < tables; i++) {
        FILE *out = open_memstream(&line, &length);
        bool ok = recording_write(writer, out, &random_run_facts, random_run_next(&run));
        fclose(out);
        fwrite(line, 1, ok ? length : 0, file);
        free(line);
    }
    recording_writer_destroy(writer);
    fclose(file);
    return (struct input){.name = "test", .data = (uint8_t *)all, .size = size};
}

static void assert_same_stack(struct census_stack a, struct census_stack b) {
    assert_int_equal(a.depth, b.depth);
    for (size_t i = 0; i < a.depth; i++) {
        assert_string_equal(a.frames[i].method, b.frames[i].method);
        assert_string_equal(a.frames[i].file, b.frames[i].file);
        assert_int_equal(a.frames[i].line, b.frames[i].line);
    }
}

#define SAME(field) assert_true(a->field == b->field)
#define SAME_SURVIVORS()                                                                                          \
    SAME(total), SAME(live), SAME(bytes), SAME(gens), SAME(total_samples), SAME(live_samples), SAME(birth_count); \
    assert_true(!a->live || fabs(a->birth - b->birth) < 1e-9);                                                    \
    assert_true(!a->birth_count || !memcmp(a->births, b->births, a->birth_count * sizeof *a->births))

static void assert_has_row(const struct census *census, const struct census_row *a) {
    const struct census_row *b = census->rows;
    while (b->id != a->id) {
        assert_true(++b < census->rows + census->row_count);
    }
    assert_string_equal(a->name, b->name);
    assert_string_equal(a->loader, b->loader);
    SAME(new_count), SAME(new_samples), SAME(age_samples), SAME(total_is), SAME(new_is), SAME(live_is), SAME(age_is);
    SAME_SURVIVORS();
}

static void assert_has_site(const struct census *census, const struct census_site *a) {
    const struct census_site *b = census->sites;
    while (b->id != a->id) {
        assert_true(++b < census->sites + census->site_count);
    }
    assert_string_equal(a->class_name, b->class_name);
    assert_same_stack(a->stack, b->stack);
    SAME(total_bytes);
    SAME_SURVIVORS();
}

static void assert_table_is_right(struct series *series, size_t index) {
    struct error err;
    const struct census *b = series_read(series, index, &err);
    assert_non_null(b);
    struct random_run run = {.seed = SEED};
    const struct census *a = random_run_next(&run);
    while (a->event.gen < b->event.gen) {
        a = random_run_next(&run);
    }
    SAME(event.kind), SAME(event.time_s), SAME(event.pause_ms), SAME(event.gcprof_ms), SAME(event.heap_before);
    SAME(event.heap_after), SAME(live), SAME(bytes), SAME(live_is), SAME(lost_tables), SAME(orphans.is);
    SAME(row_count), SAME(site_count), SAME(sites_live_is), SAME(large_count);
    if (a->orphans.is != QUALITY_UNKNOWN) {
        SAME(orphans.gen), SAME(orphans.objects), SAME(orphans.bytes);
    }
    for (size_t i = 0; i < a->row_count; i++) {
        assert_has_row(b, &a->rows[i]);
    }
    for (size_t i = 0; i < a->site_count; i++) {
        assert_has_site(b, &a->sites[i]);
    }
    if (a->large_count) {
        SAME(large->bytes), SAME(large->time_s);
        assert_string_equal(a->large->class_name, b->large->class_name);
        assert_string_equal(a->large->thread, b->large->thread);
        assert_same_stack(a->large->stack, b->large->stack);
    }
}

static struct series *open_bytes(const struct input *input) {
    struct error err;
    struct series *series = series_create(input, &err);
    assert_non_null(series);
    return series;
}

static void every_field_comes_back_in_any_order(void **state) {
    (void)state;
    struct input input = record(150);
    struct series *series = open_bytes(&input);
    assert_int_equal(series->tables.count, 150);
    uint64_t seed = 1;
    size_t keyframes = 0, reachable = 0;
    for (size_t i = 0; i < 300; i++) {
        assert_table_is_right(series, i < 150 ? i : random_below(&seed, 150));
    }
    VEC_EACH (table, &series->tables) {
        keyframes += table->keyframe;
        reachable += table->keyframe && series_table_is_reachable(table);
    }
    assert_in_range(keyframes, 5, 30);
    assert_true(reachable >= keyframes - 2);
    const struct census_run *run = series->tables.items[149].run;
    assert_true(run->pid == 4242 && run->start_ms == 1700000000000 && run->heap_max == 1 << 30);
    assert_string_equal(run->main_class, "a.Größe");
    series_destroy(series);
    free((void *)input.data);
}

static void a_cut_anywhere_leaves_the_whole_tables(void **state) {
    (void)state;
    struct input input = record(4);
    struct series *whole = open_bytes(&input);
    for (struct input cut = input; cut.size > 0; cut.size -= cut.size % 16 == 0 && cut.size > 16 ? 13 : 1) {
        size_t count = 0;
        bool inside = false;
        VEC_EACH (table, &whole->tables) {
            count += table->offset + table->size <= cut.size;
            inside |= table->offset < cut.size && cut.size < table->offset + table->size;
        }
        struct error err;
        struct series *series = series_create(&cut, &err);
        assert_int_equal(series ? series->tables.count : 0, count);
        assert_true(!series || (strstr(series->remark, "cut off") != NULL) == inside);
        series_destroy(series);
    }
    series_destroy(whole);
    free((void *)input.data);
}

static uint64_t failure_seed;

static void *failing_malloc(size_t size) {
    return random_below(&failure_seed, 6000) ? malloc(size) : NULL;
}

static void failed_allocations_cost_only_whole_tables(void **state) {
    (void)state;
    json_set_alloc_funcs(failing_malloc, free);
    struct input input = record(200);
    json_set_alloc_funcs(malloc, free);
    struct series *series = open_bytes(&input);
    assert_in_range(series->tables.count, 20, 190);
    for (size_t i = 0; i < series->tables.count; i++) {
        assert_table_is_right(series, i);
        assert_ptr_equal(series->tables.items[i].run, series->tables.items[0].run);
    }
    series_destroy(series);
    free((void *)input.data);
}

static void a_change_of_quality_alone_rewrites_no_row(void **state) {
    (void)state;
    static struct census_row rows[5000];
    struct census census = {.rows = rows, .row_count = COUNT_OF(rows)};
    struct recording_writer *writer = recording_writer_create();
    FILE *out = tmpfile();
    for (int table = 0; table < 6; table++) {
        enum quality is = table % 2 ? QUALITY_KEPT : QUALITY_EXACT;
        for (size_t i = 0; i < COUNT_OF(rows); i++) {
            rows[i] = (struct census_row){i + 1,     "A",           "app",
                                          .live = 1, .live_is = is, .age_is = i % 3 ? is : QUALITY_ESTIMATE};
        }
        long start = ftell(out);
        assert_true(recording_write(writer, out, &random_run_facts, &census));
        assert_true(table == 0 || ftell(out) - start < 400);
    }
    fclose(out);
    recording_writer_destroy(writer);
}

/* A day with a reachable table a minute, and every fifth of those a keyframe. */
static void picks_are_reachable_spread_and_cheap(void **state) {
    (void)state;
    struct series series = {0};
    for (size_t i = 0; i < 86400; i++) {
        struct series_table table = {.live_is = i % 60 ? QUALITY_KEPT : QUALITY_EXACT, .keyframe = i % 300 == 0};
        table.size = table.keyframe ? 1 << 20 : 12 << 10;
        assert_true(vec_push(&series.tables, table));
    }
    size_t picks[500], count = series_pick(&series, 0, 86399, COUNT_OF(picks), picks);
    assert_in_range(count, 24, 48);
    assert_int_equal(picks[0], 0);
    assert_int_equal(picks[count - 1], 86340);
    for (size_t i = 1; i < count; i++) {
        assert_int_equal(picks[i] % 60, 0);
        assert_in_range(picks[i] - picks[i - 1], 1, 86400 / count * 2 + 1);
    }
    assert_int_equal(series_pick(&series, 10, 19, COUNT_OF(picks), picks), 10);
    assert_true(picks[0] == 10 && picks[9] == 19);
    vec_finish(&series.tables);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_field_comes_back_in_any_order),
        cmocka_unit_test(a_cut_anywhere_leaves_the_whole_tables),
        cmocka_unit_test(failed_allocations_cost_only_whole_tables),
        cmocka_unit_test(a_change_of_quality_alone_rewrites_no_row),
        cmocka_unit_test(picks_are_reachable_spread_and_cheap),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
