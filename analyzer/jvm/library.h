#pragma once

#include "common/error.h"

/* The absolute path of libgcprof.so: GCPROF_AGENT, or the one that was built or installed with this program.
 * The caller frees it. Returns NULL on failure. */
char *library_create_path(struct error *err);
