#include "common/format.h"
#include "common/random.h"
#include "common/vec.h"
#include "tests/unit/unit.h"

#include <fnmatch.h>
#include <math.h>

static void formats_figures(void **state) {
    (void)state;
    assert_string_equal(format_count(999).text, "999");
    assert_string_equal(format_count(UINT64_MAX).text, "18,446,744,073,709,551,615");
    assert_string_equal(format_short_count(999999).text, "999,999");
    assert_string_equal(format_short_count(412100000).text, "412.1 M");
    assert_string_equal(format_short_count(999990000).text, "1.0 G");
    assert_string_equal(format_size(1023).text, "1023 B");
    assert_string_equal(format_size(96000000).text, "91.6 MB");
    assert_string_equal(format_size((1 << 20) - 1).text, "1.0 MB");
    assert_string_equal(format_size_change(-16).text, "-16 B");
    assert_string_equal(format_count_change(INT64_MIN).text, "-9,223,372,036,854,775,808");
    assert_string_equal(format_fixed(30.999, 2).text, "31.00");
    assert_string_equal(format_fixed(-0.001, 2).text, "0.00");
    assert_string_equal(format_duration(0.00025).text, "0.25 ms");
    assert_string_equal(format_duration(0.99999).text, "1.0 s");
    assert_string_equal(format_duration(9000).text, "2.5 h");
    assert_string_equal(format_marked(format_count(5), QUALITY_AT_LEAST).text, ">5");
    assert_string_equal(format_marked(format_count(5), QUALITY_UNKNOWN).text, "?");
}

static void parses_sizes_and_times(void **state) {
    (void)state;
    uint64_t bytes = 0;
    int64_t ns = 0;
    assert_true(parse_size("1.5G", &bytes) && bytes == 3u << 29);
    assert_true(parse_size("64k", &bytes) && bytes == 65536);
    assert_true(parse_time("50ms", &ns) && ns == 50000000);
    assert_true(parse_time("2m", &ns) && ns == 120000000000);
    assert_true(parse_time("0", &ns) && ns == 0);
    assert_false(parse_time("5", &ns));
    static const char *const wrong[] = {"", "k", "-1", "1.", ".", "1e3", "1kk", "1 ", " 1", "1,5m", "99999999999t"};
    for (size_t i = 0; i < COUNT_OF(wrong); i++) {
        assert_false(parse_size(wrong[i], &bytes));
    }
    assert_false(parse_count("18446744073709551616", &bytes));
}

static void printed_sizes_read_back(void **state) {
    (void)state;
    uint64_t seed = 5, read = 0;
    for (int round = 0; round < 10000; round++) {
        uint64_t bytes = random_next(&seed) >> (20 + random_below(&seed, 44));
        assert_true(parse_size(format_size(bytes).text, &read));
        assert_true(fabs((double)read - (double)bytes) <= 0.051 * (double)bytes);
    }
}

static void globs_agree_with_fnmatch_but_for_brackets(void **state) {
    (void)state;
    assert_true(glob_matches("byte[]", "byte[]"));
    assert_false(glob_matches("[ab]", "a"));
    assert_true(glob_matches("Gr??e", "Größe"));
    uint64_t seed = 9;
    for (int round = 0; round < 50000; round++) {
        char pattern[8] = {0}, text[8] = {0};
        for (size_t i = random_below(&seed, sizeof pattern); i-- > 0;) {
            pattern[i] = "ab*?"[random_below(&seed, 4)];
        }
        for (size_t i = random_below(&seed, sizeof text); i-- > 0;) {
            text[i] = "ab*"[random_below(&seed, 3)];
        }
        assert_int_equal(glob_matches(pattern, text), fnmatch(pattern, text, 0) == 0);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(formats_figures),
        cmocka_unit_test(parses_sizes_and_times),
        cmocka_unit_test(printed_sizes_read_back),
        cmocka_unit_test(globs_agree_with_fnmatch_but_for_brackets),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
