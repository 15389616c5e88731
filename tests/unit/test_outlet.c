#include "common/outlet.h"
#include "common/random.h"
#include "tests/unit/unit.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <zlib.h>

#define WRITERS 4
#define RECORDS 300
#define LONGEST (3 * (size_t)OUTLET_MEMBER_MAX / 2)

/* A record is its writer's number, its length, that many copies of the number or zeros, and the number again. */
struct header {
    uint32_t writer, length, zeros;
};

struct writer {
    pthread_t thread;
    struct outlet *outlet;
    uint32_t number;
};

static void *write_records(void *argument) {
    const struct writer *writer = argument;
    uint64_t seed = writer->number;
    struct outlet_buffer buffer;
    char *filling = malloc(LONGEST);
    if (!filling || !outlet_buffer_init(&buffer, writer->outlet, 0)) {
        abort();
    }
    memset(filling, (int)writer->number, LONGEST);
    for (int i = 0; i < RECORDS; i++) {
        size_t longest = random_below(&seed, 30) ? 5000 : LONGEST;
        struct header header = {writer->number, random_below(&seed, longest), random_below(&seed, 2)};
        outlet_put(&buffer, &header, sizeof header);
        if (header.zeros) {
            outlet_put_zeros(&buffer, header.length);
        } else {
            outlet_put(&buffer, filling, header.length);
        }
        outlet_put(&buffer, filling, 1);
        if (buffer.holds_lock) {
            outlet_flush(&buffer);
        }
    }
    outlet_buffer_finish(&buffer);
    free(filling);
    return NULL;
}

static void check_records(int fd) {
    lseek(fd, 0, SEEK_SET);
    gzFile in = gzdopen(dup(fd), "r");
    char *found = malloc(LONGEST + 1), *expected = malloc(LONGEST + 1);
    unsigned records = 0;
    for (struct header header; gzread(in, &header, sizeof header) == sizeof header; records++) {
        assert_in_range(header.writer, 1, WRITERS);
        assert_in_range(header.length, 0, LONGEST);
        assert_int_equal(gzread(in, found, header.length + 1), header.length + 1);
        memset(expected, header.zeros ? 0 : (int)header.writer, header.length);
        expected[header.length] = (char)header.writer;
        assert_int_equal(memcmp(found, expected, header.length + 1), 0);
    }
    assert_int_equal(records, WRITERS * RECORDS);
    free(found);
    free(expected);
    gzclose(in);
}

static void write_side_by_side(struct outlet *outlet) {
    struct writer writers[WRITERS];
    for (uint32_t i = 0; i < WRITERS; i++) {
        writers[i] = (struct writer){.outlet = outlet, .number = i + 1};
        assert_int_equal(pthread_create(&writers[i].thread, NULL, write_records, &writers[i]), 0);
    }
    for (size_t i = 0; i < WRITERS; i++) {
        pthread_join(writers[i].thread, NULL);
    }
}

static void no_record_is_torn(void **state) {
    (void)state;
    for (int form = 0; form < 3; form++) {
        FILE *file = tmpfile();
        struct outlet outlet = OUTLET_INIT(fileno(file));
        outlet.is_new_file = form >= 1;
        outlet.gzip = form == 2;
        write_side_by_side(&outlet);
        assert_true(outlet_check(&outlet, &(struct error){0}));
        check_records(outlet.fd);
        fclose(file);
    }
}

static bool has_little_room(int fd, uint64_t bytes, struct error *err) {
    return (uint64_t)lseek(fd, 0, SEEK_CUR) + bytes <= LONGEST || error_set(err, "no room");
}

static void a_refusal_stops_every_writer(void **state) {
    (void)state;
    FILE *file = tmpfile();
    struct outlet outlet = OUTLET_INIT(fileno(file));
    outlet.has_room = has_little_room;
    write_side_by_side(&outlet);
    struct error err;
    assert_false(outlet_check(&outlet, &err));
    assert_string_equal(err.text, "no room");
    assert_in_range(lseek(outlet.fd, 0, SEEK_END), 0, LONGEST);
    fclose(file);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_record_is_torn),
        cmocka_unit_test(a_refusal_stops_every_writer),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
