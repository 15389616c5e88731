/* One line that gathers context on its way up and is printed in one place. */
#pragma once

#include <stdbool.h>

#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

struct error {
    char text[512];
};

/* All of these return false, so that a failing function can end in `return error_set(...)`. */
bool error_set(struct error *err, const char *format, ...) PRINTF_LIKE(2);
/* Appends ": " and the text of errno. */
bool error_errno(struct error *err, const char *format, ...) PRINTF_LIKE(2);
/* Puts the context and ": " before what `err` already says. */
bool error_prefix(struct error *err, const char *format, ...) PRINTF_LIKE(2);

static inline bool error_no_memory(struct error *err) {
    error_set(err, "out of memory");
    return false;
}
