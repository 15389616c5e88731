#include "analyzer/command.h"
#include "analyzer/jvm/client.h"
#include "analyzer/jvm/library.h"
#include "analyzer/jvm/load.h"
#include "common/text.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

/* A relative `file=` means the caller's folder. A JVM in a container that lacks it falls back on its own. */
static char *create_options(const struct process *process, const char *given, struct error *err) {
    char *folder = process_create_shared_folder(process, "."), *options = NULL;
    size_t size;
    FILE *out = open_memstream(&options, &size);
    bool possible = out || error_no_memory(err);
    for (const char *word = given; possible && *word;) {
        size_t length = strcspn(word, ","), key = strlen("file=");
        bool is_file = text_starts_with(word, "file=") || text_starts_with(word, "file:");
        length += word[length] == ',';
        if (folder && is_file && !strchr("/,", word[key])) {
            fprintf(out, "file=%s/%.*s", folder, (int)(length - key), word + key);
            possible = !strchr(folder, ',') || error_set(err, "%s: a file's path cannot hold a comma", folder);
        } else {
            fwrite(word, 1, length, out);
        }
        word += length;
    }
    if (out && (fclose(out) != 0 || !possible)) {
        free(options);
        options = NULL;
    }
    free(folder);
    return options;
}

static bool ask(int socket, const char *command, const char *argument, struct error *err) {
    char *reply = client_ask(socket, command, argument, -1, err);
    if (!reply) {
        return false;
    }
    fputs(reply, stdout);
    free(reply);
    return true;
}

static bool attach(const struct process *process, const char *options, struct error *err) {
    /* An agent that is already there needs no library, so this failure waits until it matters. */
    char *path = library_create_path(err);
    int library = path ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (path && library < 0) {
        error_errno(err, "%s", path);
    }
    bool attached = process_join(process, err);
    int socket = attached ? client_connect(process) : -1;
    if (socket >= 0) {
        attached = ask(socket, "configure", options, err);
    } else if (attached) {
        attached = library >= 0 && load_agent(process, path, library, options, err);
        socket = attached ? client_connect(process) : -1;
        attached = attached && (socket < 0 || ask(socket, "status", NULL, err));
    }
    if (library >= 0) {
        close(library);
    }
    free(path);
    return attached;
}

static int run(const struct arguments *arguments, struct error *err) {
    struct process process;
    char *options = NULL;
    bool attached = process_init(&process, arguments->operands[0], err) &&
                    (options = create_options(&process, arguments->operands[1] ? arguments->operands[1] : "", err)) &&
                    attach(&process, options, err);
    free(options);
    process_finish(&process);
    return status_of(attached);
}

const struct command command_attach = {
    .name = "attach",
    .usage = "PID [OPTIONS]",
    .summary = "Load the agent into a running JVM",
    .details = "A JVM that already has the agent gets the new options. Without file=, tables go to the JVM's stderr.\n"
               "`gcprof run -o help -- java` lists the options.",
    .min_operands = 1,
    .max_operands = 2,
    .run = run,
};
