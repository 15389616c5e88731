/* The HPROF writer's way into an outlet: big-endian numbers, records, and items gathered into segments. */
#pragma once

#include "common/hprof.h"
#include "common/outlet.h"

#define HPROF_ID_SIZE 8
/* The empty stack trace, which stands where nobody knows who allocated something. */
#define HPROF_NO_TRACE 1

struct hprof_stream {
    struct outlet_buffer buffer;
    bool in_segment; /* The buffer starts with the header of a segment whose length is still to be filled in. */
};

static inline char *hprof_store(char *at, uint64_t value, unsigned size) {
    uint64_t bytes = __builtin_bswap64(value << (64 - 8 * size));
    memcpy(at, &bytes, size);
    return at + size;
}

static inline void hprof_put(struct hprof_stream *stream, uint64_t value, unsigned size) {
    stream->buffer.at = hprof_store(outlet_room(&stream->buffer, size), value, size);
}

static inline void hprof_put_record(struct hprof_stream *stream, enum hprof_record tag, uint64_t length) {
    hprof_put(stream, tag, 1);
    hprof_put(stream, 0, 4);
    hprof_put(stream, length, 4);
}

static inline void hprof_flush(struct hprof_stream *stream) {
    struct outlet_buffer *buffer = &stream->buffer;
    if (stream->in_segment) {
        char *body = buffer->start + HPROF_RECORD_HEADER_SIZE;
        hprof_store(body - 4, (uint64_t)(buffer->at - body), 4);
        stream->in_segment = false;
    }
    outlet_flush(buffer);
}

/* Announces an item of `size` bytes. It lies in the buffer in one piece, unless it is too long for that. Then it
 * gets a segment of its own, and the stream must be flushed before its thread does anything else. */
static inline void hprof_begin_item(struct hprof_stream *stream, uint64_t size) {
    if (!stream->in_segment || outlet_left(&stream->buffer) < size) {
        hprof_flush(stream);
        hprof_put_record(stream, HPROF_HEAP_DUMP_SEGMENT, size);
        stream->in_segment = outlet_left(&stream->buffer) >= size;
    }
}

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "hprof_store swaps bytes");
