/* Finds the word that somebody meant. Start with `{.typed = word}`, offer each candidate, and read `best`. */
#pragma once

#include <stddef.h>

struct nearest {
    const char *typed, *best;
    size_t distance;
};

void nearest_offer(struct nearest *nearest, const char *candidate);
