/* The files behind one `file=` name, as its writer thread fills them: one part after another, each made of whole
 * chunks. A stream has one endless part. */
#pragma once

#include "agent/files.h"
#include "agent/spool.h"
#include "common/vec.h"

#include <stdatomic.h>

struct parts {
    const char *pattern; /* Borrowed. */
    bool is_stream;
    _Atomic uint64_t keep; /* 0 is all. */
    mode_t mode;

    int fd; /* -1 between two parts. */
    uint64_t part, size;
    unsigned number;
    VEC(char *) names; /* Of the parts so far, oldest first. */
};

void parts_init(struct parts *parts, const char *pattern, mode_t mode);
/* Removes a last part that is still empty. */
void parts_finish(struct parts *parts);
/* Makes sure that the current part has its file. */
bool parts_open(struct parts *parts, uint64_t gen, struct error *err);
/* A file gets all of the chunk or none. */
bool parts_append(struct parts *parts, const struct chunk *chunk, struct error *err);
/* Makes the chunk the whole of the file, in one step. */
bool parts_replace(const struct parts *parts, const struct chunk *chunk, struct error *err);
