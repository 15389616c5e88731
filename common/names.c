#include "common/names.h"

#include <string.h>

static uint64_t hash_of(const char *text) {
    size_t length = strlen(text);
    uint64_t hash = length;
    for (size_t at = 0; at < length; at += sizeof hash) {
        uint64_t word = 0;
        memcpy(&word, text + at, length - at < sizeof word ? length - at : sizeof word);
        hash = (hash ^ word) * 0x9E3779B97F4A7C15u;
        hash ^= hash >> 29;
    }
    return hash;
}

/* Leaves in `key` the string's key in the map, or a free one. Strings of one hash take the odd keys that follow it. */
static const uint64_t *locate(const struct names *names, const char *text, uint64_t *key) {
    for (*key = hash_of(text) | 1;; *key += 2) {
        const uint64_t *number = map_find(&names->numbers, *key);
        if (!number || strcmp(names->texts.items[*number], text) == 0) {
            return number;
        }
    }
}

bool names_find(const struct names *names, const char *text, size_t *number) {
    uint64_t key = 0;
    const uint64_t *found = locate(names, text, &key);
    if (found) {
        *number = *found;
    }
    return found != NULL;
}

bool names_add(struct names *names, const char *text, size_t *number) {
    uint64_t key = 0;
    const uint64_t *found = locate(names, text, &key);
    if (found) {
        *number = *found;
        return true;
    }
    char *copy = vec_reserve(&names->texts, names->texts.count + 1) ? strdup(text) : NULL;
    uint64_t *slot = copy ? map_insert(&names->numbers, key) : NULL;
    if (!slot) {
        free(copy);
        return false;
    }
    *slot = *number = names->texts.count;
    names->texts.items[names->texts.count++] = copy;
    return true;
}

const char *names_keep(struct names *names, const char *text) {
    size_t number = 0;
    return names_add(names, text, &number) ? names->texts.items[number] : NULL;
}

void names_finish(struct names *names) {
    VEC_EACH (text, &names->texts) {
        free(*text);
    }
    vec_finish(&names->texts);
    map_finish(&names->numbers);
}
