#include "common/json_line.h"

#include "common/text.h"

#include <stdlib.h>
#include <string.h>

static int put_bytes(const char *bytes, size_t size, void *context) {
    struct json_line *line = context;
    line->size += size;
    line->failed |= fwrite_unlocked(bytes, 1, size, line->out) != size;
    return 0;
}

static void put(struct json_line *line, const char *text) {
    put_bytes(text, strlen(text), line);
}

static void put_key(struct json_line *line, const char *key) {
    put(line, line->list ? "],\"" : line->size ? ",\"" : "{\"");
    put(line, key);
    put(line, "\":");
    line->list = NULL;
}

static void put_value(struct json_line *line, json_t *value) {
    if (!value || json_dump_callback(value, put_bytes, line, JSON_COMPACT | JSON_ENCODE_ANY) != 0) {
        line->failed = true;
    }
    json_decref(value);
}

void json_line_member(struct json_line *line, const char *key, json_t *value) {
    put_key(line, key);
    put_value(line, value);
}

void json_line_item(struct json_line *line, const char *key, json_t *item) {
    if (line->list && strcmp(line->list, key) == 0) {
        put(line, ",");
    } else {
        put_key(line, key);
        put(line, "[");
        line->list = key;
    }
    put_value(line, item);
}

bool json_line_end(struct json_line *line) {
    put(line, line->list ? "]}\n" : "}\n");
    return !line->failed;
}

json_t *json_text(const char *text) {
    json_t *string = json_string(text);
    if (!string) {
        char *valid = text_create_utf8(text, strlen(text));
        string = json_string(valid);
        free(valid);
    }
    return string;
}

json_t *json_appended(json_t *array, json_t *item) {
    if (json_array_append_new(array, item) != 0) {
        json_decref(array);
        return NULL;
    }
    return array;
}
