/* Finds tables in text that may be mixed into a log. The same scan lists an input's tables and later reads one.
 *
 * A format sees each line as words, and finds its own among whatever a logger has put before them. */
#pragma once

#include "analyzer/series.h"
#include "common/names.h"

#define SCAN_MAX_WORDS 64

struct words {
    char *items[SCAN_MAX_WORDS]; /* The last ones, if the line has more. */
    size_t count;
    size_t offset, end; /* Of the line in the input. */
    bool ended;         /* By a line break. Otherwise its last word may be cut short. */
};

enum scan_state {
    SCAN_OUTSIDE,
    SCAN_TITLED, /* After a line that may begin a table. */
    SCAN_INSIDE,
};

/* How often a name and loader came before, in the last read that had them. */
struct identity_use {
    uint64_t read, count;
};

struct scan {
    struct series *series;
    const struct text_format *format;
    bool listing; /* Tables go into the series, and rows are only counted. */
    bool failed;  /* Memory ran out. */

    enum scan_state state;
    struct series_table table;
    struct census census;
    uint64_t seen_live, seen_bytes; /* The sums of the lines so far. */
    uint64_t rank;                  /* A histogram's last line number. */
    size_t dropped;                 /* Tables without an end. */
    VEC(struct census_row) rows;

    struct names texts, identities;
    VEC(struct identity_use) uses; /* By the identity's number. */
    size_t reads;
    VEC(struct census_run *) runs;
};

struct text_format {
    enum series_source source;
    void (*read_line)(struct scan *scan, const struct words *words);
    /* The text ends inside a table. */
    void (*cut_short)(struct scan *scan);
};

/* For a format's `struct series_reader`. */
bool scan_finds(const struct input *input, const char *marker);
bool scan_open(struct series *series, const struct text_format *format, struct error *err);
const struct census *scan_read(struct series *series, size_t index, struct error *err);
void scan_close(void *state);

/* For a format's `read_line`. A table starts out with everything unknown. */
void scan_begin(struct scan *scan, const struct words *words);
/* Copies the name and the loader, and gives the row its id. */
void scan_add_row(struct scan *scan, struct census_row row);
/* The table reaches at least to the end of this line. */
void scan_include(struct scan *scan, const struct words *words);
void scan_end(struct scan *scan);

/* The index of the first such word from `start` on, or else the count. */
size_t words_find(const struct words *words, size_t start, const char *word);
/* The same for a word with that ending, since a logger may leave no space after its prefix, before one that starts
 * with `next`. */
size_t words_find_pair(const struct words *words, const char *ending, const char *next);
/* "" past the end. */
const char *words_at(const struct words *words, size_t index);
/* Makes the words up to `end` part of the one at `start`. Kotlin and Groovy allow spaces in names. */
void words_join(const struct words *words, size_t start, size_t end);
/* Digits, with or without commas. */
bool parse_grouped(const char *word, uint64_t *count);
