#include "analyzer/series.h"
#include "common/class_name.h"
#include "common/text_table.h"
#include "tests/unit/random_census.h"
#include "tests/unit/unit.h"

#include <math.h>
#include <string.h>

static char *print(const struct census *census, struct table_view view) {
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    assert_true(text_table_print(out, census, &view));
    fclose(out);
    return text;
}

static void prints_every_mark(void **state) {
    (void)state;
    const struct census_row rows[] = {
        {1, "com.shop.Order", "app", 4100000, 24000, 3000000, 96000000, 10.05, 38, .total_is = QUALITY_ESTIMATE,
         .new_is = QUALITY_ESTIMATE, .age_is = QUALITY_ESTIMATE},
        {2, "int[]", "boot", 900, 0, 20, 4096, 40, 1, .total_is = QUALITY_AT_LEAST, .new_is = QUALITY_UNKNOWN,
         .live_is = QUALITY_KEPT, .age_is = QUALITY_AT_LEAST},
        {3, "Plugin", "Loader#1", 7, 0, 2, 32, .age_is = QUALITY_UNKNOWN},
        {4, "Plugin", "Loader#2", 5, 5, .live = 0},
        {5, "Hidden", "app", 1, 0, 1, 16, .birth = 0},
    };
    struct census census = {.event = {41, KIND_YOUNG, 12.3, 12.4, 1.1, 2040109465, 633339904},
                            .live = 3000023,
                            .bytes = 96004144,
                            .orphans = {38, 402118, 12687769, QUALITY_EXACT},
                            .rows = rows,
                            .row_count = COUNT_OF(rows)};
    char *text = print(&census, (struct table_view){.filter = {.exclude = {"Hid*"}, .exclude_count = 1}, .width = 80});
    assert_string_equal(text, "GC 41 (young) duration: 12.4 ms   heap 1.9 GB -> 604.0 MB   gcprof 1.1 ms\n"
                              "Gen  Type               Total      New       Live    Bytes  Avg.age  Gens\n"
                              "41   com.shop.Order    ~4.1 M  ~24,000  3,000,000  91.6 MB   ~30.95    38\n"
                              "41   int[]               >900        ?        <20  <4.0 KB    >1.00    >1\n"
                              "41   Plugin @Loader#1       7        0          2     32 B        ?     ?\n"
                              "41   Plugin @Loader#2       5        5          0      0 B        -     -\n"
                              "     (1 more type)                              1     16 B\n"
                              "Total objects: 3,000,023   Orphaned objects: 402,118 (12.1 MB) at GC 38\n\n");
    free(text);
}

static void assert_near(uint64_t read, uint64_t real, enum quality is) {
    assert_true(is == QUALITY_UNKNOWN || fabs((double)read - (double)real) <= 0.051 * (double)real);
}

static void assert_row_reads_back(const struct census_row *read, const struct census_row *row) {
    char *own = class_name_fit(row->name, 0);
    assert_true(text_ends_with(read->name, own));
    free(own);
    assert_int_equal(read->live, row->live);
    assert_int_equal(read->live_is, row->live_is);
    assert_int_equal(read->total_is, row->total_is == QUALITY_KEPT ? QUALITY_EXACT : row->total_is);
    assert_near(read->bytes, row->bytes, row->live_is);
    assert_near(read->total, row->total, row->total_is);
    assert_near(read->new_count, row->new_count, row->new_is);
    if (row->live) {
        assert_int_equal(read->age_is, row->age_is);
        assert_int_equal(read->gens, row->gens);
        assert_true(fabs(read->birth - row->birth) < 0.0051);
    }
}

static void tables_read_back(void **state) {
    (void)state;
    struct random_run run = {.seed = 21};
    for (size_t i = 0; i < 200; i++) {
        const struct census *census = random_run_next(&run);
        struct table_view view = {.top = i % 30, .sort = (enum table_sort)(i % SORT_COUNT), .width = 60 + i};
        char *text = print(census, view);
        struct error err;
        struct series *series =
            series_create(&(struct input){.name = "test", .data = (uint8_t *)text, .size = strlen(text)}, &err);
        assert_non_null(series);
        const struct census *read = series_read(series, 0, &err);
        size_t count = 0;
        const struct census_row **shown = table_view_select(&view, census, &count);
        assert_int_equal(read->row_count, count);
        for (size_t j = 0; j < count; j++) {
            assert_row_reads_back(&read->rows[j], shown[j]);
        }
        assert_true(read->event.gen == census->event.gen && read->event.kind == census->event.kind);
        assert_true(read->event.heap_before == census->event.heap_before);
        assert_true(view.width < 100 || read->event.time_s == census->event.time_s);
        assert_true(read->live == census->live && read->live_is == census->live_is);
        assert_int_equal(read->orphans.is, census->orphans.is);
        assert_int_equal(read->partial, view.top != 0);
        free(shown);
        series_destroy(series);
        free(text);
    }
}

static void the_top_is_the_start_of_the_whole_order(void **state) {
    (void)state;
    struct random_run run = {.seed = 4};
    for (size_t i = 0; i < 200; i++) {
        const struct census *census = random_run_next(&run);
        struct table_view view = {.sort = (enum table_sort)(i % SORT_COUNT)};
        size_t count = 0;
        const struct census_row **all = table_view_select(&view, census, &count);
        assert_true(view.sort != SORT_LIVE || (all[0]->live >= all[1]->live && all[1]->live >= all[count - 1]->live));
        view.top = 1 + i % 25;
        const struct census_row **top = table_view_select(&view, census, &count);
        assert_int_equal(count, view.top);
        assert_memory_equal(top, all, count * sizeof *top);
        free(all);
        free(top);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(prints_every_mark),
        cmocka_unit_test(tables_read_back),
        cmocka_unit_test(the_top_is_the_start_of_the_whole_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
