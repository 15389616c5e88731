#include "agent/root_table.h"
#include "tests/unit/unit.h"

#include <stdio.h>

#define TID 7

static const struct graph_class type = {.id = 1, .name = "App"};
static char letters[] = "a\0b\0c\0d\0e\0f\0g\0h";

static jmethodID method_of(char letter) {
    return (jmethodID)&letters[2 * (size_t)(letter - 'a')];
}

/* The class of method h has been unloaded. */
static void describe(void *source, jmethodID method, jlocation location, struct graph_frame *frame) {
    (void)source, (void)location;
    frame->type = method == method_of('h') ? NULL : &type;
    frame->method = (const char *)method;
}

/* A stack is a letter for each method, innermost first. In `walked` a dot is a frame without a root, and in the result
 * a capital is a frame with one. */
static void assert_merged(const char *taken, const char *walked, const char *expected) {
    struct stacks stacks = {0};
    struct root_table table = {0};
    for (const char *at = taken; *at; at++) {
        assert_true(vec_push(&stacks.frames, (jvmtiFrameInfo){method_of(*at), 0}));
    }
    *map_insert(&stacks.ranges, TID) = strlen(taken);
    size_t roots = 0;
    for (jint depth = (jint)strlen(walked); depth-- > 0;) {
        for (uint64_t id = 100; walked[depth] != '.' && id < 102; id++, roots++) {
            struct reported_root root = {id, TID, method_of(walked[depth]), 0, depth, JVMTI_HEAP_REFERENCE_STACK_LOCAL};
            assert_true(vec_push(&table.reported_roots, root));
        }
    }
    assert_true(vec_push(&table.reported_roots, (struct reported_root){.id = 50, .kind = JVMTI_HEAP_REFERENCE_THREAD}));
    assert_true(vec_push(&table.reported_threads, (struct reported_thread){60, 3, "ended", false}));
    assert_true(vec_push(&table.reported_threads, (struct reported_thread){50, TID, "main", false}));
    struct graph graph = {0};
    assert_true(root_table_build(&table, &stacks, describe, NULL, &graph));
    assert_int_equal(graph.thread_count, 1);
    assert_int_equal(graph.root_count, roots);
    char found[16] = "";
    for (size_t i = 0; i < graph.threads[0].frame_count; i++) {
        found[i] = *graph.threads[0].frames[i].method;
    }
    for (size_t i = 0; i < roots; i++) {
        assert_int_equal(graph.roots[i].thread, 0);
        if (graph.roots[i].frame != GRAPH_NONE) {
            found[graph.roots[i].frame] &= ~0x20;
        }
    }
    assert_string_equal(found, expected);
    root_table_finish(&table);
    vec_finish(&stacks.frames);
    map_finish(&stacks.ranges);
}

static void a_thread_that_stood_still_has_its_whole_stack(void **state) {
    (void)state;
    assert_merged("abcde", ".b.d.", "aBcDe");
    assert_merged("abc", "", "abc");
    assert_merged("ahb", ".hb", "aB");
}

static void a_thread_that_ran_on_keeps_the_part_that_fits(void **state) {
    (void)state;
    assert_merged("abcde", "f..g.c.e", "FGCdE");
    assert_merged("abcde", ".d.", "De");
    assert_merged("abbbc", "f.bb.", "FBBc");
    assert_merged("abc", "f.g", "FG");
    assert_merged("", ".f.g", "FG");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_thread_that_stood_still_has_its_whole_stack),
        cmocka_unit_test(a_thread_that_ran_on_keeps_the_part_that_fits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
