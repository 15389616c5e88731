#include "analyzer/readers/id_set.h"

struct id_block *id_set_find_block(struct id_set *set, uint64_t key) {
    const uint64_t *index = map_find(&set->numbers, key);
    return set->last = index ? &set->blocks.items[*index] : NULL;
}

struct id_block *id_set_add_block(struct id_set *set, uint64_t key) {
    if (id_set_find_block(set, key)) {
        return set->last;
    }
    uint64_t *index = vec_extend(&set->blocks, set->blocks.count + 1) ? map_insert(&set->numbers, key) : NULL;
    if (!index) {
        return NULL;
    }
    *index = set->blocks.count - 1;
    set->last = &set->blocks.items[*index];
    set->last->key = key;
    return set->last;
}

void id_set_number(struct id_set *set) {
    uint32_t rank = 0;
    VEC_EACH (block, &set->blocks) {
        block->first_rank = rank;
        for (size_t i = 0; i < ID_BLOCK_WORDS; i++) {
            block->before[i] = (uint16_t)(rank - block->first_rank);
            rank += count_bits(block->words[i]);
        }
    }
}

uint64_t id_set_id(const struct id_set *set, uint32_t rank) {
    size_t low = 0;
    for (size_t high = set->blocks.count; high - low > 1;) {
        size_t middle = (low + high) / 2;
        *(set->blocks.items[middle].first_rank <= rank ? &low : &high) = middle;
    }
    const struct id_block *block = &set->blocks.items[low];
    rank -= block->first_rank;
    uint64_t index = ID_BLOCK_WORDS - 1;
    while (block->before[index] > rank) {
        index--;
    }
    uint64_t word = block->words[index];
    for (rank -= block->before[index]; rank > 0; rank--) {
        word &= word - 1;
    }
    return (block->key ^ 8) | index << 9 | (uint64_t)__builtin_ctzll(word) << 3;
}

void id_set_finish(struct id_set *set) {
    vec_finish(&set->blocks);
    map_finish(&set->numbers);
    *set = (struct id_set){0};
}
