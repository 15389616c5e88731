#include "analyzer/graph/biggest.h"
#include "analyzer/graph/dump.h"
#include "analyzer/rows.h"
#include "analyzer/terminal.h"
#include "common/format.h"

#include <inttypes.h>
#include <stdio.h>

#define MAX_INDENT 16
#define ROWS_PER_FLUSH 4096

enum view {
    BY_CLASS,
    BY_OBJECT,
    BY_FIELD,
    VIEW_COUNT,
};

static const char *const view_names[VIEW_COUNT] = {"class", "object", "field"};

enum {
    CLASS,
    ID,
    COUNT,
    BYTES,
    RETAINED,
    SHARE,
    LOADER,
    HELD_BY,
    TREE,
    DEPTH,
    COLUMNS,
};

static const struct column all_columns[COLUMNS] = {

    [CLASS] = {"class", "Type", COLUMN_NAME, 0, NULL},
    [ID] = {"id", "Id", COLUMN_TEXT, 0, NULL},
    [COUNT] = {"count", "Count", COLUMN_COUNT, 0, "live"},
    [BYTES] = {"bytes", "Bytes", COLUMN_SIZE, 0, NULL},
    [RETAINED] = {"retained", "Retained", COLUMN_SIZE, 0, NULL},
    [SHARE] = {NULL, "%", COLUMN_REAL, 1, NULL},
    [LOADER] = {"loader", NULL, COLUMN_TEXT, 0, NULL},
    [HELD_BY] = {"held_by", "Mostly held by", COLUMN_TEXT, 0, NULL},
    [TREE] = {NULL, "Held by, and type", COLUMN_TEXT, 0, NULL},
    [DEPTH] = {"depth", NULL, COLUMN_ORDINAL, 0, NULL},
};

struct table {
    const struct arguments *arguments;
    struct column columns[COLUMNS];
    struct rows *rows;
    uint64_t heap_bytes;
    enum quality is;
};

struct line {
    const char *class_name, *loader, *held_by;
    uint64_t id, count, bytes, retained;
    uint32_t depth;
};

static bool open_table(struct table *table, enum view view, struct error *err) {
    struct column *columns = memcpy(table->columns, all_columns, sizeof all_columns);
    if (view == BY_CLASS) {
        columns[TREE].title = NULL;
    } else {
        columns[CLASS].title = columns[HELD_BY].title = NULL;
    }
    columns[view == BY_OBJECT ? COUNT : ID].title = NULL;
    table->rows = rows_create(columns, view == BY_FIELD ? COLUMNS : DEPTH, table->arguments, err);
    return table->rows != NULL;
}

static bool add_line(struct table *table, const struct line *line, struct error *err) {
    char id[24];
    snprintf(id, sizeof id, "0x%" PRIx64, line->id);
    char tree[2400];
    tree[0] = '\0';
    if (table->arguments->format == FORMAT_TEXT) {
        int depth = table->arguments->sort ? 0 : (int)(line->depth < MAX_INDENT ? line->depth : MAX_INDENT);
        snprintf(tree, sizeof tree, "%*s%s%s  %s", depth ? 2 * depth - 2 : 0, "", depth ? "└ " : "", line->held_by,
                 short_class_name(line->class_name));
    }
    struct cell cells[COLUMNS] = {
        [TREE] = {.text = tree},
        [CLASS] = {.text = line->class_name},
        [ID] = {.text = line->id ? id : NULL},
        [COUNT] = {.integer = (int64_t)line->count, .is = table->is},
        [BYTES] = {.integer = (int64_t)line->bytes, .is = table->is},
        [RETAINED] = {.integer = (int64_t)line->retained,
                      .is = table->is == QUALITY_EXACT ? QUALITY_EXACT : QUALITY_ESTIMATE},
        [SHARE] = {.real = table->heap_bytes ? 100 * (double)line->retained / (double)table->heap_bytes : 0},
        [LOADER] = {.text = line->loader},
        [HELD_BY] = {.text = line->held_by},
        [DEPTH] = {.integer = line->depth},
    };
    return rows_add(table->rows, cells, err);
}

/* The heading goes with the text, and to stderr beside CSV and JSON. */
static void introduce(struct table *table, const struct dump *dump) {
    table->heap_bytes = dump->bytes;
    table->is = dump->partial ? QUALITY_AT_LEAST : QUALITY_EXACT;
    if (table->arguments->format != FORMAT_TEXT) {
        say("%s: %s", dump->name, dump->remark);
        return;
    }
    if (dump->partial) {
        puts("Warning: " HPROF_PARTIAL_REMARK ".");
    }
    printf("%s objects, %s (%s)\n", format_count(dump->objects).text, format_size(dump->bytes).text, dump->layout);
    if (dump->objects > dump->reachable_objects) {
        printf("No strong path from a root: %s objects, %s\n",
               format_count(dump->objects - dump->reachable_objects).text,
               format_size(dump->bytes - dump->reachable_bytes).text);
    }
    putchar('\n');
}

static bool add_classes(struct table *table, const struct dump *dump, struct error *err) {
    bool ok = true;
    VEC_EACH (class, &dump->classes) {
        struct line line = {class->name,  class->loader, class->held_by,  class->id,
                            class->count, class->bytes,  class->retained, 0};
        ok = ok && add_line(table, &line, err);
    }
    return ok;
}

static int compare_sizes(const void *a, const void *b) {
    return COMPARE(*(const uint64_t *)b, *(const uint64_t *)a);
}

/* Rows keep the tree's order, so --top has to pick the largest branches beforehand. */
static bool add_branches(struct table *table, const struct dump *dump, struct error *err) {
    const struct arguments *arguments = table->arguments;
    VEC(uint64_t) sizes = {0};
    bool ok = true;
    VEC_EACH (branch, &dump->branches) {
        if (branch->depth > 0 && name_filter_passes(&arguments->filter, branch->type)) {
            ok = ok && (vec_push(&sizes, branch->retained) || error_no_memory(err));
        }
    }
    vec_sort(&sizes, compare_sizes);
    bool is_cut = arguments->top && arguments->top < sizes.count && !arguments->sort;
    uint64_t least = is_cut ? sizes.items[arguments->top - 1] : 0;
    vec_finish(&sizes);
    VEC_EACH (branch, &dump->branches) {
        if (branch->depth > 0 && branch->retained >= least) {
            struct line line = {
                branch->type,     NULL, branch->field, 0, branch->count, branch->own_bytes, branch->retained,
                branch->depth - 1};
            ok = ok && add_line(table, &line, err);
        }
    }
    return ok;
}

static bool add_object(struct table *table, const struct biggest *biggest, const struct analysis *analysis,
                       const struct big_object *object, struct error *err) {
    const struct heap *heap = analysis->heap;
    uint32_t node = analysis->tree.nodes[object->entry];
    const struct step *step = &biggest->steps.all.items[object->step];
    bool is_class = heap_type(heap, node)->shape == SHAPE_CLASS;
    bool names_owner = object->depth == 0 && step->field == LABEL_ELEMENT;
    struct line line = {
        .class_name = is_class ? "java.lang.Class" : heap_class(heap, node)->name,
        .loader = is_class ? "boot" : heap_class(heap, node)->loader,
        .held_by = names_owner ? labels_text(&analysis->labels, step->owner) : steps_field_text(&biggest->steps, step),
        .id = heap_id(heap, node),
        .count = 1,
        .bytes = heap_size(heap, node),
        .retained = object->retained,
        .depth = object->depth,
    };
    char held_by[1200];
    if (is_class) {
        snprintf(held_by, sizeof held_by, "%.500s: %.500s", line.held_by, heap_class(heap, node)->name);
        line.held_by = held_by;
    }
    return add_line(table, &line, err);
}

static bool add_objects(struct table *table, struct analysis *analysis, const char *name, struct error *err) {
    const struct arguments *arguments = table->arguments;
    struct biggest biggest = {
        .top = arguments->top,
        .filter = &arguments->filter,
        .by_own_size = arguments->sort && strcmp(arguments->sort, "bytes") == 0,
        .as_outline = arguments->format == FORMAT_TEXT && !arguments->sort && arguments->filter.include_count == 0,
    };
    bool ok = biggest_find(&biggest, analysis, err);
    if (ok) {
        const struct hprof *hprof = analysis->heap->hprof;
        introduce(table,
                  &(struct dump){name, hprof->layout.text, hprof->remark, hprof->partial, hprof->objects, hprof->bytes,
                                 biggest.reachable_objects, biggest.reachable_bytes, .state = NULL});
    }
    bool streams = arguments->format != FORMAT_TEXT && arguments->top == 0 && !arguments->sort;
    for (size_t i = 0; ok && i < biggest.objects.count; i++) {
        ok = add_object(table, &biggest, analysis, &biggest.objects.items[i], err) &&
             (!streams || i % ROWS_PER_FLUSH != 0 || rows_flush(table->rows, err));
    }
    biggest_finish(&biggest);
    return ok;
}

static bool fill_table(struct table *table, const struct input *input, enum view view, struct error *err) {
    bool all_references = arguments_get(table->arguments, "all-references") != NULL;
    if (view == BY_OBJECT) {
        struct analysis analysis;
        bool ok =
            analysis_init(&analysis, input, all_references, err) && add_objects(table, &analysis, input->name, err);
        analysis_finish(&analysis);
        return ok;
    }
    struct dump *dump = dump_create(input, all_references, err);
    if (!dump) {
        return false;
    }
    introduce(table, dump);
    bool ok = view == BY_CLASS ? add_classes(table, dump, err) : add_branches(table, dump, err);
    dump_destroy(dump);
    return ok;
}

static int run(const struct arguments *arguments, struct error *err) {
    struct table table = {.arguments = arguments};
    struct input input = {0};
    size_t view = BY_CLASS;
    bool ok = arguments_choice(arguments, "by", view_names, VIEW_COUNT, &view, err) && open_table(&table, view, err) &&
              input_open(&input, arguments->operands[0], err) && fill_table(&table, &input, view, err) &&
              rows_print(table.rows, err);
    rows_destroy(table.rows);
    input_close(&input);
    return status_of(ok);
}

const struct command command_retained = {
    .name = "retained",
    .usage = "DUMP [--by class|object|field]",
    .summary = "What keeps how much alive",
    .details = "An object retains what would be freed with it. A class retains what its instances do, with nested\n"
               "instances counted once.",
    .min_operands = 1,
    .max_operands = 1,
    .options =
        (const struct command_option[]){
            {"by", 0, "VIEW", "class (default), object, or field: the dominator tree, merged by field"},
            {"all-references", 0, NULL, "Follow weak and phantom references too, as MAT does"},
            {0},
        },
    .prints_table = true,
    .run = run,
};
