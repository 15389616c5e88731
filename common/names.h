/* Numbers distinct strings from 0 up, in the order of their arrival, and keeps a copy of each. A zeroed one is empty.
 */
#pragma once

#include "common/map.h"
#include "common/vec.h"

struct names {
    VEC(char *) texts; /* By number. The strings never move. */
    struct map numbers;
};

/* Returns false when memory runs out. A new string's number is the count before the call. */
bool names_add(struct names *names, const char *text, size_t *number);
bool names_find(const struct names *names, const char *text, size_t *number);
/* The kept copy of `text`, or NULL when memory runs out. */
const char *names_keep(struct names *names, const char *text);
void names_finish(struct names *names);
