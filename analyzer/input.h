/* The bytes of a file that the user named, whether it is plain, gzipped or a pipe. */
#pragma once

#include "common/error.h"

#include <stddef.h>
#include <stdint.h>

/* A test or fuzzer fills in `name`, `data` and `size` itself, and does not call input_close. */
struct input {
    const char *name; /* For messages. */
    const uint8_t *data;
    size_t size;
    bool mapped;
    bool cut_off; /* The gzip stream ended early; `data` is what came before. */
};

/* Borrows `path`; "-" is stdin. A pipe or gzip stream goes through a nameless file in $TMPDIR, so that memory stays
 * small. Errors start with the name. */
bool input_open(struct input *input, const char *path, struct error *err);
void input_close(struct input *input);

/* Lets this range leave resident memory. It stays readable. */
void input_release(const struct input *input, size_t offset, size_t size);
