#include "analyzer/graph/dump.h"
#include "tests/unit/hprof_builder.h"

#include <stdio.h>
#include <sys/mman.h>

enum {
    HEAD = FIRST_OBJECT_ID,
    TAIL = HEAD + 24,
    ARRAY = TAIL + 24,
    LONGS = ARRAY + 24,
};

struct sample {
    struct input input;
    size_t segment, head, tail, array, longs; /* Offsets. */
};

static struct sample make_sample(unsigned id_size) {
    struct sample sample;
    struct builder builder;
    builder_init(&builder, id_size);
    add_usual_classes(&builder);
    sample.segment = builder.bytes.count;
    open_record(&builder, HPROF_HEAP_DUMP_SEGMENT);
    sample.head = builder.bytes.count;
    add_link(&builder, HEAD, TAIL, ARRAY);
    sample.tail = builder.bytes.count;
    add_link(&builder, TAIL, 0, 0);
    sample.array = builder.bytes.count;
    open_array(&builder, ARRAY, 1);
    put_id(&builder, LONGS);
    sample.longs = builder.bytes.count;
    open_primitives(&builder, LONGS, GRAPH_LONG, 1);
    put(&builder, 42, 8);
    add_root(&builder, HEAD);
    sample.input = builder_finish(&builder);
    return sample;
}

/* The copy has exactly this size, so that a sanitizer sees any read past it. */
static struct input copy_of(const struct input *input, size_t size) {
    return (struct input){.name = "copy", .data = memcpy(malloc(size ? size : 1), input->data, size), .size = size};
}

static void both_sizes_of_id_give_the_same_graph(void **state) {
    (void)state;
    for (unsigned id_size = 4; id_size <= 8; id_size += 4) {
        struct sample sample = make_sample(id_size);
        struct error err;
        struct dump *dump = dump_create(&sample.input, false, &err);
        assert_non_null(dump);
        assert_false(dump->partial);
        assert_non_null(strstr(dump->layout, id_size == 4 ? "32-bit" : "compressed references"));
        assert_int_equal(dump->reachable_bytes, 24 + 24 + (id_size == 4 ? 16 : 24) + 24);

        struct dump_answer answer;
        assert_true(dump_why(dump, "long[]", &answer, &err));
        assert_int_equal(answer.paths[0].step_count, 2);
        assert_string_equal(answer.paths[0].steps[1].field, "Link.value");
        dump_destroy(dump);
        free((void *)sample.input.data);
    }
}

static void a_cut_anywhere_gives_the_whole_objects_before_it(void **state) {
    (void)state;
    struct sample sample = make_sample(8);
    for (size_t size = 0; size < sample.input.size; size++) {
        struct input cut = copy_of(&sample.input, size);
        struct error err;
        struct dump *dump = dump_create(&cut, false, &err);
        assert_int_equal(dump != NULL, size >= sizeof HPROF_MAGIC + 12);
        if (dump) {
            size_t whole =
                (size >= sample.tail) + (size >= sample.array) + (size >= sample.longs) + (size >= sample.longs + 26);
            assert_true(dump->partial);
            assert_int_equal(dump->objects, whole);
            assert_int_equal(dump->reachable_objects, whole);
        }
        dump_destroy(dump);
        free((void *)cut.data);
    }
    free((void *)sample.input.data);
}

static void a_segment_whose_length_was_never_filled_in_is_read(void **state) {
    (void)state;
    struct sample sample = make_sample(8);
    overwrite_u4((uint8_t *)sample.input.data + sample.segment + 5, 0);
    sample.input.size = sample.longs;
    struct error err;
    struct dump *dump = dump_create(&sample.input, false, &err);
    assert_non_null(dump);
    assert_true(dump->partial);
    assert_int_equal(dump->objects, 3);
    dump_destroy(dump);
    free((void *)sample.input.data);
}

static void damage_is_reported_with_its_offset(void **state) {
    (void)state;
    struct sample sample = make_sample(8);
    const struct {
        size_t at;
        uint32_t value;
        size_t reported;
        const char *cause;
    } faults[] = {
        {sample.head + 21, 0xFFFFFFFF, sample.head, "past the end of its segment"},
        {sample.tail + 21, 16, sample.tail, "does not match"},
        {sample.array + 13, 0x7FFFFFFF, sample.array, "past the end of its segment"},
        {sample.longs + 14, 0x01 << 8 | 3, sample.longs, "unknown type 3"},
        {sample.tail + 5, HEAD, sample.tail, "a second object has the id 0x1000"},
        {sample.tail + 5, 0, sample.tail, "the id 0"},
        {sample.tail + 17, 0xBAD, sample.tail, "class 0xbad is not in the dump"},
        {sample.tail + 17, OBJECT_CLASS, sample.tail, "20 bytes of fields"},
        {sample.tail, 0x77000000, sample.tail, "unknown tag 0x77"},
        {sample.segment, 0x77000000, sample.segment, "unknown tag 0x77"},
        {sample.segment + 5, 0xFFFFFFF0, sample.input.size - 9, "unknown tag 0x2c"},
        {sizeof HPROF_MAGIC + 12 + 9 + 5, 0xFFFFFFF0, sizeof HPROF_MAGIC + 12 + 9, "past the end of the file"},
        {sizeof HPROF_MAGIC, 5, sizeof HPROF_MAGIC, "ids cannot be 5 bytes"},
    };
    for (size_t i = 0; i < COUNT_OF(faults); i++) {
        struct input damaged = copy_of(&sample.input, sample.input.size);
        overwrite_u4((uint8_t *)damaged.data + faults[i].at, faults[i].value);
        struct error err = {""};
        char place[64];
        snprintf(place, sizeof place, "copy: damaged at offset %zu: ", faults[i].reported);
        if (dump_create(&damaged, false, &err) || !strstr(err.text, place) || !strstr(err.text, faults[i].cause)) {
            fail_msg("expected \"%s...%s\", got \"%s\"", place, faults[i].cause, err.text);
        }
        free((void *)damaged.data);
    }
    free((void *)sample.input.data);
}

static void any_wrong_byte_gives_an_answer_or_a_message(void **state) {
    (void)state;
    struct sample sample = make_sample(8);
    for (size_t at = sizeof HPROF_MAGIC; at < sample.input.size; at++) {
        struct input damaged = copy_of(&sample.input, sample.input.size);
        ((uint8_t *)damaged.data)[at] ^= at % 2 ? 0x01 : 0xFF;
        struct error err;
        struct dump *dump = dump_create(&damaged, false, &err);
        assert_true(dump || strstr(err.text, "damaged at offset"));
        dump_destroy(dump);
        free((void *)damaged.data);
    }
    free((void *)sample.input.data);
}

/* Two segments of 4 GB, each with one array, in memory that is never touched. */
static void records_and_arrays_over_2_gb(void **state) {
    (void)state;
    const uint32_t length = 500000000;
    const size_t content = (size_t)length * 8;
    size_t capacity = 2 * content + 4096;
    uint8_t *data = mmap(NULL, capacity, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    assert_true(data != MAP_FAILED);
    struct builder builder;
    builder_init(&builder, 8);
    size_t copied = 0;
    for (size_t i = 0; i < 3; i++) {
        size_t segment = builder.record;
        if (i < 2) {
            open_primitives(&builder, HEAD + i * (content + 16), GRAPH_LONG, length);
            overwrite_u4(builder.bytes.items + segment - 4, (uint32_t)(builder.bytes.count - segment + content));
        } else {
            add_root(&builder, HEAD + content + 16);
            builder_finish(&builder);
        }
        memcpy(data + copied + i * content, builder.bytes.items + copied, builder.bytes.count - copied);
        copied = builder.bytes.count;
        builder.record = 0;
        open_record(&builder, HPROF_HEAP_DUMP_SEGMENT);
    }
    struct input input = {.name = "huge", .data = data, .size = copied + 2 * content};
    struct error err;
    struct dump *dump = dump_create(&input, false, &err);
    assert_non_null(dump);
    assert_false(dump->partial);
    assert_int_equal(dump->classes.items[0].bytes, 2 * (content + 16));
    assert_int_equal(dump->classes.items[0].retained, content + 16);
    dump_destroy(dump);
    vec_finish(&builder.bytes);
    munmap(data, capacity);
}

/* Without the JVM's own word, the distance between neighbours decides. */
static void the_layout_follows_from_addresses(void **state) {
    (void)state;
    const struct {
        uint64_t link, array;
        const char *layout;
    } cases[] = {
        {24, 32, "compressed references, 12-byte headers, 8-byte alignment"},
        {24, 24, "compressed references, compact 8-byte headers, 8-byte alignment"},
        {32, 40, "8-byte references, 12-byte headers, 8-byte alignment"},
        {32, 32, "compressed references, 12-byte headers, 32-byte alignment"},
        {1000, 1000, "compressed references, 12-byte headers, 8-byte alignment (assumed)"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct builder builder;
        builder_init(&builder, 8);
        add_usual_classes(&builder);
        for (uint64_t id = FIRST_OBJECT_ID, count = 0; count < 100; count++, id += cases[i].link + cases[i].array) {
            add_link(&builder, id, 0, 0);
            open_array(&builder, id + cases[i].link, 3);
            for (size_t element = 0; element < 3; element++) {
                put_id(&builder, 0);
            }
        }
        struct input input = builder_finish(&builder);
        struct error err;
        struct hprof *hprof = hprof_create(&input, NULL, &err);
        assert_string_equal(hprof->layout.text, cases[i].layout);
        hprof_destroy(hprof);
        free((void *)input.data);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(both_sizes_of_id_give_the_same_graph),
        cmocka_unit_test(a_cut_anywhere_gives_the_whole_objects_before_it),
        cmocka_unit_test(a_segment_whose_length_was_never_filled_in_is_read),
        cmocka_unit_test(damage_is_reported_with_its_offset),
        cmocka_unit_test(any_wrong_byte_gives_an_answer_or_a_message),
        cmocka_unit_test(records_and_arrays_over_2_gb),
        cmocka_unit_test(the_layout_follows_from_addresses),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
