/* One place that output goes to: it formats each table its own way, decides where a part ends, and counts what it
 * loses. Calls for one destination must not overlap, except for `destination_message`. */
#pragma once

#include "agent/files.h"
#include "agent/options.h"
#include "common/census.h"

struct destination;

typedef void destination_complaint(const char *cause);

/* `complain` hears of the first loss, on any thread. With `at_once` the file is created now, and otherwise with its
 * first table. Returns NULL on failure. */
struct destination *destination_create(const char *pattern, mode_t mode, bool at_once, destination_complaint *complain,
                                       struct error *err);
/* What is queued is still written. Accepts NULL. */
void destination_destroy(struct destination *destination);
const char *destination_pattern(const struct destination *destination);

void destination_table(struct destination *destination, const struct options *options, const struct census_run *run,
                       const struct census *census);
/* Borrows the descriptor. */
void destination_dump(struct destination *destination, const struct options *options, int fd, uint64_t gen);
/* Returns false if the text could not be queued. */
bool destination_message(struct destination *destination, const char *text);
bool destination_is_stalled(const struct destination *destination);

/* How many tables all destinations have lost so far. */
uint64_t destination_losses(void);
