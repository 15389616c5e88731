#include "analyzer/readers/lines.h"

#include "analyzer/terminal.h"

#include <string.h>

#define RELEASE_STEP (8u << 20)
#define SEARCH_WINDOW 4096
#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

/* A crash can leave NULs at the end of a file, and DOS tools a Ctrl-Z. */
static bool is_space(char c) {
    return c == ' ' || (c >= '\t' && c <= '\r') || c == '\0' || c == '\x1a';
}

/* A lone carriage return ends a line too. The window keeps the search linear where there is only one kind. */
static const char *find_break(const char *at, const char *end) {
    for (; at < end; at += SEARCH_WINDOW) {
        size_t size = end - at < SEARCH_WINDOW ? (size_t)(end - at) : SEARCH_WINDOW;
        const char *feed = memchr(at, '\n', size), *back = memchr(at, '\r', feed ? (size_t)(feed - at) : size);
        if (feed || back || size < SEARCH_WINDOW) {
            return back ? back : feed;
        }
    }
    return NULL;
}

bool lines_next(struct lines *lines) {
    const struct input *input = lines->input;
    const char *data = (const char *)input->data;
    while (lines->next < input->size) {
        if (lines->next - lines->released >= RELEASE_STEP) {
            input_release(input, lines->released, lines->next - lines->released);
            lines->released = lines->next;
            progress_show("Scanning", lines->next, input->size);
        }
        const char *start = data + lines->next, *end = find_break(start, data + input->size);
        lines->ended = end != NULL;
        end = end ? end : data + input->size;
        lines->next = (size_t)(end - data) + lines->ended;
        if (end - start >= 3 && memcmp(start, BYTE_ORDER_MARK, 3) == 0) {
            start += 3;
        }
        while (start < end && is_space(*start)) {
            start++;
        }
        while (start < end && is_space(end[-1])) {
            end--;
        }
        if (start < end) {
            lines->text = start;
            lines->offset = (size_t)(start - data);
            lines->length = (size_t)(end - start);
            return true;
        }
    }
    return false;
}

bool lines_at_end(const struct lines *lines) {
    size_t at = lines->next;
    while (at < lines->input->size && is_space((char)lines->input->data[at])) {
        at++;
    }
    return at == lines->input->size;
}

bool error_at_line(struct error *err, const struct input *input, size_t offset) {
    size_t number = 1;
    for (size_t start = 0; start < offset; start += RELEASE_STEP) {
        const uint8_t *at = input->data + start,
                      *end = offset - start > RELEASE_STEP ? at + RELEASE_STEP : input->data + offset;
        for (; (at = memchr(at, '\n', (size_t)(end - at))); at++) {
            number++;
        }
        input_release(input, start, RELEASE_STEP);
    }
    return error_prefix(err, "line %zu", number);
}
