/* A bounded queue, and the thread that empties it. Whoever adds to it never waits for a disk or a pipe. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum chunk_kind {
    CHUNK_TABLE,
    CHUNK_DUMP,
    CHUNK_MESSAGE,
};

struct chunk {
    enum chunk_kind kind;
    char *bytes; /* Owned. A dump has `fd` instead, also owned. */
    size_t size;
    int fd;
    uint64_t gen;
    uint64_t part;     /* Chunks of one part go into one file. */
    bool stands_alone; /* It does not build on the chunks before it. */
};

struct spool_sink {
    /* `more` says that another chunk is waiting. */
    void (*write)(void *context, const struct chunk *chunk, bool more);
    void (*finish)(void *context);
};

struct spool;

/* The thread starts with the first chunk. Returns NULL when memory runs out. */
struct spool *spool_create(const struct spool_sink *sink, void *context);
/* What is queued is still written. Then the sink is finished, now or on the spool's thread. */
void spool_destroy(struct spool *spool);
bool spool_is_full(const struct spool *spool);
/* Takes over what the chunk owns, also when it returns false: the queue is full, or has no memory or no thread. */
bool spool_push(struct spool *spool, struct chunk chunk);
/* Waits until every spool has written what it holds now. Returns false if the deadline passes first. */
bool spool_flush_all(int64_t deadline_ns);
