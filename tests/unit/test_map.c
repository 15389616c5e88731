#include "common/map.h"
#include "common/random.h"
#include "tests/unit/unit.h"

static void agrees_with_a_plain_array(void **state) {
    (void)state;
    enum {
        KEYS = 3000
    };
    uint64_t seed = 7, plain[KEYS] = {0};
    size_t count = 0;
    struct map map = {0};
    for (int step = 0; step < 200000; step++) {
        uint64_t index = random_below(&seed, KEYS), key = (index + 1) * 4096;
        const uint64_t *found = map_find(&map, key);
        assert_int_equal(found ? *found : 0, plain[index]);
        count -= plain[index] != 0;
        if (random_below(&seed, 3) == 0) {
            map_remove(&map, key);
            plain[index] = 0;
        } else {
            *map_insert(&map, key) = plain[index] = random_next(&seed) | 1;
            count++;
        }
        assert_int_equal(map.count, count);
    }
    MAP_EACH (entry, &map) {
        assert_int_equal(entry->value, plain[entry->key / 4096 - 1]);
        count--;
    }
    assert_int_equal(count, 0);
    map_finish(&map);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(agrees_with_a_plain_array)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
