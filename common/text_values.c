#include "common/text_values.h"

#include "common/text.h"

#include <stdlib.h>

/* How many characters outside ASCII are made printable at a time. */
#define RUN_MAX 256

static void put_signed(struct outlet_buffer *buffer, int64_t value) {
    if (value < 0) {
        outlet_put_text(buffer, "-");
    }
    text_put_number(buffer, value < 0 ? -(uint64_t)value : (uint64_t)value);
}

/* The JVM sets the locale, and with it the decimal mark. */
static void put_real(struct outlet_buffer *buffer, double value, int digits) {
    char text[40];
    snprintf(text, sizeof text, "%.*g", digits, value);
    char *comma = strchr(text, ',');
    if (comma) {
        *comma = '.';
    }
    outlet_put_text(buffer, text);
}

void text_put_value(struct outlet_buffer *buffer, enum graph_type type, uint64_t bits) {
    union {
        uint64_t bits;
        double as_double;
        float as_float;
        uint16_t as_char;
    } value = {bits};
    unsigned spare_bits = 64 - 8 * graph_primitive_size(type);
    if (type == GRAPH_BOOLEAN) {
        outlet_put_text(buffer, bits ? "true" : "false");
    } else if (type == GRAPH_CHAR) {
        text_put_string(buffer, &(struct graph_text){&value.as_char, 1, GRAPH_UTF16});
    } else if (type == GRAPH_FLOAT) {
        put_real(buffer, value.as_float, 9);
    } else if (type == GRAPH_DOUBLE) {
        put_real(buffer, value.as_double, 17);
    } else {
        put_signed(buffer, (int64_t)(bits << spare_bits) >> spare_bits);
    }
}

/* Any other character than printable ASCII becomes `escape` and `digits` hexadecimal digits. */
static inline void put_ascii(struct outlet_buffer *buffer, unsigned code, char escape, unsigned digits) {
    char *at = outlet_room(buffer, 6);
    int named = code == '"' || code == '\\' ? (int)code : code == '\n' ? 'n' : code == '\t' ? 't' : 0;
    if (named) {
        *at++ = '\\';
        *at++ = (char)named;
    } else if (code >= ' ' && code <= '~') {
        *at++ = (char)code;
    } else {
        *at++ = '\\';
        *at++ = escape;
        while (digits--) {
            *at++ = "0123456789abcdef"[code >> 4 * digits & 0xF];
        }
    }
    buffer->at = at;
}

/* Writes characters outside ASCII from `first` on, and returns where it stopped. */
static size_t put_run(struct outlet_buffer *buffer, const struct graph_text *text, size_t first) {
    size_t index = first;
    for (unsigned code; index < text->length && (code = graph_character(text, index)) >= 0x80; index++) {
        bool ends_pair = code >> 10 == 0x37;
        if (index - first >= RUN_MAX + (size_t)ends_pair) {
            break;
        }
    }
    const char *start = (const char *)text->data + (text->coding == GRAPH_LATIN1 ? first : 2 * first);
    char *utf8 = graph_text_create_utf8(&(struct graph_text){start, index - first, text->coding});
    char *printable = utf8 ? text_create_printable(utf8) : NULL;
    if (printable) {
        outlet_put_text(buffer, printable);
    }
    for (size_t i = first; !printable && i < index; i++) {
        put_ascii(buffer, graph_character(text, i), 'u', 4);
    }
    free(utf8);
    free(printable);
    return index;
}

void text_put_string(struct outlet_buffer *buffer, const struct graph_text *text) {
    outlet_put_text(buffer, "\"");
    for (size_t i = 0; i < text->length;) {
        unsigned code = graph_character(text, i);
        if (code < 0x80) {
            put_ascii(buffer, code, 'u', 4);
            i++;
        } else {
            i = put_run(buffer, text, i);
        }
    }
    outlet_put_text(buffer, "\"");
}

void text_put_elements(struct outlet_buffer *buffer, const struct graph_encoding *encoding,
                       const struct graph_object *array) {
    enum graph_type type = array->type->element_type;
    const uint8_t *data = array->data;
    if (type == GRAPH_CHAR) {
        struct graph_text text = {data, array->length, encoding->big_endian ? GRAPH_UTF16_BIG_ENDIAN : GRAPH_UTF16};
        text_put_string(buffer, &text);
        return;
    }
    unsigned size = graph_primitive_size(type);
    outlet_put_text(buffer, type == GRAPH_BYTE ? "\"" : "{");
    for (size_t i = 0; i < array->length; i++) {
        if (type == GRAPH_BYTE) {
            put_ascii(buffer, data[i], 'x', 2);
        } else {
            outlet_put(buffer, ", ", i ? 2 : 0);
            text_put_value(buffer, type, graph_load(encoding, data + i * size, size));
        }
    }
    outlet_put_text(buffer, type == GRAPH_BYTE ? "\"" : "}");
}
