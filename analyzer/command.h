/* A subcommand is one `struct command` in commands/, declared here and listed in main.c.
 * Dispatch, option parsing and --help all read it. */
#pragma once

#include "common/error.h"
#include "common/table_view.h"
#include "common/vec.h"

enum exit_status {
    STATUS_OK = 0,
    STATUS_CHECK_FAILED = 1,
    STATUS_ERROR = 2, /* Bad usage or unreadable input. */
    STATUS_NO_EVIDENCE = 3,
};

enum output_format {
    FORMAT_TEXT,
    FORMAT_CSV,
    FORMAT_JSON,
};

struct command_option {
    const char *name;  /* Without the dashes. */
    char letter;       /* 0 for none. */
    const char *value; /* What --help calls the value. NULL for a flag. */
    const char *help;
};

struct given_option {
    const char *name, *value; /* A flag's value is "". */
};

struct arguments {
    char **operands; /* Ends with NULL. */
    size_t operand_count;
    VEC(struct given_option) given; /* In the order typed. */

    /* From the options of a command that prints a table. */
    enum output_format format;
    size_t top;       /* 0 is all. Without --top: 20 for text, and all for CSV and JSON. */
    const char *sort; /* NULL without --sort. */
    struct name_filter filter;
    size_t width; /* --width, or else the terminal's. */
};

#define ANY_NUMBER SIZE_MAX

struct command {
    const char *name;
    const char *usage;   /* What follows the name: "A [B]". */
    const char *summary; /* One line for the list of commands. */
    const char *details; /* More lines for the command's own --help, or NULL. */
    size_t min_operands, max_operands;
    const struct command_option *options; /* Ends with a zeroed one. May be NULL. */
    bool prints_table;                    /* Takes --top, --sort, --include, --exclude, --format and --width. */
    bool stops_at_operand;                /* What follows the first operand is not gcprof's to parse. */
    /* Returns the exit status. If it has filled `err`, main prints that. */
    int (*run)(const struct arguments *arguments, struct error *err);
};

/* The last value given for the option, or NULL. */
const char *arguments_get(const struct arguments *arguments, const char *name);
/* These leave the result alone when the option was not given, and name it when its value is wrong. */
bool arguments_count(const struct arguments *arguments, const char *name, uint64_t *count, struct error *err);
bool arguments_choice(const struct arguments *arguments, const char *name, const char *const *choices,
                      size_t choice_count, size_t *choice, struct error *err);
/* The table options, for a command that shows a census. */
bool arguments_view(const struct arguments *arguments, struct table_view *view, struct error *err);

static inline int status_of(bool succeeded) {
    return succeeded ? STATUS_OK : STATUS_ERROR;
}

extern const struct command command_run;
extern const struct command command_attach;
extern const struct command command_ctl;
extern const struct command command_show;
extern const struct command command_gcs;
extern const struct command command_diff;
extern const struct command command_sites;
extern const struct command command_merge;
extern const struct command command_leaks;
extern const struct command command_check;
extern const struct command command_report;
extern const struct command command_export;
extern const struct command command_retained;
extern const struct command command_why;
extern const struct command command_refs;
