/* What the analyzer tells the user beside its results. All of it goes to stderr. */
#pragma once

#include "common/error.h"

#include <stddef.h>
#include <stdint.h>

/* Prints "gcprof: " and one line, made printable. */
void say(const char *format, ...) PRINTF_LIKE(1);

/* Shows "label 42%" on a terminal once the program has run for a moment; a `total` of 0 shows `done` as a size.
 * Cheap enough for a call every few thousand items. For the main thread only. */
void progress_show(const char *label, uint64_t done, uint64_t total);
/* Call before printing results. */
void progress_clear(void);

/* The size of the terminal that stdout is. Without one, the default width, and 0 lines. */
size_t terminal_columns(void);
size_t terminal_lines(void);
