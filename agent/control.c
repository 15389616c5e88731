#include "agent/control.h"

#include "agent/calls.h"
#include "agent/files.h"
#include "agent/host.h"
#include "common/channel.h"
#include "common/vec.h"

#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

#define PATIENCE_S 5
#define RETRY_US 100000
#define LOCAL_REFERENCES 32
#define UNMAPPED_UID 65534

static int listener = -1;
static atomic_bool stopping;

static struct channel_name own_name(enum channel_role role) {
    return (struct channel_name){.role = role, .pid_namespace = channel_pid_namespace("self"), .pid = getpid()};
}

static bool maps_every_user(void) {
    char line[64] = "";
    FILE *map = fopen("/proc/self/uid_map", "re");
    bool whole = map && fgets(line, sizeof line, map) && strstr(line, " 4294967295");
    if (map) {
        fclose(map);
    }
    return whole;
}

/* In a user namespace, all users from outside it look like one and the same: nobody. */
static bool is_trusted(int socket) {
    struct ucred peer;
    return channel_peer(socket, &peer) && (peer.uid == 0 || peer.uid == geteuid()) &&
           (peer.uid != UNMAPPED_UID || maps_every_user());
}

/* With a `folder`, the argument names a file in it. So a caller outside the JVM's container gets its dump. */
static bool dispatch(JNIEnv *jni, char *request, int folder, FILE *reply, struct error *err) {
    const char *command = strsep(&request, " ");
    struct call_argument argument = {.text = request};
    struct path path;
    if (folder >= 0 && request) {
        snprintf(path.text, sizeof path.text, CHANNEL_FOLDER "%d/%s", folder, request);
        argument.text = path.text;
    }
    for (const struct call *call = calls; call < calls + CALL_COUNT; call++) {
        for (size_t i = 0; i < COUNT_OF(call->commands); i++) {
            if (call->commands[i] && strcmp(call->commands[i], command) == 0) {
                argument.flag = i;
                return call->run(jni, argument, reply, err);
            }
        }
    }
    return error_set(err, "the agent, version " GCPROF_VERSION ", has no command \"%.50s\"", command);
}

static void send_error(int socket, const struct error *err) {
    char line[sizeof err->text + 1];
    channel_send(socket, line, (size_t)snprintf(line, sizeof line, "%c%s", CHANNEL_ERROR, err->text), -1);
}

static bool answer(JNIEnv *jni, int socket, char *request, int folder, struct error *err) {
    char *text = NULL;
    size_t size = 0;
    FILE *reply = open_memstream(&text, &size);
    if (!reply) {
        return error_no_memory(err);
    }
    fputc(CHANNEL_OK, reply);
    bool succeeded = dispatch(jni, request, folder, reply, err);
    if (fclose(reply) != 0 || !text) {
        succeeded = error_no_memory(err);
    }
    if (succeeded) {
        channel_send(socket, text, size, -1);
    }
    free(text);
    return succeeded;
}

static void serve(JNIEnv *jni, int socket) {
    struct timeval patience = {.tv_sec = PATIENCE_S};
    setsockopt(socket, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    setsockopt(socket, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
    char request[CHANNEL_PACKET_SIZE + 1];
    int folder;
    struct error err;
    /* This thread never returns to Java, so without a frame its references would keep objects alive. */
    if (channel_receive(socket, request, &folder) > 0 && (*jni)->PushLocalFrame(jni, LOCAL_REFERENCES) == JNI_OK) {
        if (!answer(jni, socket, request, folder, &err)) {
            send_error(socket, &err);
        }
        (*jni)->PopLocalFrame(jni, NULL);
    }
    if (folder >= 0) {
        close(folder);
    }
}

static void control_main(JNIEnv *jni) {
    while (!stopping) {
        int socket = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
        if (socket < 0) {
            usleep(stopping ? 0 : RETRY_US); /* The process may be out of descriptors. */
            continue;
        }
        if (is_trusted(socket)) {
            serve(jni, socket);
        }
        close(socket);
    }
}

bool control_start(JNIEnv *jni, struct error *err) {
    if (listener >= 0) {
        return true;
    }
    listener = channel_listen(own_name(CHANNEL_CONTROL), 0);
    if (listener < 0) {
        return error_errno(err, "cannot listen for `gcprof ctl`");
    }
    if (!host_start_thread(jni, "gcprof control", control_main, err)) {
        close(listener);
        listener = -1;
    }
    return listener >= 0;
}

void control_stop(void) {
    stopping = true;
    if (listener >= 0) {
        shutdown(listener, SHUT_RDWR);
    }
}

jint control_refuse(const struct error *err) {
    int socket = channel_connect(own_name(CHANNEL_REFUSAL), SOCK_NONBLOCK);
    if (socket >= 0) {
        if (is_trusted(socket)) {
            send_error(socket, err);
        }
        close(socket);
    }
    return JNI_ERR;
}
