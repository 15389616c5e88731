#pragma once

#include "common/graph.h"

/* A sink that feeds two others, and takes them over. If either is NULL or memory runs out, it destroys them and
 * returns NULL. */
struct graph_sink *graph_tee_create(struct graph_sink *first, struct graph_sink *second);
