/* The file that -o names. It appears under that name only when whole. */
#pragma once

#include "common/error.h"

#include <stdio.h>

struct destination {
    FILE *file;
    const char *path;
    char *temporary;
};

/* Borrows `path`; NULL or "-" is stdout. Refuses a path that is one of the NULL-terminated `inputs`. */
bool destination_open(struct destination *destination, const char *path, char *const *inputs, struct error *err);
/* Checks that everything was written, and puts the file in place. */
bool destination_commit(struct destination *destination, struct error *err);
/* Removes a file that was not committed. */
void destination_finish(struct destination *destination);
