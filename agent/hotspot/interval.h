/* The time from one collection to the next, and the table that comes of it. At a safepoint, after `later_finish`. */
#pragma once

#include "agent/hotspot/mailbox.h"
#include "agent/hotspot/reach.h"

/* Opens the first interval. With `after_gap`, collections have already passed. */
bool interval_open(uint64_t gen, bool after_gap);
/* The heap has changed unobserved. */
void interval_lose_track(void);

/* Reads the heap and makes the ledger fit it. `silent` says that a full collection has passed that posted no event; it
 * gets its table here. `err` may be NULL. */
bool interval_catch_up(uint64_t gen, bool silent, struct error *err);
/* After that, at the start of a pause: counts what was born outside eden, and what eden holds if it is collected. */
bool interval_count_newborn(void);
void interval_observe_eden(void);

/* At the end of a pause: reads the heap, before either of the next two. */
bool interval_read_heap(void);
/* The pause was no collection, but may have freed regions and unloaded classes. */
void interval_note_cleanup(void);
/* Counts what a collection has left, now or just after the pause, and posts its table. */
void interval_close(uint64_t gen, bool full, int64_t pause_ns);

/* Brackets the time for which gcprof stops the application. */
void interval_start_clock(void);
void interval_stop_clock(void);
/* What is booked for the next collection so far. After a successful `interval_catch_up`. */
const struct update *interval_pending(void);
/* Likewise: whether the reporter has yet to hear that it must start afresh. The caller then tells it. */
bool interval_take_fresh_start(void);

/* Any thread may call these two. */
/* The next update starts the reporter's book afresh. */
void interval_restart(void);
/* Takes over a trace's corrections, for the next pause. */
void interval_offer(struct reach *reach);
