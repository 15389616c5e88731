/* Counts the objects in ranges of the heap, by class, and picks a sample of them on the way.
 * At a safepoint or in a snapshot. A zeroed walk is empty. */
#pragma once

#include "agent/hotspot/ranges.h"

/* Adds the part of a stretch from `start` to `end`, unless it is empty. */
void walk_add(struct walk *walk, const struct stretch *stretch, vm_addr start, vm_addr end, enum firsts firsts,
              mark_bitmap marks);
uint64_t walk_bytes(const struct walk *walk);
/* Whether `walk_cut` could make the walk faster. */
bool walk_has_long_range(const struct walk *walk);
/* Cuts long ranges at some of these addresses, at each of which an object starts, so that their parts can be walked
 * side by side. */
void walk_cut(struct walk *walk, const vm_addr *objects, size_t count);

/* `stride` gives the distance between two picks of a class to start with, or 0 for no picks; it may be NULL if no range
 * has firsts. The distance doubles whenever `max_picks` more have been taken. Fails where the heap makes no sense. */
bool walk_run(struct walk *walk, uint32_t (*stride)(uint32_t slot), uint32_t max_picks, size_t threads,
              struct error *err);
/* Whether the walk that has run took this live object for a first survivor. */
bool walk_is_first(const struct walk *walk, vm_addr object);
