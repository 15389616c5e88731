#include "analyzer/arguments.h"
#include "analyzer/terminal.h"
#include "common/nearest.h"

#include <stdio.h>
#include <string.h>

static const struct command *const commands[] = {
    &command_run,   &command_attach, &command_ctl,      &command_show,  &command_gcs,
    &command_diff,  &command_sites,  &command_leaks,    &command_check, &command_report,
    &command_merge, &command_export, &command_retained, &command_why,   &command_refs,
};

static void print_help(FILE *out) {
    fputs("gcprof shows what a JVM's heap holds after each collection, and what grows.\n\n"
          "Usage: gcprof COMMAND [ARGUMENTS]\n\n",
          out);
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        fprintf(out, "  %-10s%s\n", commands[i]->name, commands[i]->summary);
    }
    fputs("\nAn INPUT is a recording, the agent's text output, a class histogram from jcmd, jmap or -Xlog, or an\n"
          "HPROF dump. It may be gzipped, and - is stdin. INPUT@N picks the table of Gen N; so do @first and @last.\n\n"
          "gcprof COMMAND --help lists a command's options, and gcprof --version gives the version.\n",
          out);
}

static const struct command *find_command(const char *name, struct error *err) {
    struct nearest nearest = {.typed = name};
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        if (strcmp(commands[i]->name, name) == 0) {
            return commands[i];
        }
        nearest_offer(&nearest, commands[i]->name);
    }
    error_set(err, "unknown command '%s'; the nearest is '%s' (see gcprof --help)", name, nearest.best);
    return NULL;
}

static int run_command(int argc, char **argv, struct error *err) {
    const struct command *command = find_command(argv[0], err);
    struct arguments arguments = {0};
    int status = STATUS_ERROR;
    if (command && arguments_init(&arguments, command, argc, argv, err)) {
        if (arguments_get(&arguments, "help")) {
            command_print_help(command);
            status = STATUS_OK;
        } else {
            status = command->run(&arguments, err);
        }
    }
    arguments_finish(&arguments);
    return status;
}

static int dispatch(int argc, char **argv, struct error *err) {
    if (argc < 2) {
        print_help(stderr);
        return STATUS_ERROR;
    }
    if (strcmp(argv[1], "--version") == 0) {
        puts("gcprof " GCPROF_VERSION);
        return STATUS_OK;
    }
    if (strcmp(argv[1], "help") != 0 && strcmp(argv[1], "--help") != 0 && strcmp(argv[1], "-h") != 0) {
        return run_command(argc - 1, argv + 1, err);
    }
    if (argc > 2) {
        return run_command(2, (char *[]){argv[2], "--help", NULL}, err);
    }
    print_help(stdout);
    return STATUS_OK;
}

int main(int argc, char **argv) {
    struct error err = {0};
    int status = dispatch(argc, argv, &err);
    if ((fflush(stdout) != 0 || ferror(stdout)) && !*err.text) {
        status = status_of(error_errno(&err, "cannot write the output"));
    }
    progress_clear();
    if (*err.text) {
        say("%s", err.text);
    }
    return status;
}
