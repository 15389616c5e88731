/* A file that several threads fill with records, each thread through a buffer of its own. No record is torn by
 * another thread's, however long it is. */
#pragma once

#include "common/error.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

struct outlet {
    int fd;
    bool gzip;
    /* Optional: asked before each write, and may refuse it. */
    bool (*has_room)(int fd, uint64_t bytes, struct error *err);

    pthread_mutex_t lock;
    atomic_bool failed;
    struct error error; /* Of the first failure. */
};

/* An outlet needs no teardown, and does not own the descriptor. */
#define OUTLET_INIT(descriptor) \
    { .fd = (descriptor), .lock = PTHREAD_MUTEX_INITIALIZER }
