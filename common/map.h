/* A hash table from a non-zero 64-bit key to a 64-bit value. A zeroed one is empty. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct map_entry {
    uint64_t key, value;
};

struct map {
    struct map_entry *entries;
    size_t count, capacity;
};

/* The pointers that these two return last until the next insert or remove. */
uint64_t *map_find(const struct map *map, uint64_t key);
/* A new key's value is 0. Returns NULL when memory runs out. */
uint64_t *map_insert(struct map *map, uint64_t key);
void map_remove(struct map *map, uint64_t key);
void map_finish(struct map *map);

#define MAP_EACH(entry, map)                                                                                         \
    for (struct map_entry *entry = (map)->entries; (entry) && (entry) < (map)->entries + (map)->capacity; (entry)++) \
        if ((entry)->key)
