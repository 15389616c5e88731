#include "analyzer/destination.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool names_file(const char *path, const struct stat *file) {
    struct stat other;
    return stat(path, &other) == 0 && other.st_dev == file->st_dev && other.st_ino == file->st_ino;
}

static bool is_an_input(const struct stat *file, char *const *inputs) {
    bool found = false;
    for (; inputs && *inputs && !found; inputs++) {
        const char *at = strrchr(*inputs, '@');
        char *path = at ? strndup(*inputs, (size_t)(at - *inputs)) : NULL;
        found = names_file(*inputs, file) || (path && names_file(path, file));
        free(path);
    }
    return found;
}

bool destination_open(struct destination *destination, const char *path, char *const *inputs, struct error *err) {
    *destination = (struct destination){.file = stdout, .path = "stdout"};
    if (!path || strcmp(path, "-") == 0) {
        return true;
    }
    *destination = (struct destination){.path = path};
    struct stat existing;
    if (stat(path, &existing) == 0 && is_an_input(&existing, inputs)) {
        return error_set(err, "%s: the output would replace an input", path);
    }
    /* A rename would replace a device, a pipe or a link instead of writing through it. */
    if (lstat(path, &existing) == 0 && !S_ISREG(existing.st_mode)) {
        destination->file = fopen(path, "we");
    } else if (asprintf(&destination->temporary, "%s.%d.part", path, getpid()) >= 0) {
        destination->file = fopen(destination->temporary, "wxe");
    } else {
        destination->temporary = NULL;
    }
    return destination->file || error_errno(err, "cannot write %s", path);
}

bool destination_commit(struct destination *destination, struct error *err) {
    if (fflush(destination->file) != 0 || ferror(destination->file) ||
        (destination->temporary && rename(destination->temporary, destination->path) != 0)) {
        return error_errno(err, "cannot write %s", destination->path);
    }
    free(destination->temporary);
    destination->temporary = NULL;
    return true;
}

void destination_finish(struct destination *destination) {
    if (destination->file && destination->file != stdout) {
        fclose(destination->file);
        if (destination->temporary) {
            unlink(destination->temporary);
        }
    }
    free(destination->temporary);
    *destination = (struct destination){0};
}
