/* A growable array that reports a failed allocation instead of aborting. A zeroed one is empty. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

#define VEC(type)        \
    struct {             \
        type *items;     \
        size_t count;    \
        size_t capacity; \
    }

/* These four return false, and change nothing, when memory runs out. */
#define vec_reserve(vec, wanted) \
    ((wanted) <= (vec)->capacity || vec_grow(&(vec)->items, &(vec)->capacity, (wanted), sizeof *(vec)->items))
#define vec_push(vec, ...) \
    (vec_reserve(vec, (vec)->count + 1) && ((vec)->items[(vec)->count] = (__VA_ARGS__), (vec)->count++, true))
/* Makes the array at least `wanted` long. Added items are zeroed. */
#define vec_extend(vec, wanted)  \
    ((wanted) <= (vec)->count || \
     (vec_reserve(vec, wanted) && vec_zero_up_to((vec)->items, &(vec)->count, (wanted), sizeof *(vec)->items)))

#define vec_append(vec, other)                          \
    (vec_reserve(vec, (vec)->count + (other)->count) && \
     vec_copy_to_end((vec)->items, &(vec)->count, (other)->items, (other)->count, sizeof *(vec)->items))

#define vec_sort(vec, compare) \
    ((vec)->count > 1 ? qsort((vec)->items, (vec)->count, sizeof *(vec)->items, compare) : (void)0)
#define vec_finish(vec) (free((vec)->items), (vec)->items = NULL, (void)((vec)->count = (vec)->capacity = 0))

#define VEC_EACH(item, vec) \
    for (__typeof__(&*(vec)->items) item = (vec)->items; (item) && (item) < (vec)->items + (vec)->count; (item)++)

/* The result of a qsort comparison of two numbers. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

bool vec_grow(void *items_pointer, size_t *capacity, size_t wanted, size_t item_size);
bool vec_zero_up_to(void *items, size_t *count, size_t wanted, size_t item_size);
bool vec_copy_to_end(void *items, size_t *count, const void *added, size_t added_count, size_t item_size);
