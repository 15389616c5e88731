/* A JVM listens on /tmp/.java_pidN once it has had SIGQUIT while the file .attach_pidN existed. A request is five
 * strings: the protocol's version, a command and three arguments. The reply is a status line and text. */
#include "analyzer/jvm/load.h"

#include "analyzer/jvm/client.h"
#include "common/clock.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_ARGUMENT 1024
#define PATIENCE_S 15
#define POLL_US 5000

static int connect_to_jvm(const struct process *process) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d/tmp/.java_pid%d", process->root,
             process->inner_pid);
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fd >= 0 && (connect(fd, (struct sockaddr *)&address, sizeof address) != 0 || !process_is_peer(process, fd))) {
        close(fd);
        return -1;
    }
    return fd;
}

/* SIGQUIT ends a JVM that has no handler for it yet, and one that is still starting may miss it. */
static int signal_and_connect(const struct process *process) {
    int64_t deadline = clock_ns() + PATIENCE_S * NS_PER_S, next_signal = 0, pause = 2 * NS_PER_S;
    int fd;
    while ((fd = connect_to_jvm(process)) < 0 && clock_ns() < deadline && kill(process->pid, 0) == 0) {
        if (clock_ns() >= next_signal && process_catches(process, SIGQUIT) &&
            process_has_thread(process, "Signal Disp")) {
            kill(process->pid, SIGQUIT);
            next_signal = clock_ns() + pause;
            pause *= 4;
        }
        usleep(POLL_US);
    }
    return fd;
}

static int wake_listener(const struct process *process, struct error *err) {
    /* Such a JVM would answer the signal with a thread dump on its stdout. */
    const char *disabled = "-XX:+DisableAttachMechanism";
    if (process_mentions(process, "cmdline", disabled) || process_mentions(process, "environ", disabled)) {
        error_set(err, "the JVM runs with %s", disabled);
        return -1;
    }
    char trigger[64];
    snprintf(trigger, sizeof trigger, "tmp/.attach_pid%d", process->inner_pid);
    int file =
        openat(process->root, trigger, O_WRONLY | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (file < 0) {
        error_errno(err, "attaching needs a writable /tmp in the JVM's file system");
        return -1;
    }
    close(file);
    int fd = signal_and_connect(process);
    unlinkat(process->root, trigger, 0);
    if (fd < 0) {
        error_set(err, "the JVM does not answer: it has ended, is stopped or hung, or has attaching switched off");
    }
    return fd;
}

static bool copy_library(const struct process *process, int library, const char *path, struct error *err) {
    int copy = openat(process->root, path + 1, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IXUSR);
    ssize_t count = -1;
    while (copy >= 0 && (count = sendfile(copy, library, NULL, INT_MAX)) > 0) {
    }
    bool copied = count == 0 || error_errno(err, "cannot copy the agent into the JVM's /tmp");
    if (copy >= 0) {
        close(copy);
    }
    return copied;
}

/* A JVM reports only a number for an agent that fails, so the agent sends its reason on the side. */
static bool judge_reply(const struct process *process, char *reply, int refusals, struct error *err) {
    char *text = reply + strcspn(reply, "\n");
    text += strspn(text, "\n");
    if (strcmp(text, "return code: 0\n") == 0) {
        return true;
    }
    int refusal = accept4(refusals, NULL, NULL, SOCK_CLOEXEC);
    if (refusal >= 0 && process_is_peer(process, refusal)) {
        free(client_receive(refusal, err));
        return false;
    }
    if (refusal >= 0) {
        close(refusal);
    }
    for (char *at = text; (at = strchr(at, '\n'));) {
        *at = at[1] ? ' ' : '\0';
    }
    return error_set(err, "the JVM did not load the agent: %s", *text ? text : "it gave no reason");
}

static bool request_load(const struct process *process, int socket, const char *path, const char *options,
                         struct error *err) {
    int refusals = channel_listen(process_channel(process, CHANNEL_REFUSAL), SOCK_NONBLOCK);
    char buffer[3 * MAX_ARGUMENT];
    int length = snprintf(buffer, sizeof buffer, "1%cload%c%s%ctrue%c%s", 0, 0, path, 0, 0, options);
    bool sent = send(socket, buffer, (size_t)length + 1, MSG_NOSIGNAL) == length + 1;
    ssize_t received = sent ? recv(socket, buffer, sizeof buffer - 1, MSG_WAITALL) : 0;
    buffer[received > 0 ? received : 0] = '\0';
    bool loaded = judge_reply(process, buffer, refusals, err);
    if (refusals >= 0) {
        close(refusals);
    }
    return loaded;
}

bool load_agent(const struct process *process, const char *path, int library, const char *options, struct error *err) {
    if (strlen(options) > MAX_ARGUMENT) {
        return error_set(err, "a JVM takes at most %d bytes of options on attach", MAX_ARGUMENT);
    }
    int socket = connect_to_jvm(process);
    socket = socket >= 0 ? socket : wake_listener(process, err);
    if (socket < 0) {
        return false;
    }
    bool loaded;
    if (strlen(path) <= MAX_ARGUMENT && process_shares(process, path) &&
        faccessat(AT_FDCWD, path, R_OK, AT_EACCESS) == 0) {
        loaded = request_load(process, socket, path, options, err);
    } else {
        char copy[64];
        snprintf(copy, sizeof copy, "/tmp/libgcprof-%" PRIx64 ".so", clock_ns());
        loaded = copy_library(process, library, copy, err) && request_load(process, socket, copy, options, err);
        unlinkat(process->root, copy + 1, 0);
    }
    close(socket);
    return loaded;
}
