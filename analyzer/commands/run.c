#include "analyzer/command.h"
#include "analyzer/jvm/library.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

static char *create_flag(const struct arguments *arguments, const char *library) {
    char *flag = NULL;
    size_t size;
    FILE *out = open_memstream(&flag, &size);
    if (out) {
        fprintf(out, "-agentpath:%s", library);
        VEC_EACH (option, &arguments->given) {
            fprintf(out, "%c%s", option == arguments->given.items ? '=' : ',', option->value);
        }
        fclose(out);
    }
    return flag;
}

static void become_java(const struct arguments *arguments, char *flag) {
    char **words = calloc(arguments->operand_count + 2, sizeof *words);
    if (words) {
        memcpy(words + 1, arguments->operands, arguments->operand_count * sizeof *words);
        words[0] = arguments->operands[0];
        words[1] = flag;
        execvp(words[0], words);
        free(words);
    }
}

/* A script or a build tool has its own arguments, so the JVMs that it starts get the flag from the environment. */
static void become_launcher(const struct arguments *arguments, const char *flag) {
    const char *before = getenv("JAVA_TOOL_OPTIONS");
    char quote = strchr(flag, '"') ? '\'' : '"';
    char *value;
    if (asprintf(&value, "%s%s%c%s%c", before ? before : "", before ? " " : "", quote, flag, quote) >= 0) {
        if (setenv("JAVA_TOOL_OPTIONS", value, 1) == 0) {
            execvp(arguments->operands[0], arguments->operands);
        }
        free(value);
    }
}

/* The command takes this process's place, so its signals, terminal and exit status need no passing on. */
static int run(const struct arguments *arguments, struct error *err) {
    char *library = library_create_path(err);
    if (!library) {
        return STATUS_ERROR;
    }
    char *flag = create_flag(arguments, library);
    if (flag && strcmp(basename(arguments->operands[0]), "java") == 0) {
        become_java(arguments, flag);
    } else if (flag) {
        become_launcher(arguments, flag);
    }
    error_errno(err, "cannot run %s", arguments->operands[0]);
    free(flag);
    free(library);
    return STATUS_ERROR;
}

const struct command command_run = {
    .name = "run",
    .usage = "[-o OPTIONS] -- java ...",
    .summary = "Start a JVM under the agent",
    .details = "The exit status is the JVM's. A command other than java, such as a script or a build tool, passes the\n"
               "agent to every JVM that it starts, through JAVA_TOOL_OPTIONS.",
    .min_operands = 1,
    .max_operands = ANY_NUMBER,
    .options =
        (const struct command_option[]){{"options", 'o', "OPTIONS", "The agent's options; \"help\" lists them"}, {0}},
    .stops_at_operand = true,
    .run = run,
};
