#include "agent/destination.h"

#include "agent/parts.h"
#include "common/prometheus.h"
#include "common/recording_writer.h"
#include "common/text_table.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

struct destination {
    enum file_kind kind;
    struct spool *spool;
    destination_complaint *complain;

    /* The caller's side. */
    struct recording_writer *recording;
    uint64_t part, part_size, part_gen;

    /* The writer thread's side. */
    struct parts parts;
    bool has_gap;

    _Atomic uint64_t lost_tables;
    atomic_bool must_stand_alone, has_complained;
    char pattern[];
};

static _Atomic uint64_t all_lost_tables;

static void lose(struct destination *destination, enum chunk_kind kind, const char *cause) {
    if (kind == CHUNK_TABLE) {
        destination->lost_tables++;
        all_lost_tables++;
        destination->must_stand_alone = true;
    }
    if (kind != CHUNK_MESSAGE && cause && !atomic_exchange(&destination->has_complained, true)) {
        destination->complain(cause);
    }
}

static void lose_unqueued(struct destination *destination, enum chunk_kind kind) {
    struct error cause;
    error_set(&cause, "%s: %s", destination->pattern,
              spool_is_full(destination->spool) ? "writing is too slow" : "out of memory or threads");
    lose(destination, kind, cause.text);
}

static void write_chunk(void *context, const struct chunk *chunk, bool more) {
    struct destination *destination = context;
    struct error err;
    if (destination->kind == FILE_METRICS && !destination->parts.is_stream) {
        if (!more && !parts_replace(&destination->parts, chunk, &err)) {
            lose(destination, chunk->kind, err.text);
        }
    } else if (destination->has_gap && !chunk->stands_alone) {
        lose(destination, chunk->kind, NULL);
    } else {
        destination->has_gap = !parts_append(&destination->parts, chunk, &err);
        if (destination->has_gap) {
            lose(destination, chunk->kind, err.text);
        }
    }
}

static void release(void *context) {
    struct destination *destination = context;
    parts_finish(&destination->parts);
    recording_writer_destroy(destination->recording);
    free(destination);
}

struct destination *destination_create(const char *pattern, mode_t mode, bool at_once, destination_complaint *complain,
                                       struct error *err) {
    static const struct spool_sink sink = {.write = write_chunk, .finish = release};
    struct destination *destination = calloc(1, sizeof *destination + strlen(pattern) + 1);
    if (!destination) {
        error_no_memory(err);
        return NULL;
    }
    memcpy(destination->pattern, pattern, strlen(pattern) + 1);
    destination->kind = file_kind(pattern);
    destination->complain = complain;
    destination->must_stand_alone = true;
    parts_init(&destination->parts, destination->pattern, mode);
    bool recorded = destination->kind == FILE_RECORDING;
    destination->recording = recorded ? recording_writer_create() : NULL;
    destination->spool = !recorded || destination->recording ? spool_create(&sink, destination) : NULL;
    if (!destination->spool) {
        release(destination);
        error_no_memory(err);
        return NULL;
    }
    bool is_plain = !destination->parts.is_stream && destination->kind != FILE_METRICS && !file_varies(pattern);
    if (at_once && is_plain && !parts_open(&destination->parts, 0, err)) {
        destination_destroy(destination);
        return NULL;
    }
    return destination;
}

void destination_destroy(struct destination *destination) {
    if (destination) {
        spool_destroy(destination->spool);
    }
}

const char *destination_pattern(const struct destination *destination) {
    return destination->pattern;
}

/* Starts a new part if the chunk does not belong in the current one. */
static bool rotate(struct destination *destination, const struct options *options, uint64_t gen, size_t size) {
    bool too_large = options->maxsize && destination->part_size + size > options->maxsize;
    bool other_gen = gen != destination->part_gen && file_varies(destination->pattern);
    bool due = destination->part_size > 0 && !destination->parts.is_stream && (too_large || other_gen);
    if (due) {
        destination->part++;
        destination->part_size = 0;
    }
    destination->part_gen = gen;
    destination->parts.keep = options->keep;
    return due;
}

static void push(struct destination *destination, struct chunk chunk) {
    chunk.part = destination->part;
    if (spool_push(destination->spool, chunk)) {
        destination->part_size += chunk.size;
    } else {
        lose_unqueued(destination, chunk.kind);
    }
}

static bool format_table(struct destination *destination, const struct table_view *view, const struct census_run *run,
                         const struct census *census, struct chunk *chunk) {
    free(chunk->bytes);
    chunk->bytes = NULL;
    FILE *out = open_memstream(&chunk->bytes, &chunk->size);
    if (!out) {
        return false;
    }
    bool printed;
    if (destination->kind == FILE_RECORDING) {
        if (chunk->stands_alone) {
            recording_writer_start_part(destination->recording);
        }
        printed = recording_write(destination->recording, out, run, census);
    } else {
        printed = destination->kind == FILE_METRICS ? prometheus_print(out, run, census, view)
                                                    : text_table_print(out, census, view);
    }
    return fclose(out) == 0 && printed && chunk->bytes;
}

void destination_table(struct destination *destination, const struct options *options, const struct census_run *run,
                       const struct census *census) {
    struct census own = *census;
    own.lost_tables += destination->lost_tables;
    struct chunk chunk = {.kind = CHUNK_TABLE, .gen = census->event.gen};
    chunk.stands_alone = atomic_exchange(&destination->must_stand_alone, false) || !destination->recording;
    bool formatted = !spool_is_full(destination->spool) && format_table(destination, &options->view, run, &own, &chunk);
    if (formatted && rotate(destination, options, chunk.gen, chunk.size) && !chunk.stands_alone) {
        chunk.stands_alone = true;
        formatted = format_table(destination, &options->view, run, &own, &chunk);
    }
    if (formatted) {
        push(destination, chunk);
    } else {
        free(chunk.bytes);
        lose_unqueued(destination, CHUNK_TABLE);
    }
}

void destination_dump(struct destination *destination, const struct options *options, int fd, uint64_t gen) {
    struct stat status;
    int own = fstat(fd, &status) == 0 ? fcntl(fd, F_DUPFD_CLOEXEC, 3) : -1;
    if (own < 0) {
        struct error cause;
        error_errno(&cause, "cannot write %s", destination->pattern);
        lose(destination, CHUNK_DUMP, cause.text);
        return;
    }
    size_t size = (size_t)status.st_size;
    rotate(destination, options, gen, size);
    push(destination, (struct chunk){.kind = CHUNK_DUMP, .fd = own, .size = size, .gen = gen, .stands_alone = true});
}

bool destination_message(struct destination *destination, const char *text) {
    struct chunk chunk = {.kind = CHUNK_MESSAGE, .bytes = strdup(text), .size = strlen(text), .stands_alone = true};
    return chunk.bytes && spool_push(destination->spool, chunk);
}

bool destination_is_stalled(const struct destination *destination) {
    return spool_is_full(destination->spool);
}

uint64_t destination_losses(void) {
    return all_lost_tables;
}
