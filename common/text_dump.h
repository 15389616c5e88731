/* The sink that writes a reference graph as text. docs/dumps.md describes the format. */
#pragma once

#include "common/graph.h"
#include "common/outlet.h"

/* Borrows the outlet. Without `values`, only what common/disclosure.h allows is shown. NULL when memory runs out. */
struct graph_sink *text_dump_create(struct outlet *outlet, bool values);
