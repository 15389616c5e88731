/* Gives each object one chance to become a tracer: when it first survives. At a safepoint. */
#pragma once

#include "agent/hotspot/walk.h"
#include "agent/update.h"

enum intake_mode {
    INTAKE_CLEAN, /* Every first of the walk is a first survivor. */
    INTAKE_MIXED, /* Some are older objects that were moved and have no age in their header. */
    INTAKE_FULL,  /* All live objects are among them. */
};

struct intake {
    enum intake_mode mode;
    uint32_t birth;
    /* Optional: the most that can be new. */
    uint64_t (*allocated)(uint32_t slot);
};

/* Runs the walk, picking as `intake_adopt` needs it. */
bool intake_walk(struct walk *walk, size_t threads, struct error *err);
/* Makes tracers of the picks, once the ledger has the walk's counts. Leaves in the walk's `firsts` one entry for each
 * class whose number of first survivors is known, or stands well clear of the noise in its estimate. */
void intake_adopt(struct walk *walk, const struct intake *intake, struct update *update);
/* Objects may now be alive that had no chance. The next full collection gives it to them, with a bound for a birth. */
void intake_note_gap(void);
