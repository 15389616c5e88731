/* From a command line to a command's `struct arguments`. */
#pragma once

#include "analyzer/command.h"

/* `argv[0]` is the command's name. Borrows `argv`, and may reorder it. */
bool arguments_init(struct arguments *arguments, const struct command *command, int argc, char **argv,
                    struct error *err);
void arguments_finish(struct arguments *arguments);

void command_print_help(const struct command *command);
