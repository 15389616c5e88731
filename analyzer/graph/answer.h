/* Why objects are alive: merged paths from the roots. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* One line of a path. */
struct dump_step {
    const char *field; /* "Connection.openStatements" */
    const char *value; /* "ArrayList of 8,000", or "". */
    bool accumulates;
};

struct dump_path {
    double share; /* Of the instances' bytes, from 0 to 1. */
    uint64_t count;
    const struct dump_step *steps; /* From the root. At least one. */
    size_t step_count;
};

/* The answer for all classes of one name. */
struct dump_answer {
    uint64_t count, bytes, retained;
    const struct dump_path *paths; /* Largest share first. None if `count` is 0. */
    size_t path_count;
};
