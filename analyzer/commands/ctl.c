#include "analyzer/command.h"
#include "analyzer/jvm/client.h"
#include "common/nearest.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* Where a dump is to go, as the caller sees it. */
struct target {
    char folder[PATH_MAX]; /* Ends in a slash. */
    char argument[3 * PATH_MAX];
    int fd; /* The folder, for a JVM that does not have it under that name, and otherwise -1. */
};

static bool check_words(const struct arguments *arguments, struct error *err) {
    static const char *const words[] = {"on", "off", "status", "summary", "dump"};
    struct nearest nearest = {.typed = arguments->operands[1]};
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        nearest_offer(&nearest, words[i]);
    }
    if (strcmp(nearest.typed, nearest.best) != 0) {
        return error_set(err, "ctl has no \"%s\"; did you mean \"%s\"?", nearest.typed, nearest.best);
    }
    bool takes_file = strcmp(nearest.typed, "dump") == 0;
    return takes_file == (arguments->operand_count == 3) ||
           error_set(err, "ctl %s takes %s", nearest.typed, takes_file ? "a FILE" : "no argument");
}

static bool aim(struct target *target, const struct process *process, const char *file, struct error *err) {
    const char *name = basename(file);
    snprintf(target->folder, sizeof target->folder, "%.*s", name == file ? 2 : (int)(name - file),
             name == file ? "./" : file);
    char *shared = process_create_shared_folder(process, target->folder);
    if (shared) {
        snprintf(target->argument, sizeof target->argument, "%s/%s", strcmp(shared, "/") == 0 ? "" : shared, name);
        free(shared);
        return true;
    }
    snprintf(target->argument, sizeof target->argument, "%s", name);
    target->fd = open(target->folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    return target->fd >= 0 || error_errno(err, "cannot write %s", file);
}

/* Puts the folder's own name where the agent has named it by its descriptor. */
static void restore_folder(struct error *line, const char *text, const struct target *target) {
    const char *start = strstr(text, CHANNEL_FOLDER);
    const char *end = start ? strchr(start + strlen(CHANNEL_FOLDER), '/') : NULL;
    if (end) {
        error_set(line, "%.*s%s%s", (int)(start - text), text, target->folder, end + 1);
    } else {
        error_set(line, "%s", text);
    }
}

static bool ask(const struct process *process, const char *command, const struct target *target, struct error *err) {
    int socket = client_connect(process);
    if (socket < 0) {
        return error_set(err, "JVM %d has no agent; `gcprof attach %d off` loads an idle one", process->pid,
                         process->pid);
    }
    char *reply = client_ask(socket, command, target->argument, target->fd, err);
    if (!reply) {
        restore_folder(err, err->text, target);
        return false;
    }
    struct error line;
    restore_folder(&line, reply, target);
    fputs(target->fd >= 0 ? line.text : reply, stdout);
    free(reply);
    return true;
}

static int run(const struct arguments *arguments, struct error *err) {
    if (!check_words(arguments, err)) {
        return STATUS_ERROR;
    }
    const char *file = arguments->operands[2];
    struct process process;
    struct target target = {.fd = -1};
    bool done = process_init(&process, arguments->operands[0], err) && (!file || aim(&target, &process, file, err)) &&
                process_join(&process, err) && ask(&process, arguments->operands[1], &target, err);
    if (target.fd >= 0) {
        close(target.fd);
    }
    process_finish(&process);
    return status_of(done);
}

const struct command command_ctl = {
    .name = "ctl",
    .usage = "PID on|off|status|summary|dump FILE",
    .summary = "Control a loaded agent",
    .details = "  on, off    Resume or stop summaries and dumps.\n"
               "  status     Print the state, the engine, Gen and the options.\n"
               "  summary    Print one table now, by reachability, without a collection.\n"
               "  dump FILE  Write one dump, HPROF or text by its name, and print the name that it got.",
    .min_operands = 2,
    .max_operands = 3,
    .run = run,
};
