#include "common/format.h"

#include "common/error.h"
#include "common/text.h"
#include "common/vec.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <string.h>

PRINTF_LIKE(1) static struct figure figure_of(const char *format, ...) {
    struct figure figure;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(figure.text, sizeof figure.text, format, arguments);
    va_end(arguments);
    return figure;
}

struct figure format_count(uint64_t count) {
    struct figure digits = figure_of("%" PRIu64, count), grouped = {0};
    char *to = grouped.text;
    for (size_t i = 0, length = strlen(digits.text); i < length; i++) {
        if (i > 0 && (length - i) % 3 == 0) {
            *to++ = ',';
        }
        *to++ = digits.text[i];
    }
    return grouped;
}

/* printf's %f would use the application's decimal mark. */
struct figure format_fixed(double value, int decimals) {
    uint64_t scale = 1;
    for (int i = 0; i < decimals; i++) {
        scale *= 10;
    }
    double scaled = fabs(value) * (double)scale + 0.5;
    if (!(scaled < 0x1p64)) {
        return figure_of("%.0f", value);
    }
    uint64_t units = (uint64_t)scaled;
    const char *sign = value < 0 && units ? "-" : "";
    if (decimals <= 0) {
        return figure_of("%s%" PRIu64, sign, units);
    }
    return figure_of("%s%" PRIu64 ".%0*" PRIu64, sign, units / scale, decimals, units % scale);
}

/* `units[0]` stands for `step`, and each further one for `step` times more. */
static struct figure format_scaled(double value, double step, const char *const *units, size_t unit_count) {
    size_t unit = 0;
    for (value /= step; value >= 999.95 && unit + 1 < unit_count; unit++) {
        value /= step;
    }
    return figure_of("%s %s", format_fixed(value, 1).text, units[unit]);
}

struct figure format_short_count(uint64_t count) {
    static const char *const units[] = {"M", "G", "T", "P", "E"};
    return count < 1000000 ? format_count(count) : format_scaled((double)count / 1000, 1000, units, COUNT_OF(units));
}

struct figure format_size(uint64_t bytes) {
    static const char *const units[] = {"KB", "MB", "GB", "TB", "PB", "EB"};
    return bytes < 1024 ? figure_of("%" PRIu64 " B", bytes)
                        : format_scaled((double)bytes, 1024, units, COUNT_OF(units));
}

struct figure format_duration(double seconds) {
    static const struct {
        double below, length;
        int decimals;
        const char *name;
    } units[] = {
        {0.000995, 0.001, 2, "ms"}, {0.99995, 0.001, 1, "ms"}, {120, 1, 1, "s"},
        {7200, 60, 1, "min"},       {172800, 3600, 1, "h"},    {INFINITY, 86400, 1, "days"},
    };
    size_t i = 0;
    while (i + 1 < COUNT_OF(units) && seconds >= units[i].below) {
        i++;
    }
    return figure_of("%s %s", format_fixed(seconds / units[i].length, units[i].decimals).text, units[i].name);
}

static struct figure format_change(int64_t change, struct figure (*format)(uint64_t)) {
    if (change == 0) {
        return figure_of("0");
    }
    return figure_of("%c%s", change < 0 ? '-' : '+', format(change < 0 ? -(uint64_t)change : (uint64_t)change).text);
}

struct figure format_count_change(int64_t change) {
    return format_change(change, format_count);
}

struct figure format_size_change(int64_t change) {
    return format_change(change, format_size);
}

struct figure format_marked(struct figure figure, enum quality quality) {
    if (quality == QUALITY_UNKNOWN) {
        return figure_of("?");
    }
    if (quality == QUALITY_ESTIMATE || quality == QUALITY_AT_LEAST) {
        return figure_of("%c%s", quality == QUALITY_ESTIMATE ? '~' : '>', figure.text);
    }
    return figure;
}

/* Returns what follows the digits, or NULL if there are none or too many. */
static const char *scan_digits(const char *text, uint64_t *value) {
    const char *at = text;
    for (*value = 0; *at >= '0' && *at <= '9'; at++) {
        if (__builtin_mul_overflow(*value, 10, value) || __builtin_add_overflow(*value, *at - '0', value)) {
            return NULL;
        }
    }
    return at == text ? NULL : at;
}

static const char *scan_decimal(const char *text, double *value) {
    uint64_t whole = 0, fraction = 0;
    const char *end = *text == '.' ? text : scan_digits(text, &whole);
    double scale = 1;
    if (end && *end == '.') {
        const char *digit = end + 1;
        for (end = scan_digits(digit, &fraction); end && digit < end; digit++) {
            scale *= 10;
        }
    }
    *value = (double)whole + (double)fraction / scale;
    return end;
}

bool parse_count(const char *text, uint64_t *count) {
    const char *end = scan_digits(text, count);
    return end && !*end;
}

bool parse_decimal(const char *text, double *value) {
    const char *end = scan_decimal(text, value);
    return end && !*end;
}

struct unit {
    const char *name; /* In lower case. */
    double factor;
};

/* strcasecmp follows the locale, and in Turkish "MIN" is not "min". */
static bool equals_lowered(const char *text, const char *lower) {
    while (*text && (*text >= 'A' && *text <= 'Z' ? *text - 'A' + 'a' : *text) == *lower) {
        text++;
        lower++;
    }
    return !*text && !*lower;
}

static bool parse_with_unit(const char *text, const struct unit *units, size_t unit_count, uint64_t *result) {
    double value = 0;
    const char *unit = scan_decimal(text, &value);
    for (size_t i = 0; unit && i < unit_count; i++) {
        if (equals_lowered(unit + (unit[0] == ' ' && unit[1]), units[i].name) && value * units[i].factor < 0x1p63) {
            *result = (uint64_t)llround(value * units[i].factor);
            return true;
        }
    }
    return false;
}

bool parse_size(const char *text, uint64_t *bytes) {
    static const struct unit units[] = {
        {"", 1},         {"b", 1},       {"k", 0x1p10},   {"kb", 0x1p10},  {"kib", 0x1p10},
        {"m", 0x1p20},   {"mb", 0x1p20}, {"mib", 0x1p20}, {"g", 0x1p30},   {"gb", 0x1p30},
        {"gib", 0x1p30}, {"t", 0x1p40},  {"tb", 0x1p40},  {"tib", 0x1p40},
    };
    return parse_with_unit(text, units, COUNT_OF(units), bytes);
}

bool parse_time(const char *text, int64_t *ns) {
    static const struct unit units[] = {
        {"us", 1e3},   {"ms", 1e6},   {"s", 1e9},     {"m", 60e9},
        {"min", 60e9}, {"h", 3600e9}, {"d", 86400e9}, {"days", 86400e9},
    };
    uint64_t value = 0;
    if (strcmp(text, "0") != 0 && !parse_with_unit(text, units, COUNT_OF(units), &value)) {
        return false;
    }
    *ns = (int64_t)value;
    return true;
}

/* fnmatch would take the brackets of "byte[]" for a set. Only the last star is ever retried, so there is no blow-up. */
bool glob_matches(const char *pattern, const char *text) {
    const char *after_star = NULL, *retry = NULL;
    while (*text) {
        if (*pattern == '*') {
            after_star = ++pattern;
            retry = text;
        } else if (*pattern == '?' || *pattern == *text) {
            text = *pattern++ == '?' ? text_next_character(text) : text + 1;
        } else if (after_star) {
            pattern = after_star;
            text = retry = text_next_character(retry);
        } else {
            return false;
        }
    }
    return !pattern[strspn(pattern, "*")];
}
