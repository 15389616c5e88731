/* The ids of a dump's objects, each with a number from 0 up: its rank. A zeroed set is empty.
 *
 * Ids are mostly addresses, so they come in dense runs. Each 4 KB of addresses that holds any gets a bitmap, which
 * takes under a byte per object and stays in the cache, where a table of ids would take twelve. */
#pragma once

#include "common/map.h"
#include "common/vec.h"

#define ID_BLOCK_WORDS 8
#define ID_NO_RANK UINT32_MAX

struct id_block {
    uint64_t key;
    uint32_t first_rank;
    uint16_t before[ID_BLOCK_WORDS]; /* Ids in the earlier words. */
    uint64_t words[ID_BLOCK_WORDS];
};

struct id_set {
    VEC(struct id_block) blocks;
    struct map numbers; /* From a block's key to its index. */
    struct id_block *last;
    size_t count;
};

/* An id that is not a multiple of 8 goes to a block of ids with the same remainder. A key is never 0. */
static inline uint64_t id_key(uint64_t id) {
    return (id & ~UINT64_C(0xFF8)) | 8;
}

/* These two set `last` and return it, or NULL. */
struct id_block *id_set_find_block(struct id_set *set, uint64_t key);
struct id_block *id_set_add_block(struct id_set *set, uint64_t key);

enum id_added {
    ID_ADDED,
    ID_REPEATED,
    ID_NO_MEMORY,
};

static inline enum id_added id_set_add(struct id_set *set, uint64_t id) {
    struct id_block *block = set->last && set->last->key == id_key(id) ? set->last : id_set_add_block(set, id_key(id));
    if (!block) {
        return ID_NO_MEMORY;
    }
    uint64_t *word = &block->words[id >> 9 & 7];
    uint64_t bit = UINT64_C(1) << (id >> 3 & 63);
    if (*word & bit) {
        return ID_REPEATED;
    }
    *word |= bit;
    set->count++;
    return ID_ADDED;
}

/* Call after the last id_set_add, and before the two functions below. */
void id_set_number(struct id_set *set);

/* Plain x86-64 has no instruction for this, and the compiler's stand-in is a call. */
static inline uint32_t count_bits(uint64_t bits) {
    bits -= bits >> 1 & 0x5555555555555555u;
    bits = (bits & 0x3333333333333333u) + (bits >> 2 & 0x3333333333333333u);
    return (uint32_t)(((bits + (bits >> 4)) & 0x0F0F0F0F0F0F0F0Fu) * 0x0101010101010101u >> 56);
}

static inline uint32_t id_set_rank(struct id_set *set, uint64_t id) {
    struct id_block *block = set->last && set->last->key == id_key(id) ? set->last : id_set_find_block(set, id_key(id));
    if (!block) {
        return ID_NO_RANK;
    }
    uint64_t word = block->words[id >> 9 & 7];
    uint64_t bit = UINT64_C(1) << (id >> 3 & 63);
    return word & bit ? block->first_rank + block->before[id >> 9 & 7] + count_bits(word & (bit - 1)) : ID_NO_RANK;
}

uint64_t id_set_id(const struct id_set *set, uint32_t rank);
void id_set_finish(struct id_set *set);
