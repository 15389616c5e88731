#pragma once

#include <stdint.h>

/* How many more bytes of memory this process and its children can take before the host, or any control group that it
 * is in, runs out. Page cache counts as free. 0 if that cannot be found out. */
uint64_t headroom_bytes(void);
/* The same for a system whose /proc and /sys lie below `root`. */
uint64_t headroom_below(const char *root);
