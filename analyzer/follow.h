/* Watches a file that the agent is writing. */
#pragma once

#include "analyzer/series.h"

#include <sys/stat.h>

/* Set `path`, which is borrowed, and zero the rest. */
struct follower {
    const char *path;
    char *part;            /* The file being read, once the recording has moved on to another part. */
    struct series *series; /* NULL before the first wait. */
    size_t unseen;         /* The first table that no wait has returned yet. */
    struct stat status;
};

/* Waits until there are new tables, from `*first` to the series' last. The first call gives only the latest one.
 * Sets `*first` to SIZE_MAX when the user interrupts. */
bool follower_wait(struct follower *follower, size_t *first, struct error *err);
void follower_finish(struct follower *follower);
