#include "common/nearest.h"

#include <string.h>
#include <strings.h>

#define MAX_LETTERS 32

static size_t least(size_t a, size_t b) {
    return a < b ? a : b;
}

/* Letters added, dropped, changed or swapped with a neighbour, whatever their case. */
static size_t edit_distance(const char *a, const char *b) {
    size_t rows = strnlen(a, MAX_LETTERS), columns = strnlen(b, MAX_LETTERS);
    size_t cost[MAX_LETTERS + 1][MAX_LETTERS + 1];
    for (size_t i = 0; i <= rows; i++) {
        for (size_t j = 0; j <= columns; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = i + j;
                continue;
            }
            size_t changed = strncasecmp(a + i - 1, b + j - 1, 1) != 0;
            cost[i][j] = least(least(cost[i - 1][j], cost[i][j - 1]) + 1, cost[i - 1][j - 1] + changed);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
                cost[i][j] = least(cost[i][j], cost[i - 2][j - 2] + 1);
            }
        }
    }
    return cost[rows][columns];
}

void nearest_offer(struct nearest *nearest, const char *candidate) {
    size_t distance = 2 * edit_distance(nearest->typed, candidate);
    /* "sum" is nearer to "summary" than to "dump", and "filename" means "file". */
    size_t shorter = least(strlen(nearest->typed), strlen(candidate));
    if (shorter >= 3 && (strcasestr(candidate, nearest->typed) || strcasestr(nearest->typed, candidate))) {
        distance = least(distance, 3);
    }
    if (!nearest->best || distance < nearest->distance) {
        nearest->best = candidate;
        nearest->distance = distance;
    }
}
