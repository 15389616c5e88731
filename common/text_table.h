/* A census as people read it. analyzer/readers/text_tables.c reads it back. */
#pragma once

#include "common/table_view.h"

#include <stdio.h>

/* Prints the table, its large allocations and top sites, and an empty line.
 * Returns false if memory ran out or `out` failed. */
bool text_table_print(FILE *out, const struct census *census, const struct table_view *view);
