/* How the text dump spells ids, numbers and the application's values. */
#pragma once

#include "common/graph.h"
#include "common/outlet.h"

/* The room that `text_store_id` and `text_store_number` need. */
#define TEXT_NUMBER_MAX 24

/* Eight hexadecimal digits at once: the nibbles are spread over the bytes of a word, and turned into characters. */
static inline uint64_t text_hex_digits(uint32_t value) {
    uint64_t nibbles = value;
    nibbles = (nibbles | nibbles << 16) & 0x0000FFFF0000FFFFu;
    nibbles = (nibbles | nibbles << 8) & 0x00FF00FF00FF00FFu;
    nibbles = (nibbles | nibbles << 4) & 0x0F0F0F0F0F0F0F0Fu;
    uint64_t letters = (nibbles + 0x0606060606060606u) >> 4 & 0x0101010101010101u;
    return __builtin_bswap64(nibbles + 0x3030303030303030u + letters * ('a' - '0' - 10));
}

static inline char *text_store_id(char *at, uint64_t id) {
    unsigned zeros = (unsigned)__builtin_clzll(id | 1) / 4;
    id <<= 4 * zeros;
    const uint64_t digits[] = {text_hex_digits((uint32_t)(id >> 32)), text_hex_digits((uint32_t)id)};
    at[0] = '0';
    at[1] = 'x';
    memcpy(at + 2, digits, sizeof digits);
    return at + 2 + sizeof digits - zeros;
}

static inline char *text_store_number(char *at, uint64_t number) {
    char *end = at + 1;
    for (uint64_t rest = number; rest >= 10; rest /= 10) {
        end++;
    }
    for (char *digit = end; digit > at; number /= 10) {
        *--digit = (char)('0' + number % 10);
    }
    return end;
}

static inline void text_put_id(struct outlet_buffer *buffer, uint64_t id) {
    buffer->at = text_store_id(outlet_room(buffer, TEXT_NUMBER_MAX), id);
}

static inline void text_put_number(struct outlet_buffer *buffer, uint64_t number) {
    buffer->at = text_store_number(outlet_room(buffer, TEXT_NUMBER_MAX), number);
}

void text_put_value(struct outlet_buffer *buffer, enum graph_type type, uint64_t bits);
/* In quotes, on one line, and with Java's escapes. */
void text_put_string(struct outlet_buffer *buffer, const struct graph_text *text);
/* Bytes and characters are shown as a string, and other elements as a list. */
void text_put_elements(struct outlet_buffer *buffer, const struct graph_encoding *encoding,
                       const struct graph_object *array);
