/* Writes the recording that docs/formats.md describes. One writer serves one destination, on one thread at a time. */
#pragma once

#include "common/census.h"

#include <stdio.h>

struct recording_writer;

/* Returns NULL when memory runs out. */
struct recording_writer *recording_writer_create(void);
void recording_writer_destroy(struct recording_writer *writer);

/* Writes the table as one line, after the heading line if it is the first of a part. Returns false if memory ran out
 * or `out` failed: discard what was written, and the next table makes up for it. */
bool recording_write(struct recording_writer *writer, FILE *out, const struct census_run *run,
                     const struct census *census);

/* The next table will be a keyframe after a heading: for a new file, or because tables never reached this one. */
void recording_writer_start_part(struct recording_writer *writer);
