#include "agent/parts.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define COPY_SIZE ((size_t)256 << 10)

void parts_init(struct parts *parts, const char *pattern, mode_t mode) {
    *parts = (struct parts){.pattern = pattern, .is_stream = file_is_stream(pattern), .mode = mode, .fd = -1};
}

static const char *current_name(const struct parts *parts) {
    return parts->names.count ? parts->names.items[parts->names.count - 1] : parts->pattern;
}

static void close_part(struct parts *parts) {
    if (parts->fd > STDERR_FILENO) {
        close(parts->fd);
        if (parts->size == 0 && parts->names.count > 0) {
            unlink(current_name(parts));
            free(parts->names.items[--parts->names.count]);
            parts->number--;
        }
    }
    parts->fd = -1;
    parts->size = 0;
}

void parts_finish(struct parts *parts) {
    close_part(parts);
    VEC_EACH (name, &parts->names) {
        free(*name);
    }
    vec_finish(&parts->names);
}

/* Without `keep` the old names are only forgotten. */
static void drop_old_parts(struct parts *parts) {
    uint64_t keep = parts->keep;
    while (parts->names.count > (keep ? keep : 1)) {
        if (keep) {
            unlink(parts->names.items[0]);
        }
        free(parts->names.items[0]);
        memmove(parts->names.items, parts->names.items + 1, --parts->names.count * sizeof(char *));
    }
}

static bool create_part(struct parts *parts, uint64_t gen, struct error *err) {
    struct path path;
    /* Numbers only rise, so that the parts sort by age after `keep` has freed the first names. */
    unsigned number = file_varies(parts->pattern) ? 0 : parts->number;
    int fd = file_expand(&path, parts->pattern, gen, err) ? file_create(&path, &number, parts->mode, err) : -1;
    if (fd < 0) {
        return false;
    }
    char *name = strdup(path.text);
    if (!name || !vec_push(&parts->names, name)) {
        free(name);
        close(fd);
        unlink(path.text);
        return error_no_memory(err);
    }
    parts->fd = fd;
    parts->number = number + 1;
    return true;
}

bool parts_open(struct parts *parts, uint64_t gen, struct error *err) {
    if (parts->fd < 0 && parts->is_stream) {
        parts->fd = file_open_stream(parts->pattern, err);
        return parts->fd >= 0;
    }
    return parts->fd >= 0 || create_part(parts, gen, err);
}

static bool copy(int from, int to, size_t size) {
    char *buffer = malloc(COPY_SIZE);
    size_t done = 0;
    while (buffer && done < size) {
        ssize_t count = pread(from, buffer, COPY_SIZE, (off_t)done);
        if (count <= 0 || !file_write(to, buffer, (size_t)count)) {
            break;
        }
        done += (size_t)count;
    }
    free(buffer);
    return done >= size;
}

static bool write_chunk(int fd, const char *name, const struct chunk *chunk, struct error *err) {
    /* The line that says a disk is nearly full may have to go to that very disk. */
    if (chunk->kind != CHUNK_MESSAGE && chunk->size > file_room(fd)) {
        return error_set(err, "%s: the disk is nearly full, or the file is at its size limit", name);
    }
    bool whole =
        chunk->kind == CHUNK_DUMP ? copy(chunk->fd, fd, chunk->size) : file_write(fd, chunk->bytes, chunk->size);
    return whole || error_errno(err, "cannot write %s", name);
}

bool parts_append(struct parts *parts, const struct chunk *chunk, struct error *err) {
    if (chunk->part != parts->part && !parts->is_stream) {
        close_part(parts);
        parts->part = chunk->part;
    }
    if (!parts_open(parts, chunk->gen, err)) {
        return false;
    }
    if (chunk->kind == CHUNK_DUMP && !parts->is_stream) {
        fchmod(parts->fd, S_IRUSR | S_IWUSR);
    }
    /* Asked afresh, since somebody may have emptied the file, as logrotate does. */
    off_t end = parts->is_stream ? -1 : lseek(parts->fd, 0, SEEK_END);
    if (!write_chunk(parts->fd, current_name(parts), chunk, err)) {
        if (end >= 0 && ftruncate(parts->fd, end) != 0) {
            close_part(parts);
        }
        return false;
    }
    parts->size += chunk->size;
    drop_old_parts(parts);
    return true;
}

bool parts_replace(const struct parts *parts, const struct chunk *chunk, struct error *err) {
    struct path path;
    struct draft draft = {.fd = -1};
    bool replaced = file_expand(&path, parts->pattern, chunk->gen, err) &&
                    draft_init(&draft, path.text, parts->mode, err) && write_chunk(draft.fd, path.text, chunk, err) &&
                    draft_replace(&draft, err);
    draft_finish(&draft);
    return replaced;
}
