#include "agent/files.h"

#include "common/clock.h"
#include "common/vec.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <unistd.h>

/* What is left to the application: a twentieth of the disk, up to this much. */
#define RESERVE_MAX (UINT64_C(256) << 20)
#define RESERVE_SHARE 20

static const struct {
    const char *suffix;
    enum file_kind kind;
} suffixes[] = {
    {".jsonl", FILE_RECORDING},
    {".prom", FILE_METRICS},
    {".hprof", FILE_HPROF},
    {".hprof.gz", FILE_HPROF_GZ},
};

enum file_kind file_kind(const char *name) {
    size_t length = strlen(name);
    for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
        size_t wanted = strlen(suffixes[i].suffix);
        if (length >= wanted && strcmp(name + length - wanted, suffixes[i].suffix) == 0) {
            return suffixes[i].kind;
        }
    }
    return FILE_TEXT;
}

bool file_is_hprof(const char *name) {
    return file_kind(name) == FILE_HPROF || file_kind(name) == FILE_HPROF_GZ;
}

static time_t start_time;

__attribute__((constructor)) static void note_start_time(void) {
    start_time = time(NULL);
}

/* Spelled as in the names of the JVM's own log files. */
static int print_start_time(char *out, size_t room) {
    char text[32];
    struct tm local;
    strftime(text, sizeof text, "%Y-%m-%d_%H-%M-%S", localtime_r(&start_time, &local));
    return snprintf(out, room, "%s", text);
}

bool file_expand(struct path *path, const char *pattern, uint64_t gen, struct error *err) {
    size_t length = 0;
    path->text[0] = '\0';
    for (const char *at = pattern; *at; at++) {
        char *end = path->text + length;
        size_t room = sizeof path->text - length;
        int escape = at[0] == '%' && at[1] && strchr("ptn%", at[1]) ? *++at : 0;
        if (escape == 't') {
            length += (size_t)print_start_time(end, room);
        } else if (escape == 'p' || escape == 'n') {
            length += (size_t)snprintf(end, room, "%" PRIu64, escape == 'p' ? (uint64_t)getpid() : gen);
        } else {
            length += (size_t)snprintf(end, room, "%c", *at);
        }
        if (length >= sizeof path->text) {
            return error_set(err, "%.60s...: the name is too long", pattern);
        }
    }
    return true;
}

bool file_varies(const char *pattern) {
    for (const char *at = strchr(pattern, '%'); at && at[1]; at = strchr(at + 2, '%')) {
        if (at[1] == 'n') {
            return true;
        }
    }
    return false;
}

/* Opening /dev/stderr anew would give a redirected one a second position, and fails on a socket. */
static int named_descriptor(const char *name) {
    static const char *const folders[] = {"/dev/fd/", "/proc/self/fd/"};
    for (size_t i = 0; i < COUNT_OF(folders); i++) {
        if (strncmp(name, folders[i], strlen(folders[i])) == 0) {
            const char *digits = name + strlen(folders[i]);
            char *end;
            long fd = strtol(digits, &end, 10);
            return end > digits && !*end && fd <= INT_MAX ? (int)fd : -1;
        }
    }
    return strcmp(name, "/dev/stderr") == 0 ? STDERR_FILENO : strcmp(name, "/dev/stdout") == 0 ? STDOUT_FILENO : -1;
}

bool file_is_stream(const char *name) {
    struct stat status;
    return named_descriptor(name) >= 0 ||
           (stat(name, &status) == 0 && (S_ISFIFO(status.st_mode) || S_ISCHR(status.st_mode)));
}

/* In a JVM that was started with stderr closed, the file would take its number, and get the application's errors. */
static int open_high(const char *name, int flags, mode_t mode) {
    int fd = open(name, flags | O_CLOEXEC, mode);
    if (fd < 0 || fd > STDERR_FILENO) {
        return fd;
    }
    int high = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    close(fd);
    return high;
}

int file_open_stream(const char *name, struct error *err) {
    int named = named_descriptor(name);
    if (named == STDERR_FILENO) {
        return named;
    }
    int fd = named >= 0 ? fcntl(named, F_DUPFD_CLOEXEC, STDERR_FILENO + 1) : open_high(name, O_WRONLY | O_NOCTTY, 0);
    if (fd < 0) {
        error_errno(err, "cannot write %s", name);
    }
    return fd;
}

static const char *base_name(const char *name) {
    const char *slash = strrchr(name, '/');
    return slash ? slash + 1 : name;
}

static bool fits(int length) {
    errno = ENAMETOOLONG;
    return length < PATH_MAX;
}

static bool number_name(struct path *numbered, const char *name, unsigned number) {
    if (number == 0) {
        return fits(snprintf(numbered->text, PATH_MAX, "%s", name));
    }
    const char *base = base_name(name), *end = base + strlen(base);
    const char *dot = file_kind(base) == FILE_HPROF_GZ ? end - strlen(".hprof.gz") : strrchr(base, '.');
    if (!dot || (dot == base && file_kind(base) == FILE_TEXT)) {
        dot = end;
    }
    return fits(snprintf(numbered->text, PATH_MAX, "%.*s.%u%s", (int)(dot - name), name, number, dot));
}

/* A folder is taken for a slip, not for a name in use. */
static bool names_a_file(const char *name) {
    struct stat status;
    bool is_folder = !*base_name(name) || (stat(name, &status) == 0 && S_ISDIR(status.st_mode));
    errno = *name ? EISDIR : ENOENT;
    return !is_folder;
}

int file_create(struct path *path, unsigned *number, mode_t mode, struct error *err) {
    struct path name;
    for (; names_a_file(path->text) && number_name(&name, path->text, *number); ++*number) {
        int fd = open_high(name.text, O_WRONLY | O_APPEND | O_CREAT | O_EXCL, mode);
        if (fd >= 0) {
            *path = name;
            return fd;
        }
        if (errno != EEXIST) {
            break;
        }
    }
    error_errno(err, "cannot write %s", path->text);
    return -1;
}

bool file_probe(const char *pattern, struct error *err) {
    struct path path;
    if (!file_expand(&path, pattern, 0, err)) {
        return false;
    }
    if (file_is_stream(path.text)) {
        int named = named_descriptor(path.text);
        return (named >= 0 ? fcntl(named, F_GETFD) : access(path.text, W_OK)) >= 0 ||
               error_errno(err, "cannot write %s", path.text);
    }
    struct draft draft;
    bool writable = draft_init(&draft, path.text, S_IRUSR | S_IWUSR, err);
    draft_finish(&draft);
    return writable;
}

static uint64_t excess(uint64_t amount, uint64_t over) {
    return amount > over ? amount - over : 0;
}

uint64_t file_room(int fd) {
    struct stat status;
    if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode)) {
        return UINT64_MAX;
    }
    uint64_t room = UINT64_MAX;
    struct statfs disk;
    if (fstatfs(fd, &disk) == 0 && disk.f_blocks > 0) {
        uint64_t reserve = disk.f_blocks * (uint64_t)disk.f_frsize / RESERVE_SHARE;
        room = excess(disk.f_bavail * (uint64_t)disk.f_frsize, reserve < RESERVE_MAX ? reserve : RESERVE_MAX);
    }
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY) {
        uint64_t allowed = excess(limit.rlim_cur, (uint64_t)status.st_size);
        room = allowed < room ? allowed : room;
    }
    return room;
}

bool file_write(int fd, const void *bytes, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t written = write(fd, (const char *)bytes + done, size - done);
        if (written >= 0) {
            done += (size_t)written;
        } else if (errno == EAGAIN) {
            poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, -1);
        } else if (errno != EINTR) {
            return false;
        }
    }
    return true;
}

/* A name beside the final one that no other process or thread has, and no pattern such as *.prom matches. */
static bool choose_hidden_name(struct draft *draft) {
    const char *name = draft->path.text;
    return fits(snprintf(draft->hidden.text, PATH_MAX, "%.*s.gcprof-%d-%" PRIx64 ".part", (int)(base_name(name) - name),
                         name, gettid(), clock_ns()));
}

static int open_draft(struct draft *draft, mode_t mode) {
    const char *name = draft->path.text;
    struct path folder;
    if (!fits(snprintf(folder.text, PATH_MAX, "%.*s.", (int)(base_name(name) - name), name))) {
        return -1;
    }
    int fd = open(folder.text, O_TMPFILE | O_RDWR | O_CLOEXEC, mode);
    if (fd < 0 && choose_hidden_name(draft)) {
        fd = open(draft->hidden.text, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    }
    return fd;
}

bool draft_init(struct draft *draft, const char *path, mode_t mode, struct error *err) {
    draft->fd = -1;
    draft->hidden.text[0] = '\0';
    if (names_a_file(path) && number_name(&draft->path, path, 0) && strlen(base_name(path)) <= NAME_MAX) {
        draft->fd = open_draft(draft, mode);
    }
    if (draft->fd < 0) {
        draft->hidden.text[0] = '\0';
        return error_errno(err, "cannot write %.300s", path);
    }
    return true;
}

/* Fails with EEXIST where the name is taken. */
static bool give_name(struct draft *draft, const char *name) {
    if (!draft->hidden.text[0]) {
        char self[32];
        snprintf(self, sizeof self, "/proc/self/fd/%d", draft->fd);
        return linkat(AT_FDCWD, self, AT_FDCWD, name, AT_SYMLINK_FOLLOW) == 0;
    }
    /* NFS has only the first of these, and FAT and many FUSE file systems only the second. */
    return link(draft->hidden.text, name) == 0 ||
           (errno != EEXIST && renameat2(AT_FDCWD, draft->hidden.text, AT_FDCWD, name, RENAME_NOREPLACE) == 0);
}

bool draft_publish(struct draft *draft, struct error *err) {
    struct path name;
    for (unsigned number = 0; number_name(&name, draft->path.text, number); number++) {
        if (give_name(draft, name.text)) {
            draft->path = name;
            return true;
        }
        if (errno != EEXIST) {
            break;
        }
    }
    return error_errno(err, "cannot write %s", draft->path.text);
}

bool draft_replace(struct draft *draft, struct error *err) {
    bool named = draft->hidden.text[0];
    if (!named && choose_hidden_name(draft)) {
        struct path name = draft->hidden;
        draft->hidden.text[0] = '\0';
        named = give_name(draft, name.text);
        draft->hidden = name;
    }
    if (!named || rename(draft->hidden.text, draft->path.text) != 0) {
        return error_errno(err, "cannot write %s", draft->path.text);
    }
    draft->hidden.text[0] = '\0';
    return true;
}

void draft_finish(struct draft *draft) {
    if (draft->fd >= 0) {
        close(draft->fd);
        if (draft->hidden.text[0]) {
            unlink(draft->hidden.text);
        }
    }
    draft->fd = -1;
}
