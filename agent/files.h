/* How the agent names and creates files: never over another one, never inherited by a subprocess, and never so that
 * they fill a disk. A taken name gets a number before its extension: app.jsonl, app.1.jsonl, heap.2.hprof.gz. */
#pragma once

#include "common/error.h"

#include <limits.h>
#include <stdint.h>
#include <sys/types.h>

enum file_kind {
    FILE_TEXT,
    FILE_RECORDING,
    FILE_METRICS,
    FILE_HPROF,
    FILE_HPROF_GZ,
};

struct path {
    char text[PATH_MAX];
};

enum file_kind file_kind(const char *name);
bool file_is_hprof(const char *name);
/* Replaces %p, %t, %n and %%. Any other percent sign stands for itself. */
bool file_expand(struct path *path, const char *pattern, uint64_t gen, struct error *err);
/* Whether the pattern holds %n. */
bool file_varies(const char *pattern);
/* Whether the name is a pipe, a device or an open descriptor such as /dev/stderr. Those are written as they are. */
bool file_is_stream(const char *name);
/* Returns a descriptor, or -1. Opening a pipe waits for its reader. Stderr is returned as it is, not to be closed,
 * so that it follows the application's redirections. */
int file_open_stream(const char *name, struct error *err);
/* Creates the first free one of the names from `*number` on, where 0 is the plain name. Updates the path and the
 * number to those taken. Returns a descriptor, or -1. */
int file_create(struct path *path, unsigned *number, mode_t mode, struct error *err);
/* Checks that a file of this pattern could be written, and leaves nothing behind. */
bool file_probe(const char *pattern, struct error *err);

/* How many more bytes the file may take, short of a reserve on its disk and of the process's limit on file sizes.
 * UINT64_MAX for a stream. It only makes system calls, as does `file_write`, so a forked child may use both. */
uint64_t file_room(int fd);
/* Writes everything, or returns false and sets errno. It waits where the descriptor is non-blocking. */
bool file_write(int fd, const void *bytes, size_t size);

/* A file that gets its name only when it is whole. Until then it has none, so nothing is left if the process dies;
 * on a file system that cannot do that, it has a hidden one. */
struct draft {
    int fd; /* Open for reading and writing. */
    struct path path, hidden;
};

bool draft_init(struct draft *draft, const char *path, mode_t mode, struct error *err);
/* Gives it the first free name, which `draft->path` then holds. */
bool draft_publish(struct draft *draft, struct error *err);
/* Puts it in the place of any file of its name, in one step. */
bool draft_replace(struct draft *draft, struct error *err);
/* Closes it, and discards it unless it has its name. Safe after a failed `draft_init`. */
void draft_finish(struct draft *draft);
