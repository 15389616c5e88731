#include "common/map.h"

#include <stdbool.h>
#include <stdlib.h>

static size_t home_of(const struct map *map, uint64_t key) {
    uint64_t mixed = key * 0x9E3779B97F4A7C15u;
    return (mixed ^ mixed >> 32) & (map->capacity - 1);
}

/* The key's entry, or the empty one where it belongs. */
static struct map_entry *probe(const struct map *map, uint64_t key) {
    size_t at = home_of(map, key);
    while (map->entries[at].key && map->entries[at].key != key) {
        at = (at + 1) & (map->capacity - 1);
    }
    return &map->entries[at];
}

static bool grow(struct map *map) {
    struct map larger = {.count = map->count, .capacity = map->capacity ? map->capacity * 2 : 16};
    larger.entries = calloc(larger.capacity, sizeof *larger.entries);
    if (!larger.entries) {
        return false;
    }
    MAP_EACH (entry, map) {
        *probe(&larger, entry->key) = *entry;
    }
    free(map->entries);
    *map = larger;
    return true;
}

uint64_t *map_find(const struct map *map, uint64_t key) {
    struct map_entry *entry = map->count ? probe(map, key) : NULL;
    return entry && entry->key ? &entry->value : NULL;
}

uint64_t *map_insert(struct map *map, uint64_t key) {
    if (map->count * 2 >= map->capacity && !grow(map)) {
        return NULL;
    }
    struct map_entry *entry = probe(map, key);
    if (!entry->key) {
        *entry = (struct map_entry){.key = key};
        map->count++;
    }
    return &entry->value;
}

void map_remove(struct map *map, uint64_t key) {
    if (!map_find(map, key)) {
        return;
    }
    /* Later entries of the same run move back into the gap, so that no probe stops short of them. */
    size_t mask = map->capacity - 1, gap = (size_t)(probe(map, key) - map->entries);
    for (size_t at = (gap + 1) & mask; map->entries[at].key; at = (at + 1) & mask) {
        if (((at - home_of(map, map->entries[at].key)) & mask) >= ((at - gap) & mask)) {
            map->entries[gap] = map->entries[at];
            gap = at;
        }
    }
    map->entries[gap].key = 0;
    map->count--;
}

void map_finish(struct map *map) {
    free(map->entries);
    *map = (struct map){0};
}
