/* Writes one JSON object on one line, a value at a time, so that a long list never exists as a tree in memory.
 * Each function takes its value over. A NULL value, which is how jansson reports a failed allocation, fails the line.
 */
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <stdio.h>

/* Set `out` and zero the rest. */
struct json_line {
    FILE *out;
    size_t size;      /* Bytes written so far. */
    const char *list; /* The member that is open for more items. */
    bool failed;
};

/* `key` must need no escaping. */
void json_line_member(struct json_line *line, const char *key, json_t *value);
/* Appends to the list that `key` names, which the first item opens. All its items must follow one another. */
void json_line_item(struct json_line *line, const char *key, json_t *item);
/* Returns false if anything failed. */
bool json_line_end(struct json_line *line);

/* A JSON string of any bytes. */
json_t *json_text(const char *text);
/* Returns the array, or releases both and returns NULL. */
json_t *json_appended(json_t *array, json_t *item);
