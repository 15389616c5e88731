/* Text from a user's program, which may hold any bytes. Nothing here depends on the locale.
 * What these functions allocate is released with free(). They return NULL when memory runs out. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

/* Valid UTF-8 from `length` bytes of the JVM's modified UTF-8, or of plain UTF-8. A NUL, half of a surrogate pair and
 * any stray byte become U+FFFD. */
char *text_create_utf8(const char *bytes, size_t length);

/* Safe for one line of a terminal: control characters, line separators and direction overrides become \uXXXX. */
char *text_create_printable(const char *text);
/* Writes the same, without allocating. */
void text_print(FILE *out, const char *text);

/* Closes what open_memstream gave for `text`, even NULL. Returns the text, or releases it if that failed or not `ok`.
 */
char *text_close_stream(FILE *out, char **text, bool ok);

/* How many columns of a terminal the printable form takes. */
size_t text_width(const char *text);

/* `text` must not be at its end. */
const char *text_next_character(const char *text);
bool text_starts_with(const char *text, const char *prefix);
bool text_ends_with(const char *text, const char *suffix);
