#include "common/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

__attribute__((format(printf, 3, 0))) static void compose(struct error *err, const char *cause, const char *format,
                                                          va_list arguments) {
    struct error line;
    vsnprintf(line.text, sizeof line.text, format, arguments);
    size_t length = strlen(line.text);
    snprintf(line.text + length, sizeof line.text - length, "%s%s", *cause ? ": " : "", cause);
    *err = line;
}

bool error_set(struct error *err, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    compose(err, "", format, arguments);
    va_end(arguments);
    return false;
}

bool error_errno(struct error *err, const char *format, ...) {
    const char *cause = strerror(errno);
    va_list arguments;
    va_start(arguments, format);
    compose(err, cause, format, arguments);
    va_end(arguments);
    return false;
}

bool error_prefix(struct error *err, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    compose(err, err->text, format, arguments);
    va_end(arguments);
    return false;
}
