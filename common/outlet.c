#include "common/outlet.h"

#include "common/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>
#define ZLIB_CONST
#include <zlib.h>

#define GZIP_WINDOW_BITS (MAX_WBITS + 16)
#define GZIP_MEMORY_LEVEL 8
/* Data that cannot be compressed grows by far less than this. */
#define PACKED_MAX (OUTLET_MEMBER_MAX + OUTLET_MEMBER_MAX / 8)
#define HOLE_MIN (64 * (size_t)1024)
#define SEND_ON_BYTES (UINT64_C(16) << 20)
#define FAST_DISK_NS (15 * NS_PER_MS) /* For that many bytes. */
#define DISK_LAG_MAX_NS (100 * NS_PER_MS)

struct outlet_packer {
    z_stream stream;
    unsigned char packed[PACKED_MAX];
};

bool outlet_check(struct outlet *outlet, struct error *err) {
    return !outlet->failed || error_set(err, "%s", outlet->error.text);
}

bool outlet_buffer_init(struct outlet_buffer *buffer, struct outlet *outlet, size_t capacity) {
    capacity = capacity > OUTLET_BUFFER_MIN ? capacity : OUTLET_BUFFER_MIN;
    char *start = malloc(capacity);
    struct outlet_packer *packer = outlet->gzip ? calloc(1, sizeof *packer) : NULL;
    bool can_pack = packer && deflateInit2(&packer->stream, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW_BITS,
                                           GZIP_MEMORY_LEVEL, Z_DEFAULT_STRATEGY) == Z_OK;
    *buffer = (struct outlet_buffer){.start = start, .at = start, .outlet = outlet, .packer = packer};
    if (!start || can_pack != outlet->gzip) {
        outlet_buffer_finish(buffer);
        return false;
    }
    buffer->end = start + capacity;
    return true;
}

void outlet_buffer_finish(struct outlet_buffer *buffer) {
    outlet_flush(buffer);
    if (buffer->packer) {
        deflateEnd(&buffer->packer->stream);
    }
    free(buffer->packer);
    free(buffer->start);
    *buffer = (struct outlet_buffer){0};
}

/* Takes the lock, and says whether `size` more bytes may be written. */
static bool claim(struct outlet_buffer *buffer, uint64_t size) {
    struct outlet *outlet = buffer->outlet;
    if (!buffer->holds_lock) {
        pthread_mutex_lock(&outlet->lock);
        buffer->holds_lock = true;
    }
    if (!outlet->failed && outlet->has_room && !outlet->has_room(outlet->fd, size, &outlet->error)) {
        outlet->failed = true;
    }
    return !outlet->failed;
}

static void fail(struct outlet *outlet) {
    error_errno(&outlet->error, "cannot write the dump");
    outlet->failed = true;
}

static void write_bytes(struct outlet_buffer *buffer, const void *bytes, size_t size) {
    for (size_t done = 0; done < size && claim(buffer, size - done);) {
        ssize_t written = write(buffer->outlet->fd, (const char *)bytes + done, size - done);
        if (written >= 0) {
            done += (size_t)written;
            buffer->outlet->written += (size_t)written;
        } else if (errno != EINTR) {
            fail(buffer->outlet);
        }
    }
}

static void write_member(struct outlet_buffer *buffer, const char *bytes, size_t size) {
    z_stream *stream = &buffer->packer->stream;
    gz_header header = {.comment = (Bytef *)buffer->comment};
    buffer->comment = NULL;
    deflateReset(stream);
    deflateSetHeader(stream, &header);
    stream->next_in = (const Bytef *)bytes;
    stream->avail_in = (uInt)size;
    stream->next_out = buffer->packer->packed;
    stream->avail_out = PACKED_MAX;
    if (deflate(stream, Z_FINISH) == Z_STREAM_END) {
        write_bytes(buffer, buffer->packer->packed, PACKED_MAX - stream->avail_out);
    } else if (claim(buffer, 0)) {
        errno = EIO;
        fail(buffer->outlet);
    }
}

void outlet_spill(struct outlet_buffer *buffer) {
    for (char *from = buffer->start; from < buffer->at && outlet_is_sound(buffer);) {
        size_t size = buffer->at - from < OUTLET_MEMBER_MAX ? (size_t)(buffer->at - from) : OUTLET_MEMBER_MAX;
        if (buffer->packer) {
            write_member(buffer, from, size);
        } else {
            write_bytes(buffer, from, size);
        }
        from += size;
    }
    buffer->at = buffer->start;
}

/* Starts writing what is dirty and frees what has been written, so that a dump takes the same few pages again and
 * again. Gigabytes of page cache would push out the application's, and in a virtual machine fresh memory can cost ten
 * times as much as the copy. A disk that cannot keep up makes this call wait, and is then left to the kernel's pace. */
static void send_on(struct outlet *outlet) {
    int64_t start = clock_ns();
    posix_fadvise(outlet->fd, 0, 0, POSIX_FADV_DONTNEED);
    int64_t lag = outlet->disk_lag_ns + clock_ns() - start - FAST_DISK_NS;
    outlet->disk_lag_ns = lag > 0 ? lag : 0;
}

void outlet_flush(struct outlet_buffer *buffer) {
    outlet_spill(buffer);
    if (!buffer->holds_lock) {
        return;
    }
    struct outlet *outlet = buffer->outlet;
    bool is_due = outlet->written - outlet->sent_on >= SEND_ON_BYTES;
    outlet->sent_on = is_due ? outlet->written : outlet->sent_on;
    buffer->holds_lock = false;
    pthread_mutex_unlock(&outlet->lock);
    if (is_due && outlet->is_new_file && outlet->disk_lag_ns < DISK_LAG_MAX_NS) {
        send_on(outlet);
    }
}

/* NULL stands for zeros. */
static void put_in_pieces(struct outlet_buffer *buffer, const char *bytes, uint64_t size) {
    for (uint64_t done = 0; done < size;) {
        char *at = outlet_room(buffer, 1);
        size_t piece = size - done < outlet_left(buffer) ? size - done : outlet_left(buffer);
        if (bytes) {
            memcpy(at, bytes + done, piece);
        } else {
            memset(at, 0, piece);
        }
        buffer->at += piece;
        done += piece;
    }
}

void outlet_put_long(struct outlet_buffer *buffer, const void *bytes, size_t size) {
    put_in_pieces(buffer, bytes, size);
}

void outlet_put_zeros(struct outlet_buffer *buffer, uint64_t size) {
    if (!buffer->outlet->is_new_file || buffer->packer || size < HOLE_MIN || size <= outlet_left(buffer)) {
        put_in_pieces(buffer, NULL, size);
        return;
    }
    outlet_spill(buffer);
    if (claim(buffer, size) && lseek(buffer->outlet->fd, (off_t)size, SEEK_CUR) < 0) {
        fail(buffer->outlet);
    }
}
