/* Walks over the lines of an input, keeping little of it in memory. */
#pragma once

#include "analyzer/input.h"

/* Set `input`, and `next` and `released` to the offset to start at. */
struct lines {
    const struct input *input;
    size_t next, released;

    /* The current line, without the white space around it or a byte-order mark. It is not NUL-terminated. */
    const char *text;
    size_t offset, length;
    bool ended; /* By a line break. */
};

/* Skips empty lines. Returns false at the end. */
bool lines_next(struct lines *lines);
/* Whether only white space follows the current line. */
bool lines_at_end(const struct lines *lines);

/* Puts "line N" before the error. It counts the lines up to `offset`, and so is not for a hot path. */
bool error_at_line(struct error *err, const struct input *input, size_t offset);
