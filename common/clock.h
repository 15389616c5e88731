#pragma once

#include <stdint.h>
#include <time.h>

#define NS_PER_MS INT64_C(1000000)
#define NS_PER_S INT64_C(1000000000)

/* Monotonic time. Every deadline in gcprof is on this clock. */
int64_t clock_ns(void);
/* The processor time of the calling thread, and of the one whose clock this is. */
int64_t clock_thread_ns(void);
int64_t clock_read_ns(clockid_t clock);
/* Milliseconds since 1970. */
int64_t clock_wall_ms(void);
struct timespec clock_timespec(int64_t ns);
