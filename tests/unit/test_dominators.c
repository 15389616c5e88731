#include "analyzer/graph/analysis.h"
#include "analyzer/graph/dump.h"
#include "common/random.h"
#include "tests/unit/hprof_builder.h"

#include <inttypes.h>

#define MAX_NODES 60
#define MAX_EDGES 6
#define NO_NODE MAX_NODES

struct model {
    size_t count;
    bool all_references;
    struct {
        uint64_t id, class, size;
        size_t edges[MAX_EDGES], edge_count;
        bool is_root;
    } nodes[MAX_NODES];
};

/* Addresses, consecutive numbers, and numbers all over the range. */
static uint64_t make_id(uint64_t *seed, size_t style, size_t index, unsigned id_size) {
    if (style < 2) {
        return FIRST_OBJECT_ID + index * (style ? 1 : 24);
    }
    return ((random_next(seed) | 0x100000) & ~UINT64_C(0xFF) & UINT64_MAX >> (64 - 8 * id_size)) + index;
}

static void make_model(struct model *model, uint64_t *seed, unsigned id_size) {
    static const uint64_t classes[] = {LINK_CLASS,  LINK_CLASS, LINK_CLASS, ARRAY_CLASS,
                                       ARRAY_CLASS, WEAK_CLASS, SOFT_CLASS};
    *model = (struct model){.count = 1 + random_below(seed, MAX_NODES), .all_references = random_below(seed, 2)};
    size_t style = random_below(seed, 3);
    size_t reach = 2 + random_below(seed, model->count);
    for (size_t i = 0; i < model->count; i++) {
        __auto_type node = &model->nodes[i];
        node->id = make_id(seed, style, i, id_size);
        node->class = classes[random_below(seed, COUNT_OF(classes))];
        node->is_root = i == 0 || random_below(seed, 40) == 0;
        node->edge_count =
            node->class == ARRAY_CLASS ? random_below(seed, MAX_EDGES + 1) : 1 + (node->class == LINK_CLASS);
        bool is_link = node->class == LINK_CLASS;
        node->size = node->class == ARRAY_CLASS ? align_up((id_size == 8 ? 16 : 12) + 4 * node->edge_count, 8)
                     : is_link                  ? 24
                                                : 16;
        /* Short edges make deep trees. */
        for (size_t edge = 0; edge < node->edge_count; edge++) {
            node->edges[edge] = (i + model->count + random_below(seed, reach + 1) - reach / 3) % model->count;
        }
    }
}

static struct input write_model(const struct model *model, unsigned id_size, bool classes_first) {
    struct builder builder;
    builder_init(&builder, id_size);
    if (classes_first) {
        add_usual_classes(&builder);
    }
    for (size_t i = model->count; i-- > 0;) {
        __auto_type node = &model->nodes[i];
        if (node->class == LINK_CLASS) {
            add_link(&builder, node->id, model->nodes[node->edges[0]].id, model->nodes[node->edges[1]].id);
        } else if (node->class == ARRAY_CLASS) {
            open_array(&builder, node->id, (uint32_t)node->edge_count);
            for (size_t edge = 0; edge < node->edge_count; edge++) {
                put_id(&builder, model->nodes[node->edges[edge]].id);
            }
        } else {
            add_reference(&builder, node->id, node->class, model->nodes[node->edges[0]].id);
        }
        if (node->is_root) {
            add_root(&builder, node->id);
        }
    }
    if (!classes_first) {
        add_usual_classes(&builder);
    }
    return builder_finish(&builder);
}

/* The set of nodes that are reachable without passing `removed`. */
static uint64_t reachable_without(const struct model *model, size_t removed) {
    uint64_t reached = 0;
    for (uint64_t before = 1; reached != before;) {
        before = reached;
        for (size_t i = 0; i < model->count; i++) {
            __auto_type node = &model->nodes[i];
            reached |= (uint64_t)node->is_root << i;
            if (i != removed && reached >> i & 1 && (node->class != WEAK_CLASS || model->all_references)) {
                for (size_t edge = 0; edge < node->edge_count; edge++) {
                    reached |= UINT64_C(1) << node->edges[edge];
                }
            }
        }
    }
    return reached & ~(UINT64_C(1) << removed);
}

static uint64_t dominated_by(const struct model *model, size_t node) {
    return reachable_without(model, NO_NODE) & ~reachable_without(model, node);
}

/* Classes are not in the model, so their nodes give the empty set. */
static uint64_t set_of(const struct model *model, const struct heap *heap, uint32_t node) {
    uint64_t set = 0;
    for (size_t i = 0; i < model->count; i++) {
        set |= (uint64_t)(model->nodes[i].id == heap_id(heap, node)) << i;
    }
    return set;
}

static void check_tree(const struct model *model, const struct input *input) {
    struct analysis analysis;
    struct error err;
    assert_true(analysis_init(&analysis, input, model->all_references, &err));
    const struct dominator_tree *tree = &analysis.tree;
    for (uint32_t entry = 0; entry < tree->count; entry++) {
        uint64_t subtree = 0;
        for (uint32_t below = entry ? entry : 1; below < entry + tree->spans[entry]; below++) {
            subtree |= set_of(model, analysis.heap, tree->nodes[below]);
        }
        uint64_t self = entry ? set_of(model, analysis.heap, tree->nodes[entry]) : 0;
        uint64_t expected = self ? dominated_by(model, (size_t)__builtin_ctzll(self)) : 0;
        assert_int_equal(subtree, entry ? expected : reachable_without(model, NO_NODE));
    }
    analysis_finish(&analysis);
}

static void check_classes(const struct model *model, const struct input *input) {
    struct error err;
    struct dump *dump = dump_create(input, model->all_references, &err);
    assert_non_null(dump);
    VEC_EACH (class, &dump->classes) {
        uint64_t retained = 0;
        uint64_t bytes = 0;
        for (size_t i = 0; i < model->count; i++) {
            retained |= model->nodes[i].class == class->id ? dominated_by(model, i) : 0;
        }
        for (size_t i = 0; i < model->count; i++) {
            bytes += retained >> i & 1 ? model->nodes[i].size : 0;
        }
        assert_int_equal(class->retained, bytes);

        struct dump_answer answer;
        assert_true(dump_why(dump, class->name, &answer, &err));
        assert_int_equal(answer.retained, bytes);
        uint64_t explained = 0;
        for (size_t i = 0; i < answer.path_count; i++) {
            explained += answer.paths[i].count;
        }
        assert_int_equal(explained, class->count);
    }
    dump_destroy(dump);
}

static void random_graphs_agree_with_the_definition(void **state) {
    (void)state;
    uint64_t seed = 20240607;
    print_message("seed %" PRIu64 "\n", seed);
    for (size_t round = 0; round < 1500; round++) {
        struct model model;
        unsigned id_size = round % 3 ? 8 : 4;
        make_model(&model, &seed, id_size);
        struct input input = write_model(&model, id_size, round % 2);
        check_tree(&model, &input);
        check_classes(&model, &input);
        free((void *)input.data);
    }
}

static uint64_t id_of(uint64_t number) {
    return FIRST_OBJECT_ID + 24 * number;
}

/* Recursion would overflow the stack here, and a step-by-step climb to the dominators would take minutes. */
static void a_long_list_whose_values_an_array_shares(void **state) {
    (void)state;
    const uint64_t length = 500000;
    const uint64_t array = id_of(2 * length);
    struct builder builder;
    builder_init(&builder, 8);
    add_usual_classes(&builder);
    for (uint64_t i = 0; i < length; i++) {
        add_link(&builder, id_of(2 * i), i + 1 < length ? id_of(2 * i + 2) : 0, id_of(2 * i + 1));
        add_link(&builder, id_of(2 * i + 1), 0, 0);
    }
    open_array(&builder, array, (uint32_t)length);
    for (uint64_t i = 0; i < length; i++) {
        put_id(&builder, id_of(2 * i + 1));
    }
    add_root(&builder, array);
    add_root(&builder, id_of(0));
    struct input input = builder_finish(&builder);

    struct error err;
    struct dump *dump = dump_create(&input, false, &err);
    assert_non_null(dump);
    assert_int_equal(dump->classes.items[0].retained, 2 * length * 24);
    assert_int_equal(dump->classes.items[1].retained, dump->classes.items[1].bytes);
    assert_in_range(dump->branches.count, 4, 8);
    dump_destroy(dump);
    free((void *)input.data);
}

static void a_finalizer_holds_only_what_awaits_it(void **state) {
    (void)state;
    struct builder builder;
    builder_init(&builder, 8);
    add_usual_classes(&builder);
    open_array(&builder, id_of(0), 1);
    put_id(&builder, id_of(1));
    add_link(&builder, id_of(1), 0, 0);
    add_link(&builder, id_of(2), 0, 0);
    add_reference(&builder, id_of(3), FINAL_CLASS, id_of(1));
    add_reference(&builder, id_of(4), FINAL_CLASS, id_of(2));
    add_root(&builder, id_of(0));
    add_root(&builder, id_of(3));
    add_root(&builder, id_of(4));
    struct input input = builder_finish(&builder);

    struct error err;
    struct dump *dump = dump_create(&input, false, &err);
    struct dump_answer answer;
    assert_true(dump_why(dump, "java.lang.Object[]", &answer, &err));
    assert_int_equal(answer.retained, 24 + 24);
    assert_true(dump_why(dump, "java.lang.ref.FinalReference", &answer, &err));
    assert_int_equal(answer.retained, 16 + 16 + 24);
    dump_destroy(dump);
    free((void *)input.data);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_graphs_agree_with_the_definition),
        cmocka_unit_test(a_long_list_whose_values_an_array_shares),
        cmocka_unit_test(a_finalizer_holds_only_what_awaits_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
