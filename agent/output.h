/* Where tables and messages go. Each destination has a bounded queue and a thread that writes it, so a slow or full
 * disk costs tables and never blocks a caller. */
#pragma once

#include "agent/options.h"
#include "common/census.h"

/* Opens the files that `options` name, in place of those open before; one that is named again carries on.
 * Changes nothing on failure. It needs no JVM, so that an unwritable file stops start-up. */
bool output_open(const struct options *options, struct error *err);
/* Formats the table for each destination. Only the reporter calls this. */
void output_table(const struct census_run *run, const struct census *census);
/* Whether text dumps for this `file=` name go through `output_dump`: the file gets tables too, or is a stream.
 * Otherwise each dump is a file of its own. */
bool output_shares(const struct options *options, const char *name);
/* Whether any destination takes `output_dump`: such a file, or stderr when no file is named. */
bool output_takes_dumps(void);
/* Appends a whole text dump, from its start, between two tables. The caller keeps the descriptor. Never waits. */
void output_dump(int fd, uint64_t gen);
/* How many tables the destinations have lost, all told. */
uint64_t output_lost_tables(void);
/* The text of the latest table that a request produced, or NULL. The caller frees it. */
char *output_create_requested_text(void);
/* Waits until all that is queued is written. Returns false if the deadline passes first. */
bool output_flush(int64_t deadline_ns);
/* Prints "gcprof: " and one line on stderr. Never waits, but is not for a GC callback. */
void output_say(const char *format, ...) PRINTF_LIKE(1);
