#include "common/disclosure.h"
#include "common/random.h"
#include "common/text_dump.h"
#include "common/text_values.h"
#include "tests/unit/unit.h"

#include <inttypes.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

static const struct graph_field list_fields[] = {{"items", GRAPH_REFERENCE, 0}, {"size", GRAPH_INT, 4}};
static const struct graph_field cart_fields[] = {
    {"size", GRAPH_INT, 8}, {"items", GRAPH_REFERENCE, 12}, {"items", GRAPH_REFERENCE, 0}, {"size", GRAPH_INT, 4}};
static const struct graph_static cart_statics[] = {
    {"last", GRAPH_REFERENCE, 0x80}, {"made", GRAPH_SHORT, 0xFFFE}, {"<name>", GRAPH_REFERENCE, 0x90}};
static const struct graph_class classes[] = {
    {.id = 0x10, .name = "java/util/ArrayList", .fields = list_fields, .field_count = 2, .own_field_count = 2},
    {.id = 0x20,
     .loader = 0x90,
     .name = "shop/Cart\n",
     .super = &classes[0],
     .size = 96,
     .fields = cart_fields,
     .field_count = 4,
     .own_field_count = 2,
     .statics = cart_statics,
     .static_count = 3},
    {.id = 0x30, .name = "[S", .element_type = GRAPH_SHORT},
};

/* The dump of one cart and one array, in a buffer that lasts until the next call. */
static const char *dump_sample(int64_t wall_ms, bool values) {
    static char text[2000];
    const struct graph_frame frames[] = {{&classes[1], "add", "()V", "Cart.java", 12}, {NULL, "", "", "", -1}};
    const struct graph_thread thread = {0x70, "main", false, frames, 2};
    const struct graph_root roots[] = {{0x10, GRAPH_ROOT_SYSTEM_CLASS, GRAPH_NONE, GRAPH_NONE},
                                       {0x90, GRAPH_ROOT_JNI_LOCAL, 0, 7},
                                       {0x80, GRAPH_ROOT_JNI_GLOBAL, GRAPH_NONE, GRAPH_NONE},
                                       {0x80, GRAPH_ROOT_LOCAL, 0, 0},
                                       {0x90, GRAPH_ROOT_JNI_LOCAL, 0, 0},
                                       {0x80, GRAPH_ROOT_LOCAL, 0, 0}};
    const struct graph graph = {true, 41, KIND_YOUNG, 2, wall_ms, {0, 4, 4, true}, classes, 3, &thread, 1, roots, 6};
    const uint8_t cart[] = {0, 0, 0, 9, 0, 0, 0, 2, 0, 0, 1, 0, 0, 0, 0, 0}, shorts[] = {0xFF, 0xFF, 1, 0};
    FILE *file = tmpfile();
    struct outlet outlet = OUTLET_INIT(fileno(file));
    struct error err;
    struct graph_sink *sink = text_dump_create(&outlet, values);
    assert_true(sink->begin(sink, &graph, &err));
    struct graph_lane *lane = sink->lane_create(sink);
    assert_true(sink->object(lane, &(struct graph_object){0x80, 32, &classes[1], cart, .age = 3}));
    assert_true(sink->object(lane, &(struct graph_object){0x90, 24, &classes[2], shorts, 2, .age = GRAPH_NONE}));
    sink->lane_destroy(lane);
    assert_true(sink->end(sink, &(struct graph_ending){12.5, {41, 1200, 4096, QUALITY_AT_LEAST}, false}, &err));
    sink->destroy(sink);
    ssize_t length = pread(outlet.fd, text, sizeof text - 1, 0);
    text[length > 0 ? length : 0] = '\0';
    fclose(file);
    return text;
}

static void a_small_graph_with_values(void **state) {
    (void)state;
    assert_string_equal(
        dump_sample(1000, true),
        "Heap dump after GC 41 (young) at 1970-01-01T00:00:01Z   Skipped collections: 2\n\n"
        "Roots\n"
        "thread \"main\"\n"
        "  thread -> 0x70\n"
        "  at shop.Cart\\u000a.add(Cart.java:12)\n"
        "    local -> 0x80\n"
        "    compiled code -> 0x90\n"
        "  at ?(Unknown Source)\n"
        "  JNI local -> 0x90\n"
        "class shop.Cart\\u000a 0x20\n"
        "  static last -> 0x80\n"
        "  static made = -2\n"
        "JNI references\n"
        "  JNI global -> 0x80\n"
        "VM\n"
        "  system class -> 0x10\n\n"
        "Objects\n"
        "0x10 java.lang.Class class java.util.ArrayList\n"
        "0x20 java.lang.Class size 96 class shop.Cart\\u000a\n"
        "  <super> -> 0x10\n"
        "  <loader> -> 0x90\n"
        "  <name> -> 0x90\n"
        "0x30 java.lang.Class class short[]\n"
        "0x80 shop.Cart\\u000a size 32 age 3\n"
        "  size = 256\n"
        "  java.util.ArrayList.items -> 0x90\n"
        "  java.util.ArrayList.size = 2\n"
        "0x90 short[] size 24 length 2 {-1, 256}\n\n"
        "End of dump   duration: 12.5 ms   Total objects: 5 (152 B)   Orphaned objects: >1,200 (4.0 KB)\n");
}

static void without_values_only_the_jdks_own_field_may_show(void **state) {
    (void)state;
    const char *text = dump_sample(1000, false);
    assert_null(strstr(text, " = "));
    assert_non_null(strstr(text, "length 2\n"));
    assert_false(disclosure_shows_field(&classes[1], 0));
    assert_true(disclosure_shows_field(&classes[1], 3));
    struct graph_class namesake = classes[0];
    namesake.loader = 0x90;
    assert_false(disclosure_shows_field(&namesake, 1));
}

static void numbers_and_dates_are_as_libc_has_them(void **state) {
    (void)state;
    uint64_t seed = 3;
    for (int i = 0; i < 2000; i++) {
        uint64_t number = random_next(&seed) >> random_below(&seed, 64);
        char found[TEXT_NUMBER_MAX + 1], expected[32];
        *text_store_id(found, number) = '\0';
        snprintf(expected, sizeof expected, "0x%" PRIx64, number);
        assert_string_equal(found, expected);
        *text_store_number(found, number) = '\0';
        snprintf(expected, sizeof expected, "%" PRIu64, number);
        assert_string_equal(found, expected);

        time_t seconds = (time_t)random_below(&seed, UINT64_C(1) << 33) + 1;
        strftime(expected, sizeof expected, "%FT%TZ", gmtime(&seconds));
        assert_non_null(strstr(dump_sample(seconds * 1000, false), expected));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_small_graph_with_values),
        cmocka_unit_test(without_values_only_the_jdks_own_field_may_show),
        cmocka_unit_test(numbers_and_dates_are_as_libc_has_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
