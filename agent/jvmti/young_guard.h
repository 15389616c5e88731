/* On generational ZGC a minor cycle takes a weak reference for a strong one, so a followed sample, and all that it
 * refers to, stays in the heap until a major cycle. This keeps that from filling the heap, by following fewer of the
 * samples that are likely to be garbage. Their weights rise to match.
 *
 * A group is any number that samples of similar fate share. Any thread may call these. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum young_fate {
    YOUNG_DIED, /* It was dead when first judged. */
    YOUNG_SURVIVED,
    YOUNG_SURVIVOR_GONE,
};

/* The chance with which a new sample is to be followed. It may be 0. */
double young_guard_admission(uint64_t group, uint64_t size);
/* Whether such samples have once nearly filled the heap, so that none may be held any longer. */
bool young_guard_bans(uint64_t group, uint64_t size);
/* The share of such samples that have lasted. */
double young_guard_odds(uint64_t group, uint64_t size);
void young_guard_note(uint64_t group, uint64_t size, enum young_fate fate);
/* The heap after a cycle. */
void young_guard_note_cycle(bool is_major, uint64_t used);
