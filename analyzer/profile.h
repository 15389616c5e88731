/* Weighted stacks, such as allocation sites or paths of a dominator tree, and the formats that other tools read. */
#pragma once

#include "common/census.h"
#include "common/error.h"

#include <stdio.h>

struct profile_measure {
    const char *name, *unit; /* "inuse_space", "bytes" */
};

struct profile_label {
    const char *key;
    const char *text; /* NULL for a number. */
    int64_t number;
};

struct profile_sample {
    struct census_stack stack; /* Innermost frame first. */
    const int64_t *values;     /* One per measure: the stack's own weight, without that of longer stacks. */
    const struct profile_label *labels;
    size_t label_count;
};

struct profile;

/* Borrows `measures`. Viewers open on the last one. Returns NULL when memory runs out. */
struct profile *profile_create(const struct profile_measure *measures, size_t measure_count);
void profile_destroy(struct profile *profile);
/* Copies the sample. */
bool profile_add(struct profile *profile, const struct profile_sample *sample, struct error *err);

/* The gzipped protocol buffer of the pprof tool. */
bool profile_write_pprof(const struct profile *profile, FILE *out, struct error *err);
/* One "outer;inner weight" line per distinct stack, for flame graphs. */
bool profile_write_collapsed(const struct profile *profile, size_t measure, FILE *out, struct error *err);
