#include "agent/book.h"
#include "tests/unit/unit.h"

#include <string.h>

#define SLOT 3

/* What an engine says of one class after one collection. */
struct step {
    enum census_kind kind;
    enum quality live_is, allocations_are;
    bool after_gap, silent, is_whole, is_gone;
    struct allocation allocation;
    uint64_t live;
    struct birth_count births;
};

struct fixture {
    struct book *book;
    uint64_t gen;
    struct census census;
};

#define ONE(item) \
    { &(item), 1, 1 }

static const struct census_row *enter(struct fixture *fixture, struct step step) {
    fixture->gen += step.kind != KIND_REQUEST;
    struct class_definition definition = {SLOT, "com/shop/Order", strdup("app"), false};
    struct class_count count = {.slot = SLOT, .live = step.live, .bytes = step.live * 32};
    uint32_t slot = step.allocation.slot = step.births.slot = SLOT;
    struct update update = {.event = {.gen = fixture->gen, .kind = step.kind},
                            .orphans.is = QUALITY_UNKNOWN,
                            .live_is = step.live_is,
                            .after_gap = step.after_gap,
                            .defined = ONE(definition),
                            .gone = {&slot, step.is_gone, 1},
                            .allocations = ONE(step.allocation),
                            .allocations_are = step.allocations_are,
                            .bytes_per_sample = step.allocations_are == QUALITY_ESTIMATE ? 3200 : 0,
                            .is_whole = step.is_whole};
    *(step.is_whole ? &update.whole : &update.changes) = (struct population){ONE(count), ONE(step.births)};
    assert_true(book_enter(fixture->book, &update));
    assert_true(step.silent || book_table(fixture->book, &update, &fixture->census));
    free(definition.loader);
    return fixture->census.rows;
}

static struct step born(uint64_t allocated, uint64_t live, uint32_t birth, int32_t samples) {
    return (struct step){.allocation.counted = allocated,
                         .live = live,
                         .births = {.birth = birth, .samples = samples, .weight = samples}};
}

static void adds_up_exact_figures(void **state) {
    enter(*state, born(100, 30, 0, 30));
    const struct census_row *row = enter(*state, born(50, 40, 1, 10));
    assert_string_equal(row->name, "com.shop.Order");
    assert_true(row->total == 150 && row->new_count == 50 && row->live == 40 && row->gens == 2);
    assert_float_equal(row->birth, 0.25, 1e-6);
    assert_true(row->total_is == QUALITY_EXACT && row->age_is == QUALITY_EXACT);
}

static void a_silent_update_counts_towards_the_next_table(void **state) {
    struct step step = born(100, 30, 0, 30);
    step.silent = true;
    enter(*state, step);
    assert_int_equal(enter(*state, born(5, 30, 0, 0))->new_count, 105);
}

static void a_request_does_not_count_its_allocations_twice(void **state) {
    enter(*state, born(100, 30, 0, 30));
    struct step request = born(20, 7, 1, 7);
    request.kind = KIND_REQUEST;
    request.is_whole = true;
    const struct census_row *row = enter(*state, request);
    assert_true(row->total == 120 && row->new_count == 20 && row->live == 7);
    row = enter(*state, born(50, 30, 1, 0));
    assert_true(row->total == 150 && row->new_count == 30 && row->live == 30 && row->birth == 0);
}

static void few_samples_give_only_a_lower_bound(void **state) {
    struct step step = born(0, 0, 0, 0);
    step.allocations_are = QUALITY_ESTIMATE;
    step.allocation = (struct allocation){.samples = 6, .counted = 100, .counted_bytes = 3200, .sampled = 600};
    const struct census_row *row = enter(*state, step);
    assert_true(row->total == 100 && row->total_is == QUALITY_AT_LEAST);
    row = enter(*state, step);
    assert_true(row->total == 1400 && row->total_is == QUALITY_ESTIMATE && row->total_samples == 12);
    assert_true(row->new_count == 100 && row->new_is == QUALITY_AT_LEAST);
}

static void few_tracers_give_no_age(void **state) {
    assert_int_equal(enter(*state, born(1000, 1000, 0, 9))->age_is, QUALITY_UNKNOWN);
    assert_int_equal(enter(*state, born(0, 1000, 1, 1))->age_is, QUALITY_ESTIMATE);
}

static void ages_across_a_gap_are_bounds_while_its_objects_live(void **state) {
    struct step step = born(0, 20, 0, 20);
    step.after_gap = step.births.is_bound = true;
    const struct census_row *row = enter(*state, step);
    assert_true(row->age_is == QUALITY_AT_LEAST && row->total_is != QUALITY_EXACT);
    assert_int_equal(enter(*state, born(5, 25, 1, 5))->age_is, QUALITY_AT_LEAST);
    step = born(0, 5, 0, -20);
    step.births.is_bound = true;
    row = enter(*state, step);
    assert_true(row->age_is == QUALITY_EXACT && row->birth == 1 && row->total_is == QUALITY_AT_LEAST);
}

static void objects_that_no_tracer_explains_date_from_the_gap(void **state) {
    struct step step = born(0, 30, 0, 0);
    step.after_gap = true;
    enter(*state, step);
    const struct census_row *row = enter(*state, born(10, 40, 1, 10));
    assert_int_equal(row->age_is, QUALITY_AT_LEAST);
    assert_float_equal(row->birth, 0.25, 1e-6);
}

static void a_slot_that_is_used_again_is_another_class(void **state) {
    struct step step = born(100, 0, 0, 0);
    step.is_gone = true;
    uint64_t id = enter(*state, step)->id;
    const struct census_row *row = enter(*state, born(1, 0, 0, 0));
    assert_true(row->id != id && row->total == 1);
}

static int set_up(void **state) {
    struct fixture *fixture = *state = calloc(1, sizeof *fixture);
    fixture->book = book_create();
    return 0;
}

static int tear_down(void **state) {
    book_destroy(((struct fixture *)*state)->book);
    free(*state);
    return 0;
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(adds_up_exact_figures),
        TEST(a_silent_update_counts_towards_the_next_table),
        TEST(a_request_does_not_count_its_allocations_twice),
        TEST(few_samples_give_only_a_lower_bound),
        TEST(few_tracers_give_no_age),
        TEST(ages_across_a_gap_are_bounds_while_its_objects_live),
        TEST(objects_that_no_tracer_explains_date_from_the_gap),
        TEST(a_slot_that_is_used_again_is_another_class),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
