#include "agent/options.h"

#include "agent/files.h"
#include "common/clock.h"
#include "common/format.h"
#include "common/nearest.h"
#include "common/vec.h"

#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

#define MIN_WIDTH 40
#define MAX_WIDTH 10000

struct option {
    const char *name;
    const char *value; /* What the help calls the value. NULL for a flag. */
    bool (*parse)(void *field, const char *value, struct error *err);
    size_t offset;
    const char *help;
};

static bool read_flag(void *field, const char *value, struct error *err) {
    (void)value;
    (void)err;
    *(bool *)field = true;
    return true;
}

static bool read_count(void *field, const char *value, struct error *err) {
    return parse_count(value, field) || error_set(err, "expected a whole number");
}

static bool read_positive(void *field, const char *value, struct error *err) {
    return (parse_count(value, field) && *(uint64_t *)field > 0) || error_set(err, "expected a whole number from 1 up");
}

static bool read_width(void *field, const char *value, struct error *err) {
    uint64_t *width = field;
    return (parse_count(value, width) && *width >= MIN_WIDTH && *width <= MAX_WIDTH) ||
           error_set(err, "expected a number from %d to %d", MIN_WIDTH, MAX_WIDTH);
}

static bool read_size(void *field, const char *value, struct error *err) {
    return (parse_size(value, field) && *(uint64_t *)field > 0) ||
           error_set(err, "expected a size such as 512k, 64m or 1g");
}

static bool read_time(void *field, const char *value, struct error *err) {
    return parse_time(value, field) || error_set(err, "expected a time such as 50ms, 10s, 5m or 1h");
}

/* A bare 0.5 could mean a half or a two-hundredth, so only 0 goes without the sign. */
static bool read_share(void *field, const char *value, struct error *err) {
    char digits[32];
    size_t length = strcspn(value, "%");
    snprintf(digits, sizeof digits, "%.*s", (int)length, value);
    double percent = 0;
    if (!parse_decimal(digits, &percent) || percent > 100 ||
        (strcmp(value + length, "%") != 0 && strcmp(value, "0") != 0)) {
        return error_set(err, "expected a share from 0%% to 100%%, such as 1%%");
    }
    *(double *)field = percent / 100;
    return true;
}

static bool read_choice(const char *const *names, size_t count, const char *value, size_t *choice, struct error *err) {
    struct nearest nearest = {.typed = value};
    for (*choice = 0; *choice < count; ++*choice) {
        if (strcmp(names[*choice], value) == 0) {
            return true;
        }
        nearest_offer(&nearest, names[*choice]);
    }
    return error_set(err, "no such choice; did you mean \"%s\"?", nearest.best);
}

static bool read_sort(void *field, const char *value, struct error *err) {
    size_t choice;
    bool known = read_choice(sort_names, SORT_COUNT, value, &choice, err);
    *(enum table_sort *)field = (enum table_sort)choice;
    return known;
}

static bool read_engine(void *field, const char *value, struct error *err) {
    static const char *const names[] = {[ENGINE_AUTO] = "auto", [ENGINE_DIRECT] = "direct", [ENGINE_JVMTI] = "jvmti"};
    size_t choice;
    bool known = read_choice(names, COUNT_OF(names), value, &choice, err);
    *(enum engine_choice *)field = (enum engine_choice)choice;
    return known;
}

static bool read_reach(void *field, const char *value, struct error *err) {
    struct options *options = field;
    options->reach = strcmp(value, "auto") == 0 ? REACH_AUTO : strcmp(value, "off") == 0 ? REACH_OFF : REACH_INTERVAL;
    return options->reach != REACH_INTERVAL || parse_time(value, &options->reach_interval_ns) ||
           error_set(err, "expected auto, off or a time such as 30s");
}

static bool append(const char **list, size_t *count, size_t capacity, const char *value, struct error *err) {
    for (size_t i = 0; i < *count; i++) {
        if (strcmp(list[i], value) == 0) {
            return true;
        }
    }
    if (*count == capacity) {
        return error_set(err, "this option can be given %zu times at most", capacity);
    }
    list[(*count)++] = value;
    return true;
}

static bool read_file(void *field, const char *value, struct error *err) {
    struct options *options = field;
    return append(options->files, &options->file_count, OPTIONS_MAX_FILES, value, err);
}

static bool read_include(void *field, const char *value, struct error *err) {
    struct name_filter *filter = field;
    return append(filter->include, &filter->include_count, FILTER_MAX_GLOBS, value, err);
}

static bool read_exclude(void *field, const char *value, struct error *err) {
    struct name_filter *filter = field;
    return append(filter->exclude, &filter->exclude_count, FILTER_MAX_GLOBS, value, err);
}

#define FIELD(name) offsetof(struct options, name)
#define WHOLE 0

static const struct option table[] = {
    {"summary", NULL, read_flag, FIELD(summary), "A table per collection (the default action)."},
    {"dump", NULL, read_flag, FIELD(dump), "A full reference dump per collection."},
    {"sites", NULL, read_flag, FIELD(sites), "Also record where objects are allocated."},
    {"off", NULL, read_flag, FIELD(off), "Load switched off, until EnableHeapDumping(1) or `gcprof ctl PID on`."},
    {"exact", NULL, read_flag, FIELD(exact), "Count every allocation and every age, whatever it costs."},
    {"file", "PATH", read_file, WHOLE, "Where output goes (default stderr); may repeat."},
    {"top", "N", read_count, FIELD(view.top), "Rows per table (default 20; 0 is all)."},
    {"sort", "bytes|live|new|total|age|gens", read_sort, FIELD(view.sort), "Order of the rows (default bytes)."},
    {"include", "GLOB", read_include, FIELD(view.filter), "Show only these types; may repeat."},
    {"exclude", "GLOB", read_exclude, FIELD(view.filter), "Hide these types; may repeat."},
    {"width", "N", read_width, FIELD(view.width), "Columns of text (default 120)."},
    {"every", "N", read_positive, FIELD(every), "Dump at every Nth collection (default 1)."},
    {"limit", "N", read_count, FIELD(limit), "Stop after N dumps until switched on again (default 10; 0 is no limit)."},
    {"values", NULL, read_flag, FIELD(values), "Put primitive values and string contents into dumps."},
    {"budget", "PERCENT%", read_share, FIELD(budget), "Share of run time for optional work (default 1%)."},
    {"maxpause", "TIME", read_time, FIELD(maxpause_ns), "Longest forecast stop for optional work (default 50ms)."},
    {"reach", "auto|off|TIME", read_reach, WHOLE, "When to learn which old objects are dead (default auto)."},
    {"maxsize", "SIZE", read_size, FIELD(maxsize), "Rotate a recording or text file at this size."},
    {"keep", "N", read_count, FIELD(keep), "Keep only the last N parts (default all)."},
    {"large", "SIZE", read_size, FIELD(large), "Report each allocation of at least this size, with its stack."},
    {"engine", "auto|direct|jvmti", read_engine, FIELD(engine), "How to look at the heap (default auto)."},
    {"help", NULL, read_flag, FIELD(help), "Print this table."},
};

_Static_assert(sizeof(size_t) == sizeof(uint64_t), "top and width are read as counts");

static const struct options defaults = {
    .every = 1,
    .limit = 10,
    .budget = 0.01,
    .maxpause_ns = 50 * NS_PER_MS,
    .view = {.top = TABLE_DEFAULT_TOP, .width = TABLE_DEFAULT_WIDTH},
    .text = "",
};
static struct options *_Atomic current;

static const struct option *find_option(const char *name, struct error *err) {
    struct nearest nearest = {.typed = name};
    for (const struct option *option = table; option < table + COUNT_OF(table); option++) {
        if (strcmp(option->name, name) == 0) {
            return option;
        }
        nearest_offer(&nearest, option->name);
    }
    error_set(err, "unknown option \"%.100s\"; did you mean \"%s\"?", name, nearest.best);
    return NULL;
}

static bool read_word(struct options *options, char *word, struct error *err) {
    char *value = strpbrk(word, "=:");
    if (value) {
        *value++ = '\0';
    }
    const struct option *option = find_option(word, err);
    if (!option) {
        return false;
    }
    if (!option->value && value) {
        return error_set(err, "option \"%s\" takes no value", word);
    }
    if (option->value && (!value || !*value)) {
        return error_set(err, "option \"%s\" needs a value: %s=%s, or %s:%s through jcmd", word, word, option->value,
                         word, option->value);
    }
    return option->parse((char *)options + option->offset, value, err) ||
           error_prefix(err, "option \"%s=%.100s\"", word, value);
}

static bool names_only_dumps(const struct options *options) {
    for (size_t i = 0; i < options->file_count; i++) {
        if (!file_is_hprof(options->files[i])) {
            return false;
        }
    }
    return options->file_count > 0;
}

static bool read_words(struct options *options, struct error *err) {
    char *rest = options->words;
    for (char *word; (word = strsep(&rest, ","));) {
        word += strspn(word, " ");
        if (*word && !read_word(options, word, err)) {
            return false;
        }
    }
    if (!options->summary && !options->dump) {
        options->dump = names_only_dumps(options);
        options->summary = !options->dump;
    }
    /* These two are reported with the tables. */
    options->summary |= options->sites || options->large;
    if (options->exact && options->engine == ENGINE_DIRECT) {
        return error_set(err, "option \"exact\" uses the jvmti engine, so it cannot go with \"engine=direct\"");
    }
    return true;
}

struct options *options_create(const char *text, struct error *err) {
    text = text ? text : "";
    size_t size = strlen(text) + 1;
    struct options *options = malloc(sizeof *options + 2 * size);
    if (!options) {
        error_no_memory(err);
        return NULL;
    }
    *options = defaults;
    options->words = memcpy(options + 1, text, size);
    options->text = memcpy(options->words + size, text, size);
    if (!read_words(options, err)) {
        options_destroy(options);
        return NULL;
    }
    return options;
}

void options_destroy(struct options *options) {
    free(options);
}

static void print_help(FILE *out) {
    fputs("gcprof " GCPROF_VERSION ": java -agentpath:libgcprof.so=ACTION[,ACTION][,key=value...] ...\n"
          "Sizes take k, m or g, and times ms, s, m or h. Through jcmd, write key:value.\n\n",
          out);
    for (const struct option *option = table; option < table + COUNT_OF(table); option++) {
        const int column = 26;
        int width =
            fprintf(out, "  %s%s%s", option->name, option->value ? "=" : "", option->value ? option->value : "");
        bool fits = width < column;
        fprintf(out, "%s%*s%s\n", fits ? "" : "\n", fits ? column - width : column, "", option->help);
    }
    fputs("\nA file gets what its name says: *.jsonl the recording, *.hprof and *.hprof.gz dumps, *.prom metrics,\n"
          "and any other name text. In a name, %p is the pid, %t the start time and %n the Gen.\n",
          out);
}

bool options_answer_help(const char *text, FILE *out) {
    struct error ignored;
    struct options *options = options_create(text, &ignored);
    bool asked = options && options->help;
    options_destroy(options);
    if (asked) {
        print_help(out);
    }
    return asked;
}

const struct options *options_current(void) {
    const struct options *options = atomic_load(&current);
    return options ? options : &defaults;
}

/* Nothing says when the last reader of the old options is done, so they stay. They take some 600 bytes. */
void options_install(struct options *options) {
    options->replaced = atomic_exchange(&current, options);
}
