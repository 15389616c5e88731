/* Paths as `why` prints them. */
#pragma once

#include "analyzer/graph/dump.h"

#include <stdio.h>

/* "47%", and never a rounded "0%" or "100%" for what is neither. */
const char *share_text(char text[static 8], double share);

/* One line per step, each after `margin` spaces. */
void path_print(FILE *out, const struct dump_path *path, int margin);
