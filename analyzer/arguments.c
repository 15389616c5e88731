#include "analyzer/arguments.h"

#include "analyzer/terminal.h"
#include "common/format.h"
#include "common/nearest.h"
#include "common/text.h"

#include <getopt.h>
#include <string.h>

#define MAX_OPTIONS 32
/* What getopt_long returns for the first long option: past every letter. */
#define FIRST_LONG_OPTION 256
#define DASH_IN_HIDING '\1'

static const struct command_option table_options[] = {
    {"top", 0, "N", "Show only the first N rows; 0 is all"},
    {"sort", 0, "COLUMN", "Order the rows by this column, largest first"},
    {"include", 0, "GLOB", "Show only names that match; may repeat"},
    {"exclude", 0, "GLOB", "Leave out names that match; may repeat"},
    {"format", 0, "FORMAT", "text (the default), csv or json"},
    {"width", 0, "N", "Fit text to N columns"},
    {0},
};
static const struct command_option help_option[] = {{"help", 'h', NULL, "Print this help"}, {0}};

struct option_list {
    struct command_option items[MAX_OPTIONS];
    size_t count;
};

static struct option_list options_of(const struct command *command) {
    const struct command_option *groups[] = {command->options, command->prints_table ? table_options : NULL,
                                             help_option};
    struct option_list list = {0};
    for (size_t i = 0; i < COUNT_OF(groups); i++) {
        for (const struct command_option *option = groups[i]; option && option->name; option++) {
            list.items[list.count++] = *option;
        }
    }
    return list;
}

void command_print_help(const struct command *command) {
    printf("Usage: gcprof %s %s\n\n%s.\n", command->name, command->usage, command->summary);
    if (command->details) {
        printf("%s%s", command->details, text_ends_with(command->details, "\n") ? "" : "\n");
    }
    puts("\nOptions:");
    struct option_list list = options_of(command);
    for (const struct command_option *option = list.items; option < list.items + list.count; option++) {
        int used = option->letter ? printf("  -%c, ", option->letter) : printf("      ");
        used += printf("--%s %s", option->name, option->value ? option->value : "");
        printf("%*s%s\n", used < 30 ? 32 - used : 2, "", option->help);
    }
}

static const struct command_option *option_for(const struct option_list *list, int code) {
    for (size_t i = 0; i < list->count; i++) {
        if (code == FIRST_LONG_OPTION + (int)i || (code && code == list->items[i].letter)) {
            return &list->items[i];
        }
    }
    return NULL;
}

static bool refuse_option(const struct option_list *list, const char *typed, struct error *err) {
    const struct command_option *known = option_for(list, optopt);
    if (known) {
        return error_set(err, "--%s %s", known->name, known->value ? "needs a value" : "takes no value");
    }
    if (optopt) {
        return error_set(err, "unknown option '-%c'", optopt);
    }
    char name[64];
    snprintf(name, sizeof name, "%.*s", (int)strcspn(typed + 2, "="), typed + 2);
    struct nearest nearest = {.typed = name};
    for (size_t i = 0; i < list->count; i++) {
        nearest_offer(&nearest, list->items[i].name);
    }
    return error_set(err, "unknown option '--%s'; the nearest is '--%s'", name, nearest.best);
}

static bool scan(struct arguments *arguments, const struct command *command, int argc, char **argv, struct error *err) {
    struct option_list list = options_of(command);
    struct option longs[MAX_OPTIONS + 1] = {0};
    char letters[2 * MAX_OPTIONS + 2] = {0}, *letter = stpcpy(letters, command->stops_at_operand ? "+" : "");
    for (size_t i = 0; i < list.count; i++) {
        const struct command_option *option = &list.items[i];
        longs[i] = (struct option){option->name, option->value ? required_argument : no_argument, NULL,
                                   FIRST_LONG_OPTION + (int)i};
        if (option->letter) {
            *letter++ = option->letter;
            letter = stpcpy(letter, option->value ? ":" : "");
        }
    }
    opterr = optind = 0;
    for (int code; (code = getopt_long(argc, argv, letters, longs, NULL)) != -1;) {
        const struct command_option *option = option_for(&list, code);
        if (!option) {
            return refuse_option(&list, argv[optind - 1], err);
        }
        if (!vec_push(&arguments->given, (struct given_option){option->name, option->value ? optarg : ""})) {
            return error_no_memory(err);
        }
    }
    arguments->operands = argv + optind;
    arguments->operand_count = (size_t)(argc - optind);
    return true;
}

/* "-@41" is stdin's table of Gen 41, which getopt would take for options. */
static void swap_stdin_dashes(int argc, char **argv, char from, char to) {
    for (int i = 1; i < argc; i++) {
        if (argv[i][0] == from && argv[i][1] == '@') {
            argv[i][0] = to;
        }
    }
}

static bool collect_globs(const struct arguments *arguments, const char *name, const char **globs, size_t *count,
                          struct error *err) {
    VEC_EACH (given, &arguments->given) {
        if (strcmp(given->name, name) != 0) {
            continue;
        }
        if (*count == FILTER_MAX_GLOBS) {
            return error_set(err, "--%s may be given at most %d times", name, FILTER_MAX_GLOBS);
        }
        globs[(*count)++] = given->value;
    }
    return true;
}

static bool read_table_options(struct arguments *arguments, struct error *err) {
    static const char *const formats[] = {[FORMAT_TEXT] = "text", [FORMAT_CSV] = "csv", [FORMAT_JSON] = "json"};
    struct name_filter *filter = &arguments->filter;
    size_t format = FORMAT_TEXT;
    if (!arguments_choice(arguments, "format", formats, COUNT_OF(formats), &format, err)) {
        return false;
    }
    uint64_t top = format == FORMAT_TEXT ? TABLE_DEFAULT_TOP : 0, width = terminal_columns();
    bool ok = arguments_count(arguments, "top", &top, err) && arguments_count(arguments, "width", &width, err) &&
              collect_globs(arguments, "include", filter->include, &filter->include_count, err) &&
              collect_globs(arguments, "exclude", filter->exclude, &filter->exclude_count, err);
    arguments->format = (enum output_format)format;
    arguments->top = top;
    arguments->width = width && width < INT32_MAX ? width : INT32_MAX;
    arguments->sort = arguments_get(arguments, "sort");
    return ok;
}

bool arguments_init(struct arguments *arguments, const struct command *command, int argc, char **argv,
                    struct error *err) {
    swap_stdin_dashes(argc, argv, '-', DASH_IN_HIDING);
    bool scanned = scan(arguments, command, argc, argv, err);
    swap_stdin_dashes(argc, argv, DASH_IN_HIDING, '-');
    if (!scanned || !read_table_options(arguments, err)) {
        return error_prefix(err, "%s", command->name);
    }
    size_t count = arguments->operand_count;
    if (!arguments_get(arguments, "help") && (count < command->min_operands || count > command->max_operands)) {
        return error_set(err, "too %s arguments; usage: gcprof %s %s", count < command->min_operands ? "few" : "many",
                         command->name, command->usage);
    }
    return true;
}

void arguments_finish(struct arguments *arguments) {
    vec_finish(&arguments->given);
}

const char *arguments_get(const struct arguments *arguments, const char *name) {
    const char *value = NULL;
    VEC_EACH (given, &arguments->given) {
        value = strcmp(given->name, name) == 0 ? given->value : value;
    }
    return value;
}

bool arguments_count(const struct arguments *arguments, const char *name, uint64_t *count, struct error *err) {
    const char *value = arguments_get(arguments, name);
    return !value || parse_count(value, count) || error_set(err, "--%s takes a whole number, not '%s'", name, value);
}

bool arguments_choice(const struct arguments *arguments, const char *name, const char *const *choices,
                      size_t choice_count, size_t *choice, struct error *err) {
    const char *value = arguments_get(arguments, name);
    char list[300] = "";
    for (size_t i = 0; value && i < choice_count; i++) {
        if (strcmp(value, choices[i]) == 0) {
            *choice = i;
            return true;
        }
        size_t used = strlen(list);
        snprintf(list + used, sizeof list - used, "%s%s",
                 i == 0                 ? ""
                 : i + 1 < choice_count ? ", "
                                        : " or ",
                 choices[i]);
    }
    return !value || error_set(err, "--%s takes %s, not '%s'", name, list, value);
}

bool arguments_view(const struct arguments *arguments, struct table_view *view, struct error *err) {
    const char *words[SORT_COUNT + 1] = {[SORT_COUNT] = "avg_age"};
    memcpy(words, sort_names, sizeof sort_names);
    size_t sort = SORT_BYTES;
    bool ok = arguments_choice(arguments, "sort", words, COUNT_OF(words), &sort, err);
    *view = (struct table_view){arguments->top, sort == SORT_COUNT ? SORT_AGE : (enum table_sort)sort,
                                arguments->filter, arguments->width};
    return ok;
}
