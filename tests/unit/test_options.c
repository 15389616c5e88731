#include "agent/options.h"
#include "common/clock.h"
#include "common/random.h"
#include "common/vec.h"
#include "tests/unit/unit.h"

#include <string.h>

static struct options *parsed(const char *text) {
    struct error err;
    struct options *options = options_create(text, &err);
    assert_non_null(options);
    return options;
}

static void nothing_means_summary(void **state) {
    (void)state;
    struct options *options = parsed(NULL);
    assert_true(options->summary && !options->dump && !options->off && !options->values);
    assert_true(options->budget == 0.01 && options->maxpause_ns == 50 * NS_PER_MS && options->reach == REACH_AUTO);
    assert_true(options->view.top == 20 && options->every == 1 && options->limit == 10);
    options_destroy(options);
}

static void actions_follow_from_what_is_named(void **state) {
    (void)state;
    static const struct {
        const char *text;
        bool summary, dump;
    } cases[] = {
        {"sites,off", true, false},
        {"dump", false, true},
        {"dump,large=1m", true, true},
        {"dump,summary", true, true},
        {"file=a.hprof.gz", false, true},
        {",summary, top=1,", true, false},
        {"file=a.hprof,file=a.jsonl", true, false},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct options *options = parsed(cases[i].text);
        assert_int_equal(options->summary, cases[i].summary);
        assert_int_equal(options->dump, cases[i].dump);
        options_destroy(options);
    }
}

static void every_value_is_read(void **state) {
    (void)state;
    struct options *options = parsed("file=a:b=c,file:d=e,top:0,sort=gens,include=com.*,include=byte[],exclude=*$*,"
                                     "width=80,every=3,limit=0,budget=0.5%,maxpause=2s,reach=5m,maxsize=10m,keep=4,"
                                     "large=1k,engine=jvmti,exact,values");
    assert_string_equal(options->files[0], "a:b=c");
    assert_string_equal(options->files[1], "d=e");
    assert_string_equal(options->view.filter.include[1], "byte[]");
    assert_string_equal(options->view.filter.exclude[0], "*$*");
    assert_true(options->view.top == 0 && options->view.sort == SORT_GENS && options->view.width == 80);
    assert_true(options->every == 3 && options->limit == 0 && options->keep == 4);
    assert_true(options->budget == 0.005 && options->maxpause_ns == 2 * NS_PER_S);
    assert_true(options->reach == REACH_INTERVAL && options->reach_interval_ns == 300 * NS_PER_S);
    assert_true(options->maxsize == 10 << 20 && options->large == 1024);
    assert_true(options->engine == ENGINE_JVMTI && options->exact && options->values);
    options_destroy(options);
}

static void a_wrong_option_is_named(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"fiel=x", "\"fiel\"; did you mean \"file\"?"},
        {"filename=x", "did you mean \"file\"?"},
        {"sum", "did you mean \"summary\"?"},
        {"DUMP", "did you mean \"dump\"?"},
        {"max-size=1m", "did you mean \"maxsize\"?"},
        {"sort=byte", "\"sort=byte\": no such choice; did you mean \"bytes\"?"},
        {"engine=jvmit", "did you mean \"jvmti\"?"},
        {"file", "\"file\" needs a value"},
        {"top=", "\"top\" needs a value"},
        {"values=false", "\"values\" takes no value"},
        {"top=-1", "\"top=-1\""},
        {"every=0", "\"every=0\""},
        {"width=5", "\"width=5\""},
        {"budget=0.5", "\"budget=0.5\""},
        {"budget=101%", "\"budget=101%\""},
        {"budget=1%x", "\"budget=1%x\""},
        {"maxpause=50", "\"maxpause=50\""},
        {"reach=on", "\"reach=on\""},
        {"large=99999999999999g", "\"large=99999999999999g\""},
        {"exact,engine=direct", "\"engine=direct\""},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct error err = {""};
        assert_null(options_create(cases[i][0], &err));
        if (!strstr(err.text, cases[i][1])) {
            fail_msg("%s: %s", cases[i][0], err.text);
        }
    }
}

static void any_text_is_taken_or_refused(void **state) {
    (void)state;
    static const char *const pieces[] = {"file",   "include", "budget", "reach",      "top", "sort", "=", ":",   ",",
                                         ",file=", "%",       "1",      "9999999999", ".",   "m",    " ", "\xff"};
    uint64_t seed = 3;
    for (int round = 0; round < 5000; round++) {
        char text[1024] = "";
        for (uint64_t left = random_below(&seed, 12), length = 0; left > 0; left--) {
            length += (uint64_t)sprintf(text + length, "%s", pieces[random_below(&seed, COUNT_OF(pieces))]);
        }
        struct error err = {""};
        struct options *options = options_create(text, &err);
        assert_true(options ? strcmp(options->text, text) == 0 : strstr(err.text, "option") != NULL);
        options_destroy(options);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nothing_means_summary),        cmocka_unit_test(actions_follow_from_what_is_named),
        cmocka_unit_test(every_value_is_read),          cmocka_unit_test(a_wrong_option_is_named),
        cmocka_unit_test(any_text_is_taken_or_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
