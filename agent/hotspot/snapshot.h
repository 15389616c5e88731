/* A forked child that looks at a copy-on-write image of the heap while the application goes on. */
#pragma once

#include "common/error.h"

#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

struct snapshot {
    pid_t pid; /* In the child, 0. */
    int pipe;
    uint64_t heap_used;
    int64_t fork_ns;              /* Of processor time. */
    const atomic_bool *cancelled; /* Set this after the fork: a read fails once it is true. */
    struct error failure;         /* Why a transfer has failed. */
};

/* Whether a fork gives a true image of this heap, and there is memory for all of it to be copied. An `unasked` one also
 * must not break up huge pages. */
bool snapshot_is_possible(uint64_t heap_used, bool unasked);
/* At a safepoint, after `heap_read`. Returns true in both processes. The child keeps only these descriptors. */
bool snapshot_fork(struct snapshot *snapshot, const int *descriptors, size_t count);

/* Both have the form of a `reach_transfer`. The parent watches memory while it waits, and fails if that runs short. */
bool snapshot_write(void *snapshot, void *bytes, size_t size);
bool snapshot_read(void *snapshot, void *bytes, size_t size);
/* Kills the child if it is still there, and returns the processor time that it took. */
int64_t snapshot_end(struct snapshot *snapshot);
