#include "analyzer/jvm/process.h"

#include "common/format.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <grp.h>
#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* A script that has just started a JVM may be quicker than its launcher. */
#define START_TRIES 50
#define START_TRY_US 20000

static int open_entry(const struct process *process, const char *name, int flags) {
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/%s", process->pid, name);
    return open(path, flags | O_CLOEXEC);
}

/* The first line that holds the text, or NULL. The caller frees it. */
static char *create_line(const struct process *process, const char *name, const char *text) {
    int fd = open_entry(process, name, O_RDONLY);
    FILE *file = fd < 0 ? NULL : fdopen(fd, "r");
    if (!file) {
        return NULL;
    }
    char *line = NULL;
    size_t capacity = 0;
    ssize_t length;
    while ((length = getline(&line, &capacity, file)) >= 0 && !memmem(line, (size_t)length, text, strlen(text))) {
    }
    fclose(file);
    if (length < 0) {
        free(line);
        return NULL;
    }
    return line;
}

bool process_mentions(const struct process *process, const char *file, const char *text) {
    char *line = create_line(process, file, text);
    bool found = line != NULL;
    free(line);
    return found;
}

/* The last number on a line of the status. Of user ids that is the one for files, and of pids the innermost. */
static uint64_t status_number(const struct process *process, const char *label, int base, uint64_t otherwise) {
    char *line = create_line(process, "status", label);
    uint64_t number = line ? strtoull(strrchr(line, '\t'), NULL, base) : otherwise;
    free(line);
    return number;
}

bool process_catches(const struct process *process, int signal_number) {
    return status_number(process, "SigCgt:\t", 16, 0) >> (signal_number - 1) & 1;
}

bool process_has_thread(const struct process *process, const char *name) {
    char pattern[64];
    int prefix = snprintf(pattern, sizeof pattern, "/proc/%d/task/*/comm", process->pid) - (int)strlen("task/*/comm");
    glob_t threads = {0};
    bool found = false;
    glob(pattern, GLOB_NOSORT, NULL, &threads);
    for (size_t i = 0; i < threads.gl_pathc && !found; i++) {
        found = process_mentions(process, threads.gl_pathv[i] + prefix, name);
    }
    globfree(&threads);
    return found;
}

static bool is_jvm(const struct process *process) {
    for (int i = 0; i < START_TRIES; i++) {
        if (process_mentions(process, "maps", "/libjvm.so")) {
            return true;
        }
        usleep(START_TRY_US);
    }
    return false;
}

bool process_init(struct process *process, const char *pid, struct error *err) {
    *process = (struct process){.root = -1};
    uint64_t number;
    if (!parse_count(pid, &number) || number == 0 || number > INT_MAX) {
        return error_set(err, "\"%s\" is not a process id", pid);
    }
    process->pid = (int)number;
    if (status_number(process, "Tgid:\t", 10, 0) != number || process_mentions(process, "status", "State:\tZ")) {
        return error_set(err, "there is no process %d", process->pid);
    }
    if (process_mentions(process, "status", "State:\tT")) {
        return error_set(err, "process %d is stopped, so it cannot answer", process->pid);
    }
    process->inner_pid = (int)status_number(process, "NStgid:\t", 10, number);
    process->uid = (uid_t)status_number(process, "Uid:\t", 10, 0);
    process->gid = (gid_t)status_number(process, "Gid:\t", 10, 0);
    if (geteuid() != 0 && geteuid() != process->uid) {
        return error_set(err, "process %d belongs to user %u; run this as that user or as root", process->pid,
                         process->uid);
    }
    process->root = open_entry(process, "root", O_PATH | O_DIRECTORY);
    if (process->root < 0) {
        return error_errno(err, "cannot look into process %d; try as its own user and group", process->pid);
    }
    char plain[16];
    snprintf(plain, sizeof plain, "%d", process->pid);
    process->pid_namespace = channel_pid_namespace(plain);
    return is_jvm(process) || error_set(err, "process %d is not a JVM", process->pid);
}

void process_finish(struct process *process) {
    if (process->root >= 0) {
        close(process->root);
    }
    process->root = -1;
    if (geteuid() != getuid() && (seteuid(getuid()) != 0 || setegid(getgid()) != 0)) {
        errno = 0; /* Only the exit is left to do. */
    }
}

static bool same_file(const struct stat *a, const struct stat *b) {
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static bool enter_namespace(const struct process *process, const char *entry) {
    char own[32];
    snprintf(own, sizeof own, "/proc/self/%s", entry);
    struct stat ours, theirs;
    int fd = open_entry(process, entry, O_RDONLY);
    if (fd < 0) {
        return errno == ENOENT; /* The kernel has no such namespaces. */
    }
    bool entered = (stat(own, &ours) == 0 && fstat(fd, &theirs) == 0 && same_file(&ours, &theirs)) || setns(fd, 0) == 0;
    close(fd);
    return entered;
}

bool process_join(const struct process *process, struct error *err) {
    if (geteuid() == 0 && process->uid != 0) {
        return (enter_namespace(process, "ns/net") && setgroups(0, NULL) == 0 && setegid(process->gid) == 0 &&
                seteuid(process->uid) == 0) ||
               error_errno(err, "cannot act as the user of process %d, in its network namespace", process->pid);
    }
    /* The owner of a rootless container gains the right to its network by entering its user namespace. */
    return enter_namespace(process, "ns/net") ||
           (enter_namespace(process, "ns/user") && enter_namespace(process, "ns/net")) ||
           error_errno(err, "cannot enter the network namespace of process %d", process->pid);
}

bool process_shares(const struct process *process, const char *path) {
    struct stat ours, theirs;
    return stat(path, &ours) == 0 && fstatat(process->root, path + 1, &theirs, AT_EMPTY_PATH) == 0 &&
           same_file(&ours, &theirs);
}

char *process_create_shared_folder(const struct process *process, const char *folder) {
    char path[PATH_MAX];
    char *escaped = realpath(folder, path) && process_shares(process, path) ? calloc(2, strlen(path) + 1) : NULL;
    for (size_t from = 0, to = 0; escaped && path[from]; from++) {
        escaped[to++] = path[from];
        if (path[from] == '%') {
            escaped[to++] = '%';
        }
    }
    return escaped;
}

bool process_is_peer(const struct process *process, int socket) {
    struct ucred peer;
    return channel_peer(socket, &peer) && peer.pid == process->pid;
}

struct channel_name process_channel(const struct process *process, enum channel_role role) {
    return (struct channel_name){.role = role, .pid_namespace = process->pid_namespace, .pid = process->inner_pid};
}
