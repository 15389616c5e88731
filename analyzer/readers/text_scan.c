#include "analyzer/readers/text_scan.h"

#include "analyzer/readers/lines.h"
#include "common/format.h"
#include "common/text.h"

#include <jansson.h>
#include <string.h>

/* No table has a longer line: a class's name is at most 65,535 bytes. */
#define MAX_LINE_LENGTH (1u << 17)
#define SEARCH_STEP (8u << 20)

size_t words_find(const struct words *words, size_t start, const char *word) {
    while (start < words->count && strcmp(words->items[start], word) != 0) {
        start++;
    }
    return start < words->count ? start : words->count;
}

size_t words_find_pair(const struct words *words, const char *ending, const char *next) {
    size_t at = 0;
    while (at < words->count &&
           !(text_ends_with(words->items[at], ending) && text_starts_with(words_at(words, at + 1), next))) {
        at++;
    }
    return at;
}

const char *words_at(const struct words *words, size_t index) {
    return index < words->count ? words->items[index] : "";
}

void words_join(const struct words *words, size_t start, size_t end) {
    for (size_t i = start + 1; i < end; i++) {
        words->items[i - 1][strlen(words->items[i - 1])] = ' ';
    }
}

bool parse_grouped(const char *word, uint64_t *count) {
    char digits[32];
    size_t length = 0;
    for (; *word && length + 1 < sizeof digits; word++) {
        if (*word != ',' || length == 0) {
            digits[length++] = *word;
        }
    }
    digits[length] = '\0';
    return !*word && parse_count(digits, count) && *count <= INT64_MAX;
}

bool scan_finds(const struct input *input, const char *marker) {
    bool found = false;
    for (size_t start = 0; !found && start < input->size; start += SEARCH_STEP) {
        size_t size = input->size - start, limit = SEARCH_STEP + strlen(marker);
        found = memmem(input->data + start, size < limit ? size : limit, marker, strlen(marker)) != NULL;
        input_release(input, start, SEARCH_STEP);
    }
    return found;
}

void scan_begin(struct scan *scan, const struct words *words) {
    scan->state = SCAN_TITLED;
    scan->table = (struct series_table){
        .event = {.time_s = -1, .pause_ms = -1, .gcprof_ms = -1, .heap_before = -1, .heap_after = -1},
        .keyframe = true,
        .offset = words->offset,
    };
    scan->census = (struct census){.orphans.is = QUALITY_UNKNOWN};
    scan->rows.count = 0;
    scan->seen_live = scan->seen_bytes = scan->rank = 0;
}

/* Text has no ids. Rows of one name and loader are told apart by their order in the table. */
static bool identify(struct scan *scan, struct census_row *row) {
    char *key = NULL;
    if (asprintf(&key, "%s %s", row->loader, row->name) < 0) {
        return false;
    }
    size_t number = 0;
    bool ok = names_add(&scan->identities, key, &number) && vec_extend(&scan->uses, number + 1);
    free(key);
    if (ok) {
        struct identity_use *use = &scan->uses.items[number];
        *use = (struct identity_use){scan->reads, use->read == scan->reads ? use->count + 1 : 0};
        row->id = (use->count << 32) + number + 1;
    }
    return ok;
}

static const char *keep_valid(struct scan *scan, const char *text) {
    char *valid = text_create_utf8(text, strlen(text));
    const char *kept = valid ? names_keep(&scan->texts, valid) : NULL;
    free(valid);
    return kept;
}

void scan_add_row(struct scan *scan, struct census_row row) {
    if (!scan->listing) {
        row.name = keep_valid(scan, row.name);
        row.loader = keep_valid(scan, row.loader);
        scan->failed |= !(row.name && row.loader && identify(scan, &row) && vec_push(&scan->rows, row));
    }
}

void scan_include(struct scan *scan, const struct words *words) {
    scan->table.size = words->end - scan->table.offset;
}

/* A log outlives its JVMs. Where Gen or the time falls back, another one has started. */
static bool assign_run(struct scan *scan) {
    size_t count = scan->series->tables.count;
    const struct census_event *event = &scan->table.event,
                              *last = count ? &scan->series->tables.items[count - 1].event : NULL;
    if (!last || event->gen < last->gen || (event->time_s >= 0 && event->time_s < last->time_s)) {
        struct census_run *run = malloc(sizeof *run);
        if (!run || !vec_push(&scan->runs, run)) {
            free(run);
            return false;
        }
        *run = unknown_run;
    }
    scan->table.run = scan->runs.items[scan->runs.count - 1];
    return true;
}

void scan_end(struct scan *scan) {
    scan->state = SCAN_OUTSIDE;
    if (scan->listing) {
        scan->failed |= !assign_run(scan) || !vec_push(&scan->series->tables, scan->table);
    }
}

/* Docker and journald keep each line as a string in a JSON object. */
static bool unwrap(char *line) {
    static const char *const keys[] = {"log", "message", "MESSAGE", "msg"};
    json_t *object = *line == '{' ? json_loads(line, 0, NULL) : NULL;
    const char *text = NULL;
    for (size_t i = 0; !text && i < COUNT_OF(keys); i++) {
        text = json_string_value(json_object_get(object, keys[i]));
    }
    bool found = text != NULL;
    if (found) {
        memcpy(line, text, strlen(text) + 1);
    }
    json_decref(object);
    return found;
}

/* Blanks out colour codes and no-break spaces, which terminals and web pages leave in pasted text. */
static void blank_decoration(char *line) {
    for (char *at = line; (at = strpbrk(at, "\033\xC2")); at++) {
        if (at[0] == '\033' && at[1] == '[') {
            size_t length = 2 + strspn(at + 2, "0123456789;");
            memset(at, ' ', length + (at[length] != '\0'));
        } else if (text_starts_with(at, "\xC2\xA0")) {
            memset(at, ' ', 2);
        }
    }
}

static void split(char *line, struct words *words) {
    char *rest = NULL;
    for (char *word = strtok_r(line, " \t\r\n", &rest); word; word = strtok_r(NULL, " \t\r\n", &rest)) {
        if (words->count == SCAN_MAX_WORDS) {
            words->count /= 2;
            memcpy(words->items, words->items + words->count, words->count * sizeof *words->items);
        }
        words->items[words->count++] = word;
    }
}

static bool scan_range(struct scan *scan, size_t start, size_t end, struct error *err) {
    static char line[MAX_LINE_LENGTH + 1];
    struct lines lines = {.input = &scan->series->input, .next = start, .released = start};
    scan->state = SCAN_OUTSIDE;
    while (!scan->failed && lines.next < end && lines_next(&lines)) {
        if (lines.length <= MAX_LINE_LENGTH) {
            memcpy(line, lines.text, lines.length);
            line[lines.length] = '\0';
            struct words words = {.offset = lines.offset, .end = lines.next, .ended = unwrap(line) || lines.ended};
            blank_decoration(line);
            split(line, &words);
            scan->format->read_line(scan, &words);
        }
    }
    if (scan->state == SCAN_INSIDE) {
        scan->format->cut_short(scan);
    }
    return !scan->failed || error_no_memory(err);
}

bool scan_open(struct series *series, const struct text_format *format, struct error *err) {
    struct scan *scan = series->state = calloc(1, sizeof *scan);
    if (!scan) {
        return error_no_memory(err);
    }
    *scan = (struct scan){.series = series, .format = format, .listing = true};
    series->source = format->source;
    bool ok = scan_range(scan, 0, series->input.size, err);
    scan->listing = false;
    if (scan->dropped) {
        snprintf(series->remark, sizeof series->remark, "%zu table%s cut off, and left out", scan->dropped,
                 scan->dropped == 1 ? " is" : "s are");
    } else if (!series->tables.count) {
        snprintf(series->remark, sizeof series->remark, "no line has the form of a table's row");
    }
    return ok;
}

const struct census *scan_read(struct series *series, size_t index, struct error *err) {
    struct scan *scan = series->state;
    const struct series_table *table = &series->tables.items[index];
    scan->reads++;
    if (!scan_range(scan, table->offset, table->offset + table->size, err)) {
        return NULL;
    }
    input_release(&series->input, 0, series->input.size);
    series_table_describe(table, &scan->census);
    scan->census.rows = scan->rows.items;
    scan->census.row_count = scan->rows.count;
    return &scan->census;
}

void scan_close(void *state) {
    struct scan *scan = state;
    VEC_EACH (run, &scan->runs) {
        free(*run);
    }
    vec_finish(&scan->runs);
    vec_finish(&scan->rows);
    vec_finish(&scan->uses);
    names_finish(&scan->texts);
    names_finish(&scan->identities);
    free(scan);
}
