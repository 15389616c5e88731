/* The agent's options. docs/agent.md says what each one means. */
#pragma once

#include "common/error.h"
#include "common/table_view.h"

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#define OPTIONS_MAX_FILES 16

enum engine_choice {
    ENGINE_AUTO,
    ENGINE_DIRECT,
    ENGINE_JVMTI,
};

enum reach_mode {
    REACH_AUTO,
    REACH_OFF,
    REACH_INTERVAL,
};

struct options {
    bool summary, dump, sites, off, exact, values, help;
    const char *files[OPTIONS_MAX_FILES];
    size_t file_count;
    uint64_t every, limit;
    double budget; /* A share: 0.01 for 1%. */
    int64_t maxpause_ns;
    enum reach_mode reach;
    int64_t reach_interval_ns;
    uint64_t maxsize, keep, large; /* 0 when not given. */
    enum engine_choice engine;
    struct table_view view;

    const char *text;         /* As given. */
    char *words;              /* What the other strings point into. */
    struct options *replaced; /* The options that were in force before. */
};

/* `text` may be NULL. Returns NULL, and names the wrong option, on failure. */
struct options *options_create(const char *text, struct error *err);
void options_destroy(struct options *options);
/* Prints the table of options if `text` is right and asks for it, and returns whether it did. */
bool options_answer_help(const char *text, FILE *out);

/* The options in force. Any thread may ask, a GC callback included, and keep what it gets. */
const struct options *options_current(void);
/* Takes the options over and puts them in force. */
void options_install(struct options *options);
