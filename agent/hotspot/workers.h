/* A few threads that share the work of a pause or a snapshot. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define MAX_WORKERS 8

/* Starts the threads, as many as it can get. Not in a pause, but a forked child does call it. */
void workers_start(void);
/* How many threads can work at once, the caller included. */
size_t workers_count(void);
/* The processor time of the calling thread and all the others. */
int64_t workers_clock_ns(void);
/* How long that much work may be expected to take them together. They never share it perfectly. */
int64_t workers_wall_ns(int64_t work_ns);
/* Runs `body` on the calling thread, as worker 0, and on up to `wanted - 1` others. Those that wake too late do not run
 * it at all, so each `body` must claim work until none is left. Returns when all have returned. */
void workers_run(void (*body)(void *context, size_t worker), void *context, size_t wanted);
/* In a forked child: the threads are gone. */
void workers_forget(void);
