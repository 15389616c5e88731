/* Reads what common/text_table.c prints. Rows are taken apart from the right, where no log's prefix is. */
#include "analyzer/readers/readers.h"
#include "analyzer/readers/text_scan.h"
#include "common/format.h"
#include "common/text.h"

#include <math.h>
#include <string.h>

#define MAX_NAME_WORDS 8

/* A number and the unit after it. */
static struct figure join(const struct words *words, size_t at, size_t skip) {
    struct figure both;
    snprintf(both.text, sizeof both.text, "%.24s %.*s", words_at(words, at) + skip,
             (int)strcspn(words_at(words, at + 1), ")"), words_at(words, at + 1));
    return both;
}

static double seconds_after(const struct words *words, size_t start, const char *key) {
    int64_t ns = 0;
    return parse_time(join(words, words_find(words, start, key) + 1, 0).text, &ns) ? (double)ns / 1e9 : -1;
}

static int64_t size_at(const struct words *words, size_t at) {
    uint64_t bytes = 0;
    return parse_size(join(words, at, 0).text, &bytes) ? (int64_t)bytes : -1;
}

static bool read_kind(const char *word, enum census_kind *kind) {
    for (*kind = 0; *kind < KIND_COUNT; ++*kind) {
        if (*word == '(' && text_starts_with(word + 1, kind_names[*kind]) &&
            !strcmp(word + 1 + strlen(kind_names[*kind]), ")")) {
            return true;
        }
    }
    return false;
}

static bool read_heading(struct scan *scan, const struct words *words) {
    uint64_t gen = 0;
    enum census_kind kind = KIND_YOUNG;
    size_t at = 0;
    while (at < words->count &&
           !(text_ends_with(words->items[at], "GC") && parse_grouped(words_at(words, at + 1), &gen) &&
             read_kind(words_at(words, at + 2), &kind))) {
        at++;
    }
    /* A dump's heading says "after GC 3 (full)". */
    if (at == words->count || strcmp(words_at(words, at - 1), "after") == 0) {
        return false;
    }
    scan->dropped += scan->state == SCAN_INSIDE;
    scan_begin(scan, words);
    size_t heap = words_find(words, at, "heap") + 1, arrow = words_find(words, at, "->");
    double pause_s = seconds_after(words, at, "duration:"), gcprof_s = seconds_after(words, at, "gcprof");
    scan->table.event = (struct census_event){
        .gen = gen,
        .kind = kind,
        .time_s = seconds_after(words, at, "at"),
        .pause_ms = pause_s * 1000,
        .gcprof_ms = gcprof_s * 1000,
        .heap_before = arrow < words->count ? size_at(words, heap) : -1,
        .heap_after = size_at(words, arrow < words->count ? arrow + 1 : heap),
    };
    return true;
}

static enum quality mark_of(const char *word) {
    switch (*word) {
    case '~':
        return QUALITY_ESTIMATE;
    case '>':
        return QUALITY_AT_LEAST;
    case '<':
        return QUALITY_KEPT;
    case '?':
        return QUALITY_UNKNOWN;
    default:
        return QUALITY_EXACT;
    }
}

/* These take the figure that ends before `*end`, and move `*end` to its start. */
static bool take_count(const struct words *words, size_t *end, uint64_t *count, enum quality *is) {
    static const char units[] = "MGTP";
    const char *word = words_at(words, --*end), *unit = strlen(word) == 1 ? strchr(units, *word) : NULL;
    word = unit ? words_at(words, --*end) : word;
    *is = mark_of(word);
    word += *is != QUALITY_EXACT;
    double value = 0;
    if (unit && parse_decimal(word, &value) && value <= 1000) {
        *count = (uint64_t)llround(value * pow(1000, (double)(unit - units) + 2));
        return true;
    }
    return *is == QUALITY_UNKNOWN ? !*word : !unit && parse_grouped(word, count);
}

static bool take_size(const struct words *words, size_t *end, uint64_t *bytes) {
    if (strcmp(words_at(words, --*end), "?") == 0) {
        return true;
    }
    --*end;
    return parse_size(join(words, *end, mark_of(words_at(words, *end)) != QUALITY_EXACT).text, bytes);
}

static bool take_ages(const struct words *words, size_t *end, uint64_t gen, struct census_row *row) {
    const char *age_word = words_at(words, *end - 2);
    uint64_t gens = 0;
    enum quality gens_are = QUALITY_EXACT;
    double age = 0;
    row->age_is = strcmp(age_word, "-") == 0 ? QUALITY_UNKNOWN : mark_of(age_word);
    bool ok = row->age_is == QUALITY_UNKNOWN || (take_count(words, &(size_t){*end}, &gens, &gens_are) &&
                                                 parse_decimal(age_word + (row->age_is != QUALITY_EXACT), &age));
    row->birth = (double)gen - age;
    row->gens = (uint32_t)gens;
    *end -= 2;
    return ok;
}

/* The index of the word that holds the row's Gen, which stands before the name. */
static bool find_gen(const struct scan *scan, const struct words *words, size_t end, size_t *at) {
    for (size_t name_words = 1; name_words <= MAX_NAME_WORDS && name_words < end; name_words++) {
        const char *word = words->items[end - name_words - 1], *digits = word + strlen(word);
        while (digits > word && digits[-1] >= '0' && digits[-1] <= '9') {
            digits--;
        }
        uint64_t gen = 0;
        if (parse_count(digits, &gen) && gen == scan->table.event.gen) {
            *at = end - name_words - 1;
            return true;
        }
    }
    return false;
}

static void read_row(struct scan *scan, const struct words *words) {
    struct census_row row = {.loader = ""};
    size_t end = words->count, gen_at = 0;
    if (!take_ages(words, &end, scan->table.event.gen, &row) || !take_size(words, &end, &row.bytes) ||
        !take_count(words, &end, &row.live, &row.live_is) || !take_count(words, &end, &row.new_count, &row.new_is) ||
        !take_count(words, &end, &row.total, &row.total_is) || !find_gen(scan, words, end, &gen_at)) {
        return;
    }
    if (end - gen_at > 2 && *words->items[end - 1] == '@') {
        row.loader = words->items[--end] + 1;
    }
    words_join(words, gen_at + 1, end);
    row.name = words->items[gen_at + 1];
    scan->seen_live += row.live;
    scan->seen_bytes += row.bytes;
    scan_add_row(scan, row);
}

static bool read_rest(struct scan *scan, const struct words *words) {
    size_t at = words_find_pair(words, "more", "type"), end = words->count;
    const char *opening = strrchr(words_at(words, at - 1), '(');
    uint64_t types = 0, live = 0, bytes = 0;
    enum quality is = QUALITY_EXACT;
    if (at == words->count || !opening || !parse_grouped(opening + 1, &types) || !take_size(words, &end, &bytes) ||
        !take_count(words, &end, &live, &is)) {
        return false;
    }
    scan->census.unlisted_rows = types;
    scan->table.partial = true;
    scan->seen_live += live;
    scan->seen_bytes += bytes;
    return true;
}

/* "Orphaned objects: 402,118 (12.1 MB) at GC 38" */
static void read_orphans(struct scan *scan, const struct words *words) {
    size_t at = words_find(words, 0, "Orphaned") + 2;
    struct census_orphans orphans = {0};
    if (take_count(words, &(size_t){at + 1}, &orphans.objects, &orphans.is) && *words_at(words, at + 1) == '(' &&
        (orphans.is == QUALITY_EXACT || words->items[at + 1][1]) &&
        parse_size(join(words, at + 1, 1 + (orphans.is != QUALITY_EXACT)).text, &orphans.bytes) &&
        parse_grouped(words_at(words, at + 5), &orphans.gen)) {
        scan->census.orphans = orphans;
    }
}

static bool read_totals(struct scan *scan, const struct words *words) {
    struct series_table *table = &scan->table;
    size_t at = words_find_pair(words, "Total", "objects:") + 2;
    /* Without what follows, the number or its "kept" may have been cut off. */
    if (words_find(words, 0, "Orphaned") == words->count ||
        !take_count(words, &(size_t){at + 1}, &table->live, &table->live_is)) {
        return false;
    }
    if (strcmp(words_at(words, at + 1), "kept") == 0) {
        table->live_is = QUALITY_KEPT;
    }
    VEC_EACH (row, &scan->rows) {
        row->live_is = row->live_is == QUALITY_EXACT && table->live_is == QUALITY_KEPT ? QUALITY_KEPT : row->live_is;
        row->age_is = row->age_is == QUALITY_EXACT && row->live_is == QUALITY_KEPT ? QUALITY_KEPT : row->age_is;
    }
    read_orphans(scan, words);
    table->bytes = scan->seen_bytes & INT64_MAX;
    /* A log may have dropped lines. */
    table->partial |= table->live_is <= QUALITY_KEPT && scan->seen_live != table->live;
    scan_include(scan, words);
    scan_end(scan);
    return true;
}

static void read_line(struct scan *scan, const struct words *words) {
    if (read_heading(scan, words) || scan->state == SCAN_OUTSIDE) {
        return;
    }
    if (scan->state == SCAN_TITLED) {
        scan->state = words_find_pair(words, "Avg.age", "Gens") < words->count ? SCAN_INSIDE : SCAN_TITLED;
    } else if (!read_totals(scan, words) && !read_rest(scan, words)) {
        read_row(scan, words);
    }
}

static void cut_short(struct scan *scan) {
    scan->dropped++;
}

static bool recognises(const struct input *input) {
    return scan_finds(input, "Avg.age");
}

static bool open_tables(struct series *series, struct error *err) {
    static const struct text_format format = {SOURCE_TEXT, read_line, cut_short};
    return scan_open(series, &format, err);
}

const struct series_reader text_reader = {
    .recognises = recognises,
    .open = open_tables,
    .read = scan_read,
    .close = scan_close,
};
