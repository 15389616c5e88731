/* How pauses hand their results to the engine's thread, without a lock. */
#pragma once

#include "agent/update.h"
#include "common/error.h"

struct note {
    struct note *next;
    struct update *update;
    bool dump_is_due;
    /* What a trace would have to deal with after this collection. */
    uint64_t objects, heap_used, threads;
    struct error complaint; /* Empty unless a walk was abandoned. */
};

/* Oldest first. A zeroed one is empty. */
struct notes {
    struct note *first, *last;
    /* The collection that is to get a dump. It stays here until somebody takes it. */
    bool has_due_dump;
    struct census_event due_dump;
};

void mailbox_open(void);
void mailbox_post(struct note *note);
/* Appends all that was posted. */
void mailbox_collect(struct notes *notes);
/* Ends a wait, as a post does. */
void mailbox_ring(void);
void mailbox_wait(int64_t deadline_ns);

/* Passes the oldest notes on to the reporter, up to but without `keep`, which may be NULL. */
void notes_deliver(struct notes *notes, const struct note *keep);
