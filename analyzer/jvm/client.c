#include "analyzer/jvm/client.h"

#include "common/vec.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

int client_connect(const struct process *process) {
    int socket = channel_connect(process_channel(process, CHANNEL_CONTROL), 0);
    if (socket >= 0 && !process_is_peer(process, socket)) {
        close(socket);
        return -1;
    }
    return socket;
}

char *client_ask(int socket, const char *command, const char *argument, int folder, struct error *err) {
    char request[CHANNEL_PACKET_SIZE];
    size_t length = (size_t)snprintf(request, sizeof request, "%s %s", command, argument ? argument : "");
    if (length >= sizeof request) {
        close(socket);
        error_set(err, "the request is longer than %zu bytes", sizeof request);
        return NULL;
    }
    /* If this fails, the missing reply says so. */
    channel_send(socket, request, length, folder);
    return client_receive(socket, err);
}

char *client_receive(int socket, struct error *err) {
    VEC(char) reply = {0};
    ssize_t length = -1;
    while (vec_reserve(&reply, reply.count + CHANNEL_PACKET_SIZE + 1) &&
           (length = channel_receive(socket, reply.items + reply.count, NULL)) > 0) {
        reply.count += (size_t)length;
    }
    close(socket);
    if (length != 0 || reply.count == 0) {
        error_set(err, "the agent gave no answer: the JVM has ended, or does not trust this user");
    } else if (reply.items[0] != CHANNEL_OK) {
        error_set(err, "%s", reply.items + 1);
    } else {
        return memmove(reply.items, reply.items + 1, reply.count);
    }
    vec_finish(&reply);
    return NULL;
}
