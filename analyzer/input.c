#include "analyzer/input.h"

#include "analyzer/terminal.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#define CHUNK_SIZE (1 << 18)

static bool map_file(struct input *input, int fd, struct error *err) {
    struct stat status;
    if (fstat(fd, &status) != 0) {
        return error_errno(err, "cannot read it");
    }
    input->data = (const uint8_t *)"";
    if (status.st_size > 0) {
        void *data = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
        if (data == MAP_FAILED) {
            return error_errno(err, "cannot map it");
        }
        input->data = data;
        input->size = (size_t)status.st_size;
        input->mapped = true;
    }
    return true;
}

static const char *scratch_directory(void) {
    const char *directory = getenv("TMPDIR");
    return directory && *directory ? directory : "/tmp";
}

static bool scratch_failed(struct error *err) {
    return error_errno(err, "cannot keep a copy in %s (TMPDIR names another place)", scratch_directory());
}

static FILE *open_scratch(void) {
    char path[4096];
    snprintf(path, sizeof path, "%s/gcprof-XXXXXX", scratch_directory());
    int fd = mkostemp(path, O_CLOEXEC);
    if (fd < 0) {
        return NULL;
    }
    unlink(path);
    return fdopen(fd, "w");
}

/* zlib passes bytes through that are not gzipped. */
static bool copy_stream(struct input *input, gzFile stream, FILE *scratch, struct error *err) {
    static char chunk[CHUNK_SIZE];
    uint64_t copied = 0;
    gzbuffer(stream, CHUNK_SIZE / 2);
    for (int size; (size = gzread(stream, chunk, sizeof chunk)) > 0; copied += (uint64_t)size) {
        if (fwrite(chunk, 1, (size_t)size, scratch) != (size_t)size) {
            return scratch_failed(err);
        }
        progress_show("Reading", copied, 0);
    }
    int code = Z_OK;
    gzerror(stream, &code);
    input->cut_off = code == Z_BUF_ERROR;
    if (code == Z_ERRNO) {
        return error_errno(err, "cannot read it");
    }
    if (code != Z_OK && !input->cut_off) {
        return error_set(err, "the gzip data is damaged before offset %lld", (long long)gzoffset(stream));
    }
    return fflush(scratch) == 0 || scratch_failed(err);
}

static bool map_copy(struct input *input, int fd, struct error *err) {
    FILE *scratch = open_scratch();
    if (!scratch) {
        return scratch_failed(err);
    }
    gzFile stream = gzdopen(dup(fd), "rb");
    bool ok = stream ? copy_stream(input, stream, scratch, err) && map_file(input, fileno(scratch), err)
                     : error_errno(err, "cannot read it");
    gzclose(stream);
    fclose(scratch);
    return ok;
}

static bool is_plain_file(int fd) {
    struct stat status;
    uint8_t magic[2] = {0};
    return fstat(fd, &status) == 0 && S_ISREG(status.st_mode) && lseek(fd, 0, SEEK_CUR) == 0 &&
           pread(fd, magic, sizeof magic, 0) >= 0 && memcmp(magic, "\x1f\x8b", sizeof magic) != 0;
}

bool input_open(struct input *input, const char *path, struct error *err) {
    bool is_stdin = strcmp(path, "-") == 0;
    *input = (struct input){.name = is_stdin ? "stdin" : path};
    int fd = is_stdin ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0) {
        return error_errno(err, "%s", input->name);
    }
    bool ok = is_plain_file(fd) ? map_file(input, fd, err) : map_copy(input, fd, err);
    close(fd);
    return ok || error_prefix(err, "%s", input->name);
}

void input_close(struct input *input) {
    if (input->mapped) {
        munmap((void *)input->data, input->size);
    }
    *input = (struct input){0};
}

void input_release(const struct input *input, size_t offset, size_t size) {
    size_t start = offset - offset % (size_t)getpagesize();
    if (input->mapped && offset < input->size) {
        size = size < input->size - offset ? size : input->size - offset;
        madvise((void *)(input->data + start), offset + size - start, MADV_DONTNEED);
    }
}
