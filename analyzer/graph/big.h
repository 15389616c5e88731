/* Arrays with an entry per object. They are read at random, so they ask for huge pages. Release them with free(). */
#pragma once

#include <stddef.h>

/* Zeroed. Returns NULL when memory runs out. */
void *big_create(size_t count, size_t item_size);
