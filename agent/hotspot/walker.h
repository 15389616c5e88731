/* One thread's part in a walk. */
#pragma once

#include "agent/hotspot/ranges.h"

#include <pthread.h>
#include <stdatomic.h>

#define WALKER_LANES 4

struct walk_job {
    struct walk *walk;
    uint32_t (*stride)(uint32_t slot);
    uint32_t max_picks;
    _Atomic size_t next_range;
    _Atomic vm_addr nonsense;
    pthread_mutex_t lock; /* For the walk's results. */
};

/* A body for `workers_run`, on a `struct walk_job`. */
void walker_work(void *context, size_t worker);
bool walker_is_first(enum firsts firsts, vm_addr object);
