/* A number for each address of an object. Neighbours share a block, so a walk, which mostly stays near where it was,
 * seldom misses the cache as it would in a plain hash table. A zeroed one is empty. */
#pragma once

#include "common/map.h"
#include "common/vec.h"

#define ADDRESS_ALIGNMENT 8
#define ADDRESS_BLOCK_LENGTH 32
#define ADDRESS_RECENT_COUNT 256

struct address_table {
    struct map blocks; /* To where each starts in `numbers`, plus its length. */
    struct map_entry recent[ADDRESS_RECENT_COUNT];
    VEC(uint32_t) numbers;
};

/* A new address has the number 0. The pointer lasts until the next call. NULL when memory runs out. */
static inline uint32_t *address_table_at(struct address_table *table, uintptr_t address) {
    uint64_t place = address / ADDRESS_ALIGNMENT, key = place / ADDRESS_BLOCK_LENGTH + 1;
    struct map_entry *recent = &table->recent[key % ADDRESS_RECENT_COUNT];
    if (recent->key != key) {
        uint64_t *end = map_insert(&table->blocks, key), wanted = table->numbers.count + ADDRESS_BLOCK_LENGTH;
        if (!end || (!*end && !vec_extend(&table->numbers, wanted))) {
            return NULL;
        }
        *end = *end ? *end : wanted;
        *recent = (struct map_entry){key, *end};
    }
    return &table->numbers.items[recent->value - ADDRESS_BLOCK_LENGTH + place % ADDRESS_BLOCK_LENGTH];
}

static inline void address_table_finish(struct address_table *table) {
    map_finish(&table->blocks);
    vec_finish(&table->numbers);
    *table = (struct address_table){0};
}
