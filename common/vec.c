#include "common/vec.h"

#include <string.h>

bool vec_grow(void *items_pointer, size_t *capacity, size_t wanted, size_t item_size) {
    size_t larger = *capacity + *capacity / 2 + 4;
    if (larger < wanted) {
        larger = wanted;
    }
    void *items;
    memcpy(&items, items_pointer, sizeof items);
    items = reallocarray(items, larger, item_size);
    if (!items) {
        return false;
    }
    memcpy(items_pointer, &items, sizeof items);
    *capacity = larger;
    return true;
}

bool vec_zero_up_to(void *items, size_t *count, size_t wanted, size_t item_size) {
    memset((char *)items + *count * item_size, 0, (wanted - *count) * item_size);
    *count = wanted;
    return true;
}

bool vec_copy_to_end(void *items, size_t *count, const void *added, size_t added_count, size_t item_size) {
    if (added_count) {
        memcpy((char *)items + *count * item_size, added, added_count * item_size);
        *count += added_count;
    }
    return true;
}
