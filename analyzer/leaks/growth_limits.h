/* The limits of `check --max-growth`: how much the heap, or any class of a name, may grow between two tables. */
#pragma once

#include "analyzer/leaks/inquiry.h"

#include <stdio.h>

struct growth_limit {
    const char *given; /* As typed. */
    char *pattern;     /* NULL for the whole heap. */
    uint64_t bytes;
};

struct growth_limits {
    VEC(struct growth_limit) all;
};

/* Call growth_limits_finish even after a failure. */
bool growth_limits_parse(struct growth_limits *limits, const struct arguments *arguments, struct error *err);
void growth_limits_finish(struct growth_limits *limits);

/* Compares the first and last reachable table of each run, or else the two tables that `A@N B@N` picked. Prints a line
 * for each limit to `out`, and returns an exit status. */
enum exit_status growth_limits_check(const struct growth_limits *limits, struct inquiry *inquiry,
                                     const struct name_filter *filter, FILE *out, struct error *err);
