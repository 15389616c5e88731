#include "agent/spool.h"

#include "agent/host.h"
#include "common/clock.h"

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#define MAX_WEIGHT ((size_t)4 << 20)
/* One table of 100,000 classes is larger than that, and must not pass for a stalled disk. */
#define HEAVIEST (MAX_WEIGHT / 8)
/* A dump waits on disk, not in memory, but holds a descriptor. */
#define DUMP_WEIGHT (MAX_WEIGHT / 32)

struct entry {
    struct entry *next;
    uint64_t ticket;
    struct chunk chunk;
};

struct spool {
    struct spool *next;
    const struct spool_sink *sink;
    void *context;
    pthread_cond_t filled;
    struct entry *head, *last; /* The head stays while it is being written. */
    size_t weight;
    bool has_thread, closing;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t written = PTHREAD_COND_INITIALIZER;
static struct spool *spools;
static uint64_t last_ticket;

static size_t weight_of(const struct chunk *chunk) {
    size_t weight = chunk->kind == CHUNK_DUMP ? DUMP_WEIGHT : sizeof(struct entry) + chunk->size;
    return weight < HEAVIEST ? weight : HEAVIEST;
}

static void chunk_finish(const struct chunk *chunk) {
    free(chunk->bytes);
    if (chunk->kind == CHUNK_DUMP) {
        close(chunk->fd);
    }
}

struct spool *spool_create(const struct spool_sink *sink, void *context) {
    struct spool *spool = malloc(sizeof *spool);
    if (spool) {
        pthread_mutex_lock(&lock);
        *spool = (struct spool){.next = spools, .sink = sink, .context = context, .filled = PTHREAD_COND_INITIALIZER};
        spools = spool;
        pthread_mutex_unlock(&lock);
    }
    return spool;
}

static void release(struct spool *spool) {
    pthread_mutex_lock(&lock);
    struct spool **link = &spools;
    while (*link != spool) {
        link = &(*link)->next;
    }
    *link = spool->next;
    pthread_mutex_unlock(&lock);
    spool->sink->finish(spool->context);
    pthread_cond_destroy(&spool->filled);
    free(spool);
}

static void *spool_main(void *argument) {
    struct spool *spool = argument;
    pthread_mutex_lock(&lock);
    while (spool->head || !spool->closing) {
        struct entry *entry = spool->head;
        if (!entry) {
            pthread_cond_wait(&spool->filled, &lock);
            continue;
        }
        bool more = entry->next != NULL;
        pthread_mutex_unlock(&lock);
        spool->sink->write(spool->context, &entry->chunk, more);
        chunk_finish(&entry->chunk);
        pthread_mutex_lock(&lock);
        spool->head = entry->next;
        spool->weight -= weight_of(&entry->chunk);
        free(entry);
        pthread_cond_broadcast(&written);
    }
    pthread_mutex_unlock(&lock);
    release(spool);
    return NULL;
}

void spool_destroy(struct spool *spool) {
    pthread_mutex_lock(&lock);
    bool has_thread = spool->has_thread;
    spool->closing = true;
    pthread_cond_signal(&spool->filled);
    pthread_mutex_unlock(&lock);
    if (!has_thread) {
        release(spool);
    }
}

bool spool_is_full(const struct spool *spool) {
    pthread_mutex_lock(&lock);
    bool full = spool->weight >= MAX_WEIGHT;
    pthread_mutex_unlock(&lock);
    return full;
}

bool spool_push(struct spool *spool, struct chunk chunk) {
    struct entry *entry = malloc(sizeof *entry);
    struct error ignored;
    pthread_mutex_lock(&lock);
    spool->has_thread = spool->has_thread || host_start_native_thread("gcprof writer", spool_main, spool, &ignored);
    bool taken = entry && spool->has_thread && spool->weight < MAX_WEIGHT;
    if (taken) {
        *entry = (struct entry){.ticket = ++last_ticket, .chunk = chunk};
        *(spool->head ? &spool->last->next : &spool->head) = entry;
        spool->last = entry;
        spool->weight += weight_of(&chunk);
        pthread_cond_signal(&spool->filled);
    }
    pthread_mutex_unlock(&lock);
    if (!taken) {
        free(entry);
        chunk_finish(&chunk);
    }
    return taken;
}

static bool all_written(uint64_t ticket) {
    for (const struct spool *spool = spools; spool; spool = spool->next) {
        if (spool->head && spool->head->ticket <= ticket) {
            return false;
        }
    }
    return true;
}

bool spool_flush_all(int64_t deadline_ns) {
    struct timespec deadline = clock_timespec(deadline_ns);
    pthread_mutex_lock(&lock);
    uint64_t ticket = last_ticket;
    while (!all_written(ticket) && pthread_cond_clockwait(&written, &lock, CLOCK_MONOTONIC, &deadline) == 0) {
    }
    bool done = all_written(ticket);
    pthread_mutex_unlock(&lock);
    return done;
}
