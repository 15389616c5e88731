#include "common/channel.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define BACKLOG 64

/* Padding would leave room for a second descriptor, which nobody would close. */
#define ONE_DESCRIPTOR CMSG_LEN(sizeof(int))

union ancillary {
    struct cmsghdr header;
    char bytes[CMSG_SPACE(sizeof(int))];
};

uint64_t channel_pid_namespace(const char *process) {
    char path[64];
    struct stat status;
    snprintf(path, sizeof path, "/proc/%s/ns/pid", process);
    return stat(path, &status) == 0 ? status.st_ino : 0;
}

static int open_socket(struct channel_name name, int flags, bool listening) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    int length = snprintf(address.sun_path + 1, sizeof address.sun_path - 1, "gcprof-%s-%" PRIu64 "-%d",
                          name.role == CHANNEL_CONTROL ? "control" : "refusal", name.pid_namespace, name.pid);
    socklen_t size = (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + (size_t)length);
    int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | flags, 0);
    if (fd < 0 || (listening ? bind(fd, (struct sockaddr *)&address, size) == 0 && listen(fd, BACKLOG) == 0
                             : connect(fd, (struct sockaddr *)&address, size) == 0)) {
        return fd;
    }
    int cause = errno;
    close(fd);
    errno = cause;
    return -1;
}

int channel_listen(struct channel_name name, int flags) {
    return open_socket(name, flags, true);
}

int channel_connect(struct channel_name name, int flags) {
    return open_socket(name, flags, false);
}

bool channel_peer(int socket, struct ucred *peer) {
    socklen_t size = sizeof *peer;
    return getsockopt(socket, SOL_SOCKET, SO_PEERCRED, peer, &size) == 0;
}

bool channel_send(int socket, const char *text, size_t size, int descriptor) {
    for (size_t done = 0; done < size;) {
        struct iovec part = {(char *)text + done,
                             size - done < CHANNEL_PACKET_SIZE ? size - done : CHANNEL_PACKET_SIZE};
        struct msghdr message = {.msg_iov = &part, .msg_iovlen = 1};
        union ancillary extra = {.bytes = {0}};
        if (done == 0 && descriptor >= 0) {
            extra.header =
                (struct cmsghdr){.cmsg_len = ONE_DESCRIPTOR, .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
            memcpy(CMSG_DATA(&extra.header), &descriptor, sizeof descriptor);
            message.msg_control = &extra;
            message.msg_controllen = sizeof extra;
        }
        if (TEMP_FAILURE_RETRY(sendmsg(socket, &message, MSG_NOSIGNAL)) < 0) {
            return false;
        }
        done += part.iov_len;
    }
    return true;
}

ssize_t channel_receive(int socket, char text[CHANNEL_PACKET_SIZE + 1], int *descriptor) {
    struct iovec part = {text, CHANNEL_PACKET_SIZE};
    union ancillary extra;
    struct msghdr message = {
        .msg_iov = &part, .msg_iovlen = 1, .msg_control = &extra, .msg_controllen = descriptor ? ONE_DESCRIPTOR : 0};
    ssize_t length = TEMP_FAILURE_RETRY(recvmsg(socket, &message, MSG_CMSG_CLOEXEC));
    text[length > 0 ? length : 0] = '\0';
    if (descriptor) {
        *descriptor = -1;
        if (length >= 0 && message.msg_controllen >= ONE_DESCRIPTOR && extra.header.cmsg_type == SCM_RIGHTS) {
            memcpy(descriptor, CMSG_DATA(&extra.header), sizeof *descriptor);
        }
    }
    return length;
}
