/* The control channel between `gcprof ctl` and an agent.
 *
 * It is a packet socket in Linux's abstract namespace, so it leaves no file behind and needs no writable /tmp. Such a
 * socket has no permissions: each side checks who the other is. A request is one packet, "COMMAND" or "COMMAND
 * ARGUMENT", and may carry a descriptor. The reply is CHANNEL_OK or CHANNEL_ERROR, then text up to the end. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/socket.h>
#include <sys/un.h>

#define CHANNEL_PACKET_SIZE 16384
#define CHANNEL_OK '+'
#define CHANNEL_ERROR '-'
/* How the agent reaches, and so names in its reply, a folder that came as a descriptor: this and the number. */
#define CHANNEL_FOLDER "/proc/self/fd/"

enum channel_role {
    CHANNEL_CONTROL, /* The agent listens. */
    CHANNEL_REFUSAL, /* `gcprof attach` listens, for the reason why an agent would not load. */
};

/* A JVM as it knows itself. Containers that share a network often share pids too. */
struct channel_name {
    enum channel_role role;
    uint64_t pid_namespace;
    int pid;
};

/* The number of a process's pid namespace, or 0. `process` is a pid or "self". */
uint64_t channel_pid_namespace(const char *process);

/* These return a descriptor, or -1 with errno set. `flags` may be SOCK_NONBLOCK. */
int channel_listen(struct channel_name name, int flags);
int channel_connect(struct channel_name name, int flags);

bool channel_peer(int socket, struct ucred *peer);
/* Sends the text in as many packets as it takes, the first with `descriptor` unless that is -1. */
bool channel_send(int socket, const char *text, size_t size, int descriptor);
/* Receives one packet as a string. Returns its length, 0 at the end, or -1. `*descriptor` is -1 if none came. */
ssize_t channel_receive(int socket, char text[CHANNEL_PACKET_SIZE + 1], int *descriptor);
