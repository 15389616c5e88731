/* A census as metrics for node_exporter's textfile collector. */
#pragma once

#include "common/table_view.h"

#include <stdio.h>

/* Prints the totals and the classes that the view selects. Returns false if memory ran out or `out` failed. */
bool prometheus_print(FILE *out, const struct census_run *run, const struct census *census,
                      const struct table_view *view);
