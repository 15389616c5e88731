/* The sink that writes a reference graph as HPROF, with 8-byte ids. */
#pragma once

#include "common/graph.h"
#include "common/outlet.h"

/* Borrows the outlet. Without `values`, all that common/disclosure.h does not allow is zero. NULL when memory runs
 * out. */
struct graph_sink *hprof_writer_create(struct outlet *outlet, bool values);
