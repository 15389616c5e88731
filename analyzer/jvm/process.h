/* A running JVM as /proc shows it. It may be another user's, and in a container. */
#pragma once

#include "common/channel.h"
#include "common/error.h"

#include <sys/types.h>

struct process {
    int pid;
    int inner_pid; /* In its own pid namespace. */
    uint64_t pid_namespace;
    uid_t uid;
    gid_t gid;
    int root; /* Its root folder. */
};

/* Fails unless `pid` is a JVM that this user may control. */
bool process_init(struct process *process, const char *pid, struct error *err);
/* Safe after a failed `process_init`. */
void process_finish(struct process *process);

/* Joins its network namespace, for good, and acts as its user until `process_finish`. Open your own files first. */
bool process_join(const struct process *process, struct error *err);
/* Whether the absolute path leads to the same file for it as for us. */
bool process_shares(const struct process *process, const char *path);
/* Whether the text occurs in a file of its folder in /proc, such as "cmdline". */
bool process_mentions(const struct process *process, const char *file, const char *text);
bool process_catches(const struct process *process, int signal_number);
/* Linux keeps the first 15 characters of a thread's name. */
bool process_has_thread(const struct process *process, const char *name);
/* The absolute form of a folder, with each % doubled as the agent reads file names. The caller frees it.
 * Returns NULL if the JVM does not have the same folder there. */
char *process_create_shared_folder(const struct process *process, const char *folder);
bool process_is_peer(const struct process *process, int socket);
struct channel_name process_channel(const struct process *process, enum channel_role role);
