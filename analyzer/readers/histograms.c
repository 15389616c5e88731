/* Reads the class histograms of jcmd, jmap and -Xlog:classhisto, from JDK 8 on:
 *
 *      num     #instances         #bytes  class name (module)
 *        1:         14755        1153024  [B (java.base@21.0.2)
 *     Total         78115        3880528
 *
 * People often keep only the top, or only some rows. Such a table is partial. */
#include "analyzer/readers/readers.h"
#include "analyzer/readers/text_scan.h"
#include "common/class_name.h"
#include "common/format.h"

#include <string.h>

#define FIRST_LINES_SIZE 4096

/* The uptime that a log puts first: "[12.345s]", or on JDK 8 "12.345:". */
static double uptime_of(const struct words *words) {
    for (size_t i = 0; i < words->count; i++) {
        for (const char *at = words->items[i]; at; at = strchr(at + 1, '[')) {
            char number[32];
            const char *start = at + (*at == '[');
            size_t length = strspn(start, "0123456789.,");
            snprintf(number, sizeof number, "%.*s", (int)length, start);
            char *mark = strpbrk(number, ".,");
            double seconds = 0;
            if (mark && (text_starts_with(start + length, "s]") || strcmp(start + length, ":") == 0)) {
                *mark = '.';
                if (parse_decimal(number, &seconds)) {
                    return seconds;
                }
            }
        }
    }
    return -1;
}

/* Without its last line, the totals are those of the rows at hand. */
static void cut_short(struct scan *scan) {
    scan->table.live_is = scan->table.live_is == QUALITY_KEPT ? QUALITY_KEPT : QUALITY_AT_LEAST;
    scan->table.partial = true;
    scan_end(scan);
}

static void begin(struct scan *scan, const struct words *words) {
    if (scan->state == SCAN_INSIDE) {
        cut_short(scan);
    }
    scan_begin(scan, words);
    scan->table.event.gen = scan->series->tables.count + 1;
    scan->table.event.kind = KIND_REQUEST;
    scan->table.event.time_s = uptime_of(words);
}

/* "Class Histogram (before full gc)". That line comes again, with its duration, after the table. */
static bool read_title(struct scan *scan, const struct words *words) {
    size_t at = words_find(words, 0, "Histogram");
    bool before = strcmp(words_at(words, at + 1), "(before") == 0;
    if (!before && strcmp(words_at(words, at + 1), "(after") != 0) {
        return false;
    }
    if (!text_ends_with(words->items[words->count - 1], "ms")) {
        begin(scan, words);
        scan->table.event.kind = before ? KIND_REQUEST : KIND_FULL;
        scan->table.live_is = before ? QUALITY_KEPT : QUALITY_EXACT;
    }
    return true;
}

static bool read_rank(const char *word, uint64_t *rank) {
    size_t length = strlen(word), start = length - 1;
    if (length < 2 || word[length - 1] != ':') {
        return false;
    }
    while (start > 0 && word[start - 1] >= '0' && word[start - 1] <= '9') {
        start--;
    }
    char digits[16];
    snprintf(digits, sizeof digits, "%.*s", (int)(length - 1 - start), word + start);
    return parse_count(digits, rank);
}

/* What the collector fills gaps with is no type, and no part of the totals. */
static void add_class(struct scan *scan, const char *jvm_name, const char *module, uint64_t live, uint64_t bytes) {
    scan->seen_live += live;
    scan->seen_bytes += bytes;
    if (strstr(jvm_name, "jdk.internal.vm.Filler")) {
        return;
    }
    scan->table.live = (scan->table.live + live) & INT64_MAX;
    scan->table.bytes = (scan->table.bytes + bytes) & INT64_MAX;
    char *name = scan->listing ? NULL : class_name_create(jvm_name);
    scan->failed |= !scan->listing && !name;
    if (name) {
        scan_add_row(scan, (struct census_row){
                               .name = name,
                               .loader = text_starts_with(module, "(java.base") ? "boot" : "",
                               .live = live,
                               .bytes = bytes,
                               .live_is = scan->table.live_is,
                               .total_is = QUALITY_UNKNOWN,
                               .new_is = QUALITY_UNKNOWN,
                               .age_is = QUALITY_UNKNOWN,
                           });
    }
    free(name);
}

static bool read_row(struct scan *scan, const struct words *words) {
    uint64_t rank = 0, live = 0, bytes = 0;
    size_t at = 0;
    while (at + 3 < words->count &&
           !(read_rank(words->items[at], &rank) && parse_grouped(words->items[at + 1], &live) &&
             parse_grouped(words->items[at + 2], &bytes))) {
        at++;
    }
    if (at + 3 >= words->count || bytes < live || (!words->ended && at + 4 == words->count)) {
        return false;
    }
    if (scan->state == SCAN_OUTSIDE || rank <= scan->rank) {
        /* Without a header, a line of some other log could pass for a row, but hardly as the first or on its own. */
        if (rank != 1 && at != 0) {
            return false;
        }
        begin(scan, words);
    }
    scan->state = SCAN_INSIDE;
    scan->rank = rank;
    words_join(words, at + 3, words->count - (words->count > at + 4 && *words->items[words->count - 1] == '('));
    add_class(scan, words->items[at + 3], words->items[words->count - 1], live, bytes);
    scan_include(scan, words);
    return true;
}

/* "Total 78115 3880528", with a colon between them from JDK 8's jmap -F. */
static void read_total(struct scan *scan, const struct words *words) {
    size_t at = words_find_pair(words, "Total", "") + 1;
    at += strcmp(words_at(words, at), ":") == 0;
    uint64_t live = 0, bytes = 0;
    if (at + 2 != words->count || !parse_grouped(words->items[at], &live) ||
        !parse_grouped(words->items[at + 1], &bytes)) {
        return;
    }
    scan->table.partial = live != scan->seen_live;
    if (live > scan->seen_live && bytes > scan->seen_bytes) {
        scan->table.live += live - scan->seen_live;
        scan->table.bytes += bytes - scan->seen_bytes;
    }
    scan_include(scan, words);
    scan_end(scan);
}

static void read_line(struct scan *scan, const struct words *words) {
    if (read_row(scan, words) || read_title(scan, words)) {
        return;
    }
    if (words_find(words, 0, "#instances") < words->count) {
        if (scan->state != SCAN_TITLED) {
            begin(scan, words);
        }
    } else if (scan->state == SCAN_INSIDE) {
        read_total(scan, words);
    }
}

/* By its header, or else by a row that starts one of the first lines. */
static bool recognises(const struct input *input) {
    char start[FIRST_LINES_SIZE] = {0}, *rest = NULL;
    memcpy(start, input->data, input->size < sizeof start ? input->size : sizeof start - 1);
    for (const char *line = strtok_r(start, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
        char name[2];
        if (sscanf(line, " %*[0-9]: %*[0-9] %*[0-9] %1s", name) == 1) {
            return true;
        }
    }
    return scan_finds(input, "#instances");
}

static bool open_histograms(struct series *series, struct error *err) {
    static const struct text_format format = {SOURCE_HISTOGRAM, read_line, cut_short};
    if (!scan_open(series, &format, err)) {
        return false;
    }
    size_t partial = 0;
    VEC_EACH (table, &series->tables) {
        partial += table->partial;
    }
    if (partial) {
        snprintf(series->remark, sizeof series->remark,
                 "%zu histogram%s cut off or filtered; the classes that are missing count as unknown", partial,
                 partial == 1 ? " is" : "s are");
    }
    return true;
}

const struct series_reader histogram_reader = {
    .recognises = recognises,
    .open = open_histograms,
    .read = scan_read,
    .close = scan_close,
};
