#include "common/text.h"

#include "common/vec.h"

#include <stdint.h>
#include <string.h>

#define REPLACEMENT 0xFFFDu
#define ESCAPE_LENGTH 6 /* \uXXXX */

struct code_range {
    uint32_t first, last;
};

static const struct code_range unprintable[] = {
    {0, 0x1F}, {0x7F, 0x9F}, {0x61C, 0x61C}, {0x200E, 0x200F}, {0x2028, 0x202E}, {0x2066, 0x2069},
};
/* wcwidth would need a UTF-8 locale, and the locale is the application's. These are the large blocks. */
static const struct code_range combining[] = {{0x300, 0x36F}, {0x200B, 0x200D}, {0xFE00, 0xFE0F}};
static const struct code_range wide[] = {
    {0x1100, 0x115F}, {0x2E80, 0xA4CF},   {0xAC00, 0xD7A3},   {0xF900, 0xFAFF},
    {0xFF00, 0xFF60}, {0x1F300, 0x1FAFF}, {0x20000, 0x3FFFD},
};

static bool is_in(uint32_t code, const struct code_range *ranges, size_t count) {
    for (size_t i = 0; i < count && code >= ranges[i].first; i++) {
        if (code <= ranges[i].last) {
            return true;
        }
    }
    return false;
}

/* One sequence, which may be half of a surrogate pair. */
static uint32_t decode_sequence(const char **at, const char *end) {
    static const uint32_t smallest[] = {0, 0x80, 0x800, 0x10000};
    uint8_t lead = (uint8_t) * (*at)++;
    if (lead < 0x80) {
        return lead;
    }
    int following = lead >= 0xF0 ? 3 : lead >= 0xE0 ? 2 : 1;
    if (lead < 0xC0 || lead > 0xF4) {
        return REPLACEMENT;
    }
    uint32_t code = lead & (0x3Fu >> following);
    for (int i = 0; i < following; i++) {
        if (*at == end || (**at & 0xC0) != 0x80) {
            return REPLACEMENT;
        }
        code = code << 6 | (*(*at)++ & 0x3F);
    }
    return code < smallest[following] || code > 0x10FFFF ? REPLACEMENT : code;
}

static uint32_t decode(const char **at, const char *end) {
    uint32_t code = decode_sequence(at, end);
    if (code >= 0xD800 && code < 0xDC00 && *at < end) {
        const char *next = *at;
        uint32_t low = decode_sequence(&next, end);
        if (low >= 0xDC00 && low < 0xE000) {
            *at = next;
            return 0x10000 + ((code - 0xD800) << 10) + (low - 0xDC00);
        }
    }
    return code == 0 || (code >= 0xD800 && code < 0xE000) ? REPLACEMENT : code;
}

static size_t encode(uint32_t code, char *out) {
    static const uint8_t leads[] = {0, 0xC0, 0xE0, 0xF0};
    size_t following = (size_t)(code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    for (size_t i = following; i > 0; i--, code >>= 6) {
        out[i] = (char)(0x80 | (code & 0x3F));
    }
    out[0] = (char)(leads[following] | code);
    return following + 1;
}

/* `out` needs room for an escape and a NUL. */
static size_t encode_printable(uint32_t code, char *out) {
    if (is_in(code, unprintable, COUNT_OF(unprintable))) {
        return (size_t)snprintf(out, ESCAPE_LENGTH + 1, "\\u%04x", code & 0xFFFF);
    }
    return encode(code, out);
}

static size_t plain_length(const char *text, size_t length) {
    size_t plain = 0;
    while (plain < length && (uint8_t)text[plain] >= ' ' && (uint8_t)text[plain] < 0x7F) {
        plain++;
    }
    return plain;
}

static char *recode(const char *bytes, size_t length, size_t (*put)(uint32_t, char *)) {
    size_t size = plain_length(bytes, length);
    char *text = malloc(size + (length - size) * ESCAPE_LENGTH + 1);
    if (!text) {
        return NULL;
    }
    memcpy(text, bytes, size);
    for (const char *at = bytes + size, *end = bytes + length; at < end;) {
        size += put(decode(&at, end), text + size);
    }
    text[size] = '\0';
    return text;
}

char *text_create_utf8(const char *bytes, size_t length) {
    return recode(bytes, length, encode);
}

char *text_create_printable(const char *text) {
    return recode(text, strlen(text), encode_printable);
}

void text_print(FILE *out, const char *text) {
    for (const char *end = text + strlen(text); text < end;) {
        size_t plain = plain_length(text, (size_t)(end - text));
        fwrite(text, 1, plain, out);
        text += plain;
        if (text < end) {
            char bytes[ESCAPE_LENGTH + 1];
            fwrite(bytes, 1, encode_printable(decode(&text, end), bytes), out);
        }
    }
}

char *text_close_stream(FILE *out, char **text, bool ok) {
    if (!out || fclose(out) != 0 || !ok) {
        free(*text);
        *text = NULL;
    }
    return *text;
}

size_t text_width(const char *text) {
    const char *end = text + strlen(text);
    size_t width = plain_length(text, (size_t)(end - text));
    for (text += width; text < end;) {
        uint32_t code = decode(&text, end);
        if (is_in(code, unprintable, COUNT_OF(unprintable))) {
            width += ESCAPE_LENGTH;
        } else if (!is_in(code, combining, COUNT_OF(combining))) {
            width += is_in(code, wide, COUNT_OF(wide)) ? 2 : 1;
        }
    }
    return width;
}

const char *text_next_character(const char *text) {
    do {
        text++;
    } while ((*text & 0xC0) == 0x80);
    return text;
}

bool text_starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool text_ends_with(const char *text, const char *suffix) {
    size_t length = strlen(text), suffix_length = strlen(suffix);
    return length >= suffix_length && strcmp(text + length - suffix_length, suffix) == 0;
}
