/* A count per class for each stretch of the heap. A collection changes few stretches, so only those are walked.
 * At a safepoint, after `heap_read`. Every change goes into the update that is passed. */
#pragma once

#include "agent/hotspot/trace.h"
#include "agent/hotspot/walk.h"
#include "agent/update.h"

/* What a trace has found that the ledger counts too much, or with no baseline, too little. */
struct correction {
    struct range_count change;
    uint32_t epoch; /* Of the stretch, which may have been freed since. */
};

typedef VEC(struct correction) correction_list;

/* What a young collection did beyond the ordinary. */
struct young_outcome {
    bool freed_old; /* A mixed collection. */
    bool lost_ages; /* Older objects may look like first survivors. */
};

/* Starts from an empty heap. */
bool ledger_open(void);
/* Forgets all counts, and takes what is in the heap outside eden for counted: it has no baseline until a correction. */
void ledger_forget(struct update *update);
bool ledger_has_baseline(void);
/* Rises whenever all counts are dropped. */
uint32_t ledger_era(void);

/* Objects from this address on were allocated since the last collection. */
vm_addr ledger_counted_top(const struct stretch *stretch);
uint64_t ledger_population(uint32_t slot);
uint64_t ledger_all_objects(void);
/* What the elements of arrays add to a trace, as a number of objects. */
uint64_t ledger_array_work(void);
/* As of the last report. */
uint64_t ledger_last_population(uint32_t slot);
uint64_t ledger_mean_size(uint32_t slot);
/* The birth of the humongous object in this stretch. Returns its slot, or 0 if the birth is unknown. */
uint32_t ledger_humongous_birth(const struct stretch *stretch, uint32_t *birth);
/* All that the counted parts of the heap hold, reachable or not, but for classes whose instances may be filler. */
struct range_count ledger_occupants(void);
/* False from a gap until the next full collection: what was dead at the gap was never counted. */
bool ledger_knows_occupants(void);

/* Each of these three drops what no longer holds, and adds to the walk what has to be counted. */
void ledger_plan_newborn(struct walk *walk);
struct young_outcome ledger_plan_young(struct walk *walk, struct update *update);
void ledger_plan_full(struct walk *walk, struct update *update);
/* Enters the walk's counts. Humongous objects that it has not seen before get `birth`, unless that is UINT32_MAX. */
void ledger_enter(const struct walk *walk, uint32_t birth, struct update *update);

/* After a pause that is no collection, but may have freed regions. */
void ledger_drop_freed(struct update *update);
void ledger_drop_unloaded(struct update *update);

/* The corrections that bring the stretches to these counts, which it sorts. */
bool ledger_compare(struct walk *found, correction_list *corrections);
/* Applies them, for classes that have kept their slots since `classes_clock` gave `clock`. */
void ledger_correct(const correction_list *corrections, uint64_t clock, struct update *update);

/* Adds the classes whose counts have changed since the last call. */
void ledger_report(struct update *update);
