/* Numbers as people read and type them. Nothing here depends on the locale, which the JVM sets. */
#pragma once

#include "common/census.h"

/* Returned by value, so that `format_size(bytes).text` can be an argument of printf. */
struct figure {
    char text[40];
};

struct figure format_count(uint64_t count);       /* "4,510,900" */
struct figure format_short_count(uint64_t count); /* "24,000", "4.1 M" */
struct figure format_size(uint64_t bytes);        /* "512 B", "135.5 MB", where a KB is 1,024 bytes. */
struct figure format_duration(double seconds);    /* "0.25 ms", "12.4 ms", "3.2 s", "5.0 min", "2.5 h", "3.1 days" */
struct figure format_fixed(double value, int decimals); /* "31.20" */
struct figure format_count_change(int64_t change);      /* "+1,200", "-3", "0" */
struct figure format_size_change(int64_t change);       /* "+1.5 MB", "-16 B", "0" */
/* Puts "~" or ">" before the figure, or "?" in its place. */
struct figure format_marked(struct figure figure, enum quality quality);

/* These take the whole of `text`, and return false for anything else, a negative number or an overflow. */
bool parse_count(const char *text, uint64_t *count); /* "12" */
bool parse_decimal(const char *text, double *value); /* "0.5" */
bool parse_size(const char *text, uint64_t *bytes);  /* "512", "64k", "1.5G", "10MB", "135.5 MB" */
bool parse_time(const char *text, int64_t *ns);      /* "50ms", "1.5s", "5m", "2h". Only "0" needs no unit. */

/* Only * and ? are special, and the pattern must cover the whole text. */
bool glob_matches(const char *pattern, const char *text);
