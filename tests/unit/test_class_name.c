#include "common/class_name.h"
#include "common/random.h"
#include "common/vec.h"
#include "tests/unit/unit.h"

#include <jansson.h>
#include <string.h>

static void expect(char *made, const char *wanted) {
    assert_string_equal(made, wanted);
    free(made);
}

static void spells_names_as_java_does(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"java/util/Map$Entry", "java.util.Map$Entry"},
        {"Ljava/util/Map;", "java.util.Map"},
        {"[[B", "byte[][]"},
        {"[Ljava.lang.String;", "java.lang.String[]"},
        {"B", "B"},
        {"[LB;", "B[]"},
        {"Lamp", "Lamp"},
        {"a/App$$Lambda+0x00007f1c", "a.App$$Lambda/0x00007f1c"},
        {"La/App$$Lambda$1.0x0000a;", "a.App$$Lambda$1/0x0000a"},
        {"[La/Hidden/0x0f;", "a.Hidden/0x0f[]"},
        {"a.App$$Lambda$1/791452441", "a.App$$Lambda$1/791452441"},
        {"a/Gr\xC3\xB6\xC3\x9F\x65", "a.Größe"},
        {"A\xED\xA0\xBD\xED\xB8\x80", "A😀"},
        {"A\xC0\x80\xED\xA0\xBDz\xFF", "A\uFFFD\uFFFDz\uFFFD"},
        {"", ""},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        expect(class_name_create(cases[i][0]), cases[i][1]);
    }
}

static void keys_drop_only_what_differs_between_runs(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"App$$Lambda$14/0x0000000800c03000", "App$$Lambda"},
        {"App$$Lambda/0x00007f1c[]", "App$$Lambda[]"},
        {"App$$Lambda$1/791452441", "App$$Lambda"},
        {"App$$Lambda/0x00007f1c.accept", "App$$Lambda.accept"},
        {"jdk.proxy2.$Proxy17", "jdk.proxy.$Proxy"},
        {"com.sun.proxy.$Proxy3", "com.sun.proxy.$Proxy"},
        {"jdk.internal.reflect.GeneratedMethodAccessor12", "jdk.internal.reflect.GeneratedMethodAccessor"},
        {"a.Shop$$EnhancerBySpringCGLIB$$8e1f02ab", "a.Shop$$EnhancerBySpringCGLIB$$"},
        {"a.Order$HibernateProxy$Zx81Kq0p", "a.Order$HibernateProxy$"},
        {"App$1", "App$1"},
        {"a.Outer$Proxy2Factory", "a.Outer$Proxy2Factory"},
        {"a.Outer$Proxy2", "a.Outer$Proxy2"},
        {"a.Sha256", "a.Sha256"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        expect(class_key_create(cases[i][0]), cases[i][1]);
    }
}

static void fitting_keeps_the_own_name(void **state) {
    (void)state;
    const char *name = "java.util.concurrent.ConcurrentHashMap$Node[]";
    expect(class_name_fit(name, 45), name);
    expect(class_name_fit(name, 44), "j.util.concurrent.ConcurrentHashMap$Node[]");
    expect(class_name_fit(name, 30), "j.u.c.ConcurrentHashMap$Node[]");
    expect(class_name_fit(name, 29), "ConcurrentHashMap$Node[]");
    expect(class_name_fit(name, 0), "$Node[]");
    expect(class_name_fit("a.b.Shop$1", 0), "Shop$1");
    expect(class_name_fit("a.b.Shop$$Lambda/0x0f00", 0), "Shop$$Lambda");
    expect(class_name_fit("java.util.ArrayList.grow", 0), "ArrayList.grow");
    expect(class_name_fit("über.größe.Maß", 7), "ü.g.Maß");
    expect(class_name_fit("A\033[2J\n\xE2\x80\xAE\xE2\x80\xAC", 80), "A\\u001b[2J\\u000a\\u202e\\u202c");
    assert_int_equal(text_width("注文e\xCC\x81"), 5);
}

static void any_bytes_give_valid_printable_text(void **state) {
    (void)state;
    static const char alphabet[] = "[L;/.+$0xaB1\033\x80\xC0\xC3\xED\xA0\xB8\xF0\x9F";
    uint64_t seed = 3;
    for (int round = 0; round < 20000; round++) {
        char bytes[16] = {0};
        for (size_t i = random_below(&seed, sizeof bytes); i-- > 0;) {
            bytes[i] = alphabet[random_below(&seed, sizeof alphabet - 1)];
        }
        char *name = class_name_create(bytes), *key = class_key_create(name);
        char *fitted = class_name_fit(name, random_below(&seed, 12));
        json_t *valid = json_pack("[sss]", name, key, fitted);
        assert_non_null(valid);
        assert_null(strchr(fitted, '\033'));
        json_decref(valid);
        free(name);
        free(key);
        free(fitted);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(spells_names_as_java_does),
        cmocka_unit_test(keys_drop_only_what_differs_between_runs),
        cmocka_unit_test(fitting_keeps_the_own_name),
        cmocka_unit_test(any_bytes_give_valid_printable_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
