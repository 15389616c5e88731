#include "analyzer/graph/outline.h"

#include "common/vec.h"

static int compare_items(const void *a, const void *b) {
    const struct outline_item *first = *(struct outline_item *const *)a;
    const struct outline_item *second = *(struct outline_item *const *)b;
    return first->weight != second->weight ? COMPARE(second->weight, first->weight) : COMPARE(first, second);
}

bool outline_arrange(struct outline_item *items, size_t count) {
    VEC(struct outline_item *) heaviest_first = {0};
    uint32_t *free_lines = calloc(count, sizeof *free_lines); /* Where each item's next child goes. */
    bool ok = free_lines && vec_reserve(&heaviest_first, count);
    if (ok) {
        for (size_t i = 0; i < count; i++) {
            items[i].span = 1;
            items[i].depth = i ? items[items[i].parent].depth + 1 : 0;
            heaviest_first.items[heaviest_first.count++] = &items[i];
        }
        for (size_t i = count - 1; i > 0; i--) {
            items[items[i].parent].span += items[i].span;
        }
        vec_sort(&heaviest_first, compare_items);
        VEC_EACH (next, &heaviest_first) {
            struct outline_item *item = *next;
            item->line = free_lines[item->parent];
            free_lines[item->parent] += item->span;
            free_lines[item - items] = item->line + 1;
        }
    }
    vec_finish(&heaviest_first);
    free(free_lines);
    return ok;
}
