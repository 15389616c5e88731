/* What was allocated in eden since the last collection: counted by a walk where the governor allows one, and otherwise
 * the new survivors, which are counted anyway, plus an estimate from samples of those that died. */
#pragma once

#include "agent/hotspot/walk.h"
#include "agent/update.h"

/* Starts or stops taking samples. Not in a pause. */
void eden_set_sampling(bool on);

/* The rest is for a safepoint, after `heap_read`. */
/* Adds the parts of eden that hold new objects. Returns false where they cannot be told. */
bool eden_plan(struct walk *walk);
/* How much the last collection found in eden, and what share of that has been allocated since. */
uint64_t eden_last_bytes(void);
double eden_progress(void);
/* Before a collection. Fails only if the walk meets nonsense, and then falls back on the samples. */
bool eden_observe(struct error *err);
/* Whether that counted them all, and if so how many of a class. */
bool eden_was_counted(void);
uint64_t eden_count(uint32_t slot);
/* At the end of the collection's pause: sees which samples have survived. */
void eden_settle(void);
/* Then or later: adds the allocations. `survivors` is the collection's walk, after `intake_adopt`. */
void eden_report(const struct walk *survivors, struct update *update);
/* Discards what was observed. `eden_report` then has only the survivors, as a lower bound. */
void eden_forget(void);

/* Between collections: whether walks have been given up for samples, and what those say of the objects in eden that a
 * trace has not reached. It adds them as allocations, and returns their sum. */
bool eden_is_sampled(void);
struct range_count eden_estimate_dead(mark_bitmap reached, struct update *update);

/* Adds a walk's counts as allocations. */
void allocations_add(const struct walk *walk, struct update *update);
