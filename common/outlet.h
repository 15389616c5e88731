/* A file that several threads fill with records, each thread through a buffer of its own. No record is torn by
 * another thread's, however long it is. */
#pragma once

#include "common/error.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* A gzip file is a row of members, which threads compress side by side. None holds more than this. */
#define OUTLET_MEMBER_MAX 1048576
/* The least that a buffer holds. It fits the processor's cache, from where the kernel then copies it. */
#define OUTLET_BUFFER_MIN (256 * (size_t)1024)

struct outlet {
    int fd;
    bool gzip;
    /* It is a new regular file. So long runs of zeros need not be written, and the rest need not stay in memory. */
    bool is_new_file;
    /* Optional: asked before each write, and may refuse it. */
    bool (*has_room)(int fd, uint64_t bytes, struct error *err);

    pthread_mutex_t lock;
    uint64_t written, sent_on;   /* Bytes, and how many of them the kernel was told to send to the disk. */
    _Atomic int64_t disk_lag_ns; /* How much longer that has taken than a fast disk would need. */
    atomic_bool failed;
    struct error error; /* Of the first failure. */
};

/* An outlet needs no teardown, and does not own the descriptor. */
#define OUTLET_INIT(descriptor) \
    { .fd = (descriptor), .lock = PTHREAD_MUTEX_INITIALIZER }

/* Whether all has been written so far. After a failure, buffers go on accepting bytes and drop them. */
bool outlet_check(struct outlet *outlet, struct error *err);

struct outlet_buffer {
    char *start, *at, *end;
    struct outlet *outlet;
    bool holds_lock;     /* Part of a record has been written, so the rest must follow. */
    const char *comment; /* For the header of the next gzip member. */
    struct outlet_packer *packer;
};

/* It will have room for a piece of `capacity` bytes. Returns false when memory runs out. */
bool outlet_buffer_init(struct outlet_buffer *buffer, struct outlet *outlet, size_t capacity);
/* Flushes it first. Accepts a zeroed buffer. */
void outlet_buffer_finish(struct outlet_buffer *buffer);

/* Empties the buffer between two records. */
void outlet_flush(struct outlet_buffer *buffer);
/* Empties the buffer in the middle of a record. Other threads cannot write until the next flush. */
void outlet_spill(struct outlet_buffer *buffer);
void outlet_put_long(struct outlet_buffer *buffer, const void *bytes, size_t size);
/* A file must not end with these. */
void outlet_put_zeros(struct outlet_buffer *buffer, uint64_t size);

static inline size_t outlet_left(const struct outlet_buffer *buffer) {
    return (size_t)(buffer->end - buffer->at);
}

/* Where the next piece, of at most `size` bytes, goes. The caller moves `at` past it. */
static inline char *outlet_room(struct outlet_buffer *buffer, size_t size) {
    if (outlet_left(buffer) < size) {
        outlet_spill(buffer);
    }
    return buffer->at;
}

static inline void outlet_put(struct outlet_buffer *buffer, const void *bytes, size_t size) {
    if (outlet_left(buffer) < size) {
        outlet_put_long(buffer, bytes, size);
        return;
    }
    memcpy(buffer->at, bytes, size);
    buffer->at += size;
}

static inline void outlet_put_text(struct outlet_buffer *buffer, const char *text) {
    outlet_put(buffer, text, strlen(text));
}

static inline bool outlet_is_sound(const struct outlet_buffer *buffer) {
    return !atomic_load_explicit(&buffer->outlet->failed, memory_order_relaxed);
}
