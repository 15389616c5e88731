/* A series as a timeline in Chrome's trace event format, which Perfetto opens. */
#pragma once

#include "analyzer/series.h"
#include "common/table_view.h"

#include <stdio.h>

/* Every collection is a slice. The heap, and the classes that the view selects from the chosen table, are counters. */
bool trace_events_write(FILE *out, struct series *series, const struct table_view *view, struct error *err);
