/* Verdicts on simulated heaps. A model says how many of a class's instances from one collection are alive at another.
 */
#include "analyzer/leaks/verdict.h"
#include "tests/unit/unit.h"

#include <math.h>

#define GENS 240
#define CLASSES_MAX 6

typedef double survivors(uint32_t birth, uint32_t gen);

struct model {
    const char *name;
    survivors *alive;
    double scale;
};

struct simulation {
    struct model classes[CLASSES_MAX];
    uint32_t reach_every; /* After the first few tables, only these are reachable. 0 is all. */
    uint32_t reach_until; /* 0 is to the end. */
    bool only_kept, no_births;
    uint32_t samples; /* Behind each row, if the tables are estimates. */

    struct census census;
    struct census_row rows[CLASSES_MAX];
    struct census_births births[CLASSES_MAX][CENSUS_MAX_BIRTHS];
};

static double leak(uint32_t birth, uint32_t gen) {
    (void)birth, (void)gen;
    return 100;
}

static double late_leak(uint32_t birth, uint32_t gen) {
    return birth > GENS * 0.6 ? leak(birth, gen) : 0;
}

static double queue(uint32_t birth, uint32_t gen) {
    return gen - birth <= 12 ? 1000 : 0;
}

static double rising_load(uint32_t birth, uint32_t gen) {
    return gen - birth <= 12 ? 10.0 * birth : 0;
}

static double backlog(uint32_t birth, uint32_t gen) {
    return birth >= gen * 0.8 ? 1000 : 0;
}

static double random_cache(uint32_t birth, uint32_t gen) {
    return (birth == 0 ? 200000 : 200000 * (1 - exp(-0.002))) * exp(-0.002 * (gen - birth - 1));
}

static double filled_cache(uint32_t birth, uint32_t gen) {
    return birth < gen && gen - birth <= GENS * 0.6 ? 1000 : 0;
}

static double sawtooth(uint32_t birth, uint32_t gen) {
    return birth >= gen - gen % 70 ? 2000 : 0;
}

static double leak_under_sawtooth(uint32_t birth, uint32_t gen) {
    return leak(birth, gen) + sawtooth(birth, gen);
}

static double leak_in_cache(uint32_t birth, uint32_t gen) {
    return leak(birth, gen) + random_cache(birth, gen);
}

static const struct census *read_simulated(struct series *series, size_t index, struct error *err) {
    (void)err;
    struct simulation *simulation = series->state;
    uint32_t gen = (uint32_t)index + 1, width = gen / CENSUS_MAX_BIRTHS + 1;
    struct census *census = &simulation->census;
    *census = (struct census){.event = {.gen = gen, .time_s = gen * 0.1}, .rows = simulation->rows};
    for (size_t i = 0; i < CLASSES_MAX && simulation->classes[i].name; i++) {
        const struct model *model = &simulation->classes[i];
        struct census_row row = {.id = i + 1, .name = model->name, .loader = "app", .births = simulation->births[i]};
        for (uint32_t first = 0; first < gen; first += width) {
            uint32_t last = first + width < gen ? first + width - 1 : gen - 1;
            double count = 0;
            for (uint32_t birth = first; birth <= last; birth++) {
                count += model->alive(birth, gen) * model->scale;
            }
            simulation->births[i][row.birth_count++] = (struct census_births){first, last, (uint64_t)llround(count)};
            row.live += (uint64_t)llround(count);
        }
        row.bytes = 32 * row.live;
        row.live_samples = row.age_samples = simulation->samples;
        row.live_is = simulation->samples ? QUALITY_ESTIMATE : QUALITY_EXACT;
        row.birth_count = simulation->no_births ? 0 : row.birth_count;
        simulation->rows[census->row_count++] = row;
        census->bytes += row.bytes;
    }
    return census;
}

/* `leaders` ends with NULL. */
static void expect(struct simulation *simulation, enum outcome outcome, const char *const *leaders) {
    static const struct series_reader reader = {.read = read_simulated};
    struct series series = {.reader = &reader, .state = simulation, .input.name = "simulation"};
    struct timeline timeline = {.timed = true};
    struct error err;
    for (size_t i = 0; i < GENS; i++) {
        const struct census *census = read_simulated(&series, i, &err);
        bool exact =
            !simulation->only_kept && (i < 4 || !simulation->reach_every || (i + 1) % simulation->reach_every == 0);
        exact &= !simulation->reach_until || i < simulation->reach_until;
        struct series_table table = {.event = census->event,
                                     .bytes = census->bytes,
                                     .run = &unknown_run,
                                     .keyframe = true,
                                     .live_is = exact ? QUALITY_EXACT : QUALITY_KEPT};
        table.live_is = simulation->samples ? QUALITY_ESTIMATE : table.live_is;
        assert_true(vec_push(&series.tables, table));
        assert_true(
            vec_push(&timeline.moments,
                     (struct moment){.series = &series, .index = i, .x = table.event.time_s, .gen = table.event.gen}));
    }
    struct verdict verdict;
    assert_true(verdict_reach(&verdict, &timeline, &(struct name_filter){0}, &err));
    assert_int_equal(verdict.outcome, outcome);
    for (size_t i = 0; i < verdict.suspects.count; i++, leaders++) {
        assert_non_null(*leaders);
        assert_string_equal(suspect_leader(&verdict.suspects.items[i])->track->name, *leaders);
    }
    assert_null(*leaders);
    verdict_finish(&verdict);
    vec_finish(&timeline.moments);
    vec_finish(&series.tables);
}

#define NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})
#define NOBODY NAMES(NULL)

static void healthy_kinds_are_no_suspects(void **state) {
    (void)state;
    survivors *const kinds[] = {queue, rising_load, random_cache, filled_cache, sawtooth};
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        expect(&(struct simulation){.classes = {{"a.Item", kinds[i], 1}, {"byte[]", kinds[i], 2}}}, OUTCOME_HEALTHY,
               NOBODY);
    }
}

static void each_kind_of_leak_is_found_beside_healthy_classes(void **state) {
    (void)state;
    survivors *const kinds[] = {leak, late_leak, backlog, leak_under_sawtooth, leak_in_cache};
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        struct simulation simulation = {
            .classes = {{"a.Page", filled_cache, 5}, {"a.Item", kinds[i], 1}, {"a.Job", queue, 1}}};
        expect(&simulation, OUTCOME_LEAK, NAMES("a.Item"));
    }
}

static void only_ages_clear_a_program_that_gets_busier(void **state) {
    (void)state;
    expect(&(struct simulation){.classes = {{"a.Item", rising_load, 1}}, .no_births = true}, OUTCOME_LEAK,
           NAMES("a.Item"));
}

static void two_late_tables_suffice_with_births(void **state) {
    (void)state;
    struct simulation simulation = {.classes = {{"a.Item", leak, 1}, {"a.Entry", random_cache, 1}}, .reach_every = 100};
    expect(&simulation, OUTCOME_LEAK, NAMES("a.Item"));
    simulation.no_births = true;
    expect(&simulation, OUTCOME_TOO_FEW, NAMES("a.Item"));
    expect(&(struct simulation){.classes = {{"a.Entry", random_cache, 1}}, .reach_every = 100}, OUTCOME_HEALTHY,
           NOBODY);
}

static void a_few_tables_at_one_phase_of_a_sawtooth_are_no_plateau(void **state) {
    (void)state;
    for (uint32_t every = 21; every <= 40; every++) {
        expect(&(struct simulation){.classes = {{"a.Item", leak_under_sawtooth, 1}}, .reach_every = every},
               OUTCOME_LEAK, NAMES("a.Item"));
    }
}

static double stops_filling(uint32_t birth, uint32_t gen) {
    return birth < 170 ? leak(birth, gen) : 0;
}

static void kept_figures_can_show_that_growth_has_stopped(void **state) {
    (void)state;
    struct simulation simulation = {.classes = {{"a.Page", stops_filling, 1}}, .reach_every = 10, .reach_until = 170};
    expect(&simulation, OUTCOME_HEALTHY, NOBODY);
    simulation.classes[0].alive = leak;
    expect(&simulation, OUTCOME_LEAK, NAMES("a.Page"));
}

static void kept_figures_are_no_evidence(void **state) {
    (void)state;
    expect(&(struct simulation){.classes = {{"a.Item", leak, 1}}, .only_kept = true}, OUTCOME_ONLY_KEPT, NOBODY);
    expect(&(struct simulation){.classes = {{"a.Item", leak, 1}}, .reach_every = 2 * GENS}, OUTCOME_ONLY_KEPT, NOBODY);
}

static void growth_in_too_few_samples_is_not_called_healthy(void **state) {
    (void)state;
    expect(&(struct simulation){.classes = {{"a.Item", leak, 20}}, .samples = 6}, OUTCOME_ONLY_SAMPLED, NOBODY);
    expect(&(struct simulation){.classes = {{"a.Item", leak, 20}}, .samples = 200}, OUTCOME_LEAK, NAMES("a.Item"));
    expect(&(struct simulation){.classes = {{"a.Item", queue, 20}}, .samples = 6}, OUTCOME_HEALTHY, NOBODY);
}

static void the_owner_leads_its_parts_and_another_leak_stands_apart(void **state) {
    (void)state;
    struct simulation simulation = {.classes = {{"byte[]", leak, 40},
                                                {"java.util.HashMap$Node", leak, 1},
                                                {"a.Line", leak, 3},
                                                {"a.Order", leak, 1},
                                                {"a.IndexPage", leak, 0.01},
                                                {"a.Retry", late_leak, 2}}};
    expect(&simulation, OUTCOME_LEAK, NAMES("a.Order", "a.Retry"));
}

static void a_trickle_does_not_lead_a_flood_of_another_shape(void **state) {
    (void)state;
    struct simulation simulation = {
        .classes = {{"byte[]", leak, 50}, {"a.Note", late_leak, 0.002}, {"java.lang.String", late_leak, 0.002}}};
    expect(&simulation, OUTCOME_LEAK, NAMES("byte[]"));
}

static void a_trickle_matters_only_in_class_loaders(void **state) {
    (void)state;
    expect(&(struct simulation){.classes = {{"a.Note", leak, 0.0025}, {"java.lang.Class", leak, 0.0025}}},
           OUTCOME_HEALTHY, NOBODY);
    expect(&(struct simulation){.classes = {{"a.Note", leak, 0.0025},
                                            {"java.lang.Class", leak, 0.0025},
                                            {"java.net.URLClassLoader", leak, 0.0025}}},
           OUTCOME_LEAK, NAMES("java.net.URLClassLoader"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(healthy_kinds_are_no_suspects),
        cmocka_unit_test(each_kind_of_leak_is_found_beside_healthy_classes),
        cmocka_unit_test(only_ages_clear_a_program_that_gets_busier),
        cmocka_unit_test(two_late_tables_suffice_with_births),
        cmocka_unit_test(a_few_tables_at_one_phase_of_a_sawtooth_are_no_plateau),
        cmocka_unit_test(kept_figures_can_show_that_growth_has_stopped),
        cmocka_unit_test(kept_figures_are_no_evidence),
        cmocka_unit_test(growth_in_too_few_samples_is_not_called_healthy),
        cmocka_unit_test(the_owner_leads_its_parts_and_another_leak_stands_apart),
        cmocka_unit_test(a_trickle_does_not_lead_a_flood_of_another_shape),
        cmocka_unit_test(a_trickle_matters_only_in_class_loaders),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
