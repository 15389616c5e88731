#include "analyzer/graph/big.h"

#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>

#define HUGE_PAGE ((size_t)2 << 20)

void *big_create(size_t count, size_t item_size) {
    char *items = calloc(count + 1, item_size);
    size_t size = count * item_size;
    if (items && size > 2 * HUGE_PAGE) {
        size_t skipped = -(uintptr_t)items % HUGE_PAGE;
        madvise(items + skipped, (size - skipped) / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
    }
    return items;
}
