#include "analyzer/graph/why.h"
#include "analyzer/graph/path_text.h"
#include "analyzer/rows.h"
#include "analyzer/terminal.h"
#include "common/format.h"
#include "common/text.h"

#include <errno.h>
#include <inttypes.h>

/* Without --top, text lists paths down to this share, and at most this many. */
#define MIN_SHARE 0.01
#define DEFAULT_PATHS 5
#define LISTED_FIELDS 5

struct subject {
    struct why_targets targets;
    bool *classes;
    char name[600];
};

static bool is_id(const char *text) {
    return text[0] == '0' && (text[1] == 'x' || text[1] == 'X');
}

static bool find_object(struct subject *subject, struct heap *heap, const char *text, struct error *err) {
    char *end;
    errno = 0;
    uint64_t id = strtoull(text, &end, 16);
    if (*end || errno) {
        return error_set(err, "%s is not a hexadecimal id", text);
    }
    uint32_t node = subject->targets.node = heap_find(heap, id);
    if (node == 0) {
        return error_set(err, "no object has the id %s", text);
    }
    snprintf(subject->name, sizeof subject->name, "%s%.500s 0x%" PRIx64,
             heap_type(heap, node)->shape == SHAPE_CLASS ? "class " : "", heap_class(heap, node)->name, id);
    return true;
}

/* "Order", "Service$Order" and "Service.Order" all mean "com.shop.Service$Order". */
static bool ends_in_name(const char *name, const char *end) {
    size_t length = strlen(end);
    if (strlen(name) < length) {
        return false;
    }
    const char *start = name + strlen(name) - length;
    for (size_t i = 0; i < length; i++) {
        if (start[i] != end[i] && !(start[i] == '$' && end[i] == '.')) {
            return false;
        }
    }
    return start == name || start[-1] == '.' || start[-1] == '$';
}

/* The flagged class with the most bytes, leaving out those named `except`. */
static const struct hprof_class *largest_flagged(const struct hprof *hprof, const bool *classes, const char *except) {
    const struct hprof_class *largest = NULL;
    VEC_EACH (class, &hprof->classes) {
        if (classes[class - hprof->classes.items] && strcmp(class->name, except) != 0 &&
            (!largest || class->bytes > largest->bytes)) {
            largest = class;
        }
    }
    return largest;
}

static bool find_classes(struct subject *subject, const struct hprof *hprof, const char *text, struct error *err) {
    bool *classes = subject->classes = calloc(hprof->classes.count + 1, sizeof *classes);
    subject->targets.classes = classes;
    if (!classes || !why_flag_named(hprof, text, classes)) {
        return error_no_memory(err);
    }
    snprintf(subject->name, sizeof subject->name, "%.500s", text);
    if (largest_flagged(hprof, classes, "")) {
        return true;
    }
    bool is_glob = strpbrk(text, "*?") != NULL;
    for (size_t i = 0; i < hprof->classes.count; i++) {
        const char *name = hprof->classes.items[i].name;
        classes[i] = is_glob ? glob_matches(text, name) : ends_in_name(name, text);
    }
    const struct hprof_class *first = largest_flagged(hprof, classes, "");
    if (!first) {
        return error_set(err, "no class is named %s; `gcprof show --top 0` lists them", text);
    }
    const struct hprof_class *second = is_glob ? NULL : largest_flagged(hprof, classes, first->name);
    if (second && second->count > 0) {
        return error_set(err, "%s could be %s or %s", text, first->name, second->name);
    }
    snprintf(subject->name, sizeof subject->name, "%.500s", is_glob ? text : first->name);
    return true;
}

static void print_heading(const struct subject *subject, const struct dump_answer *answer, const struct heap *heap) {
    if (heap->hprof->partial) {
        puts("Warning: " HPROF_PARTIAL_REMARK ".");
    }
    if (!subject->targets.node) {
        printf("%s ", format_count(answer->count).text);
    }
    text_print(stdout, subject->name);
    char share[8];
    uint64_t total = heap->hprof->bytes;
    printf(" retain%s %s (%s of the heap)", answer->count == 1 ? "s" : "", format_size(answer->retained).text,
           share_text(share, total ? (double)answer->retained / (double)total : 0));
    if (answer->retained < answer->bytes) {
        printf(", and take%s %s with what has no strong path", answer->count == 1 ? "s" : "",
               format_size(answer->bytes).text);
    }
    putchar('\n');
}

struct last_field {
    const char *field;
    double share;
};

static int compare_shares(const void *a, const void *b) {
    return COMPARE(((const struct last_field *)b)->share, ((const struct last_field *)a)->share);
}

/* Many small paths may still end in one field. */
static void print_last_fields(const struct dump_path *paths, size_t count) {
    struct last_field fields[WHY_MAX_PATHS] = {0};
    for (const struct dump_path *path = paths; path < paths + count; path++) {
        const struct dump_step *step = &path->steps[path->step_count - 1];
        while (step > path->steps && strcmp(step->field, "element") == 0) {
            step--;
        }
        struct last_field *last = fields;
        while (last->field && strcmp(last->field, step->field) != 0) {
            last++;
        }
        *last = (struct last_field){step->field, last->share + path->share};
    }
    qsort(fields, count, sizeof *fields, compare_shares);
    for (size_t i = 0; i < LISTED_FIELDS && fields[i].share >= MIN_SHARE; i++) {
        char share[8];
        printf("      %4s  end in ", share_text(share, fields[i].share));
        text_print(stdout, fields[i].field);
        putchar('\n');
    }
}

static void print_paths(const struct dump_answer *answer, const struct arguments *arguments) {
    bool has_top = arguments_get(arguments, "top") != NULL;
    size_t limit = !has_top ? DEFAULT_PATHS : arguments->top ? arguments->top : SIZE_MAX;
    uint64_t left = answer->count;
    double share_left = 1;
    size_t shown = 0;
    for (; shown < answer->path_count && shown < limit; shown++) {
        const struct dump_path *path = &answer->paths[shown];
        if (!has_top && shown > 0 && path->share < MIN_SHARE) {
            break;
        }
        path_print(stdout, path, 0);
        left -= path->count;
        share_left -= path->share;
    }
    if (left > 0) {
        char share[8];
        printf("%4s  %s on other paths (--top N shows more)\n",
               share_text(share, share_left > 1e-9 ? share_left : 1e-9), format_count(left).text);
        print_last_fields(answer->paths + shown, answer->path_count - shown);
    }
}

static bool print_rows(const struct dump_answer *answer, const struct arguments *arguments, struct error *err) {
    static const struct column columns[] = {
        {"path", NULL, COLUMN_ORDINAL, 0, NULL},      {"share", NULL, COLUMN_REAL, 4, NULL},
        {"count", NULL, COLUMN_COUNT, 0, NULL},       {"depth", NULL, COLUMN_ORDINAL, 0, NULL},
        {"field", NULL, COLUMN_TEXT, 0, NULL},        {"value", NULL, COLUMN_TEXT, 0, NULL},
        {"accumulates", NULL, COLUMN_COUNT, 0, NULL},
    };
    /* --top counts paths, not their lines. */
    struct arguments every_line = {.format = arguments->format};
    struct rows *rows = rows_create(columns, COUNT_OF(columns), &every_line, err);
    bool ok = rows != NULL;
    for (size_t i = 0; i < answer->path_count && (arguments->top == 0 || i < arguments->top); i++) {
        const struct dump_path *path = &answer->paths[i];
        for (size_t depth = 0; ok && depth < path->step_count; depth++) {
            const struct dump_step *step = &path->steps[depth];
            struct cell cells[] = {
                {.integer = (int64_t)i + 1},    {.real = path->share}, {.integer = (int64_t)path->count},
                {.integer = (int64_t)depth},    {.text = step->field}, {.text = step->value},
                {.integer = step->accumulates},
            };
            ok = rows_add(rows, cells, err);
        }
    }
    ok = ok && rows_print(rows, err);
    rows_destroy(rows);
    return ok;
}

static bool explain(struct analysis *analysis, const struct arguments *arguments, struct error *err) {
    struct heap *heap = analysis->heap;
    const char *text = arguments->operands[1];
    const char *name = heap->hprof->input->name;
    struct subject subject = {0};
    struct dump_answer answer;
    bool ok = is_id(text) ? find_object(&subject, heap, text, err) : find_classes(&subject, heap->hprof, text, err);
    if (!ok) {
        error_prefix(err, "%s%s", name, heap->hprof->partial ? " (partial: it is cut off)" : "");
    }
    ok = ok && why_explain(analysis, subject.targets, &answer, err);
    if (ok && arguments->format == FORMAT_TEXT) {
        print_heading(&subject, &answer, heap);
        print_paths(&answer, arguments);
        printf("\nSizes are for %s.\n", heap->hprof->layout.text);
    } else if (ok) {
        hprof_say_remark(heap->hprof);
        ok = print_rows(&answer, arguments, err);
    }
    free(subject.classes);
    return ok;
}

static int run(const struct arguments *arguments, struct error *err) {
    if (arguments->sort || arguments->filter.include_count || arguments->filter.exclude_count) {
        return status_of(error_set(err, "why takes no --sort, --include or --exclude; CLASS may be a glob"));
    }
    struct input input = {0};
    struct analysis analysis = {0};
    bool ok = input_open(&input, arguments->operands[0], err) &&
              analysis_init(&analysis, &input, arguments_get(arguments, "all-references") != NULL, err) &&
              explain(&analysis, arguments, err);
    analysis_finish(&analysis);
    input_close(&input);
    return status_of(ok);
}

const struct command command_why = {
    .name = "why",
    .usage = "DUMP CLASS|0xID",
    .summary = "Strong paths from the roots to a class's instances, or to one object",
    .details = "CLASS is a full name, the end of one (Order for com.shop.Order), or a glob. Each path comes with its\n"
               "share of the instances' bytes. --top counts paths.",
    .min_operands = 2,
    .max_operands = 2,
    .options =
        (const struct command_option[]){
            {"all-references", 0, NULL, "Follow weak and phantom references too, as MAT does"},
            {0},
        },
    .prints_table = true,
    .run = run,
};
