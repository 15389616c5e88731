#include "common/clock.h"

int64_t clock_read_ns(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * NS_PER_S + now.tv_nsec;
}

int64_t clock_ns(void) {
    return clock_read_ns(CLOCK_MONOTONIC);
}

int64_t clock_thread_ns(void) {
    return clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
}

int64_t clock_wall_ms(void) {
    return clock_read_ns(CLOCK_REALTIME) / NS_PER_MS;
}

struct timespec clock_timespec(int64_t ns) {
    return (struct timespec){.tv_sec = ns / NS_PER_S, .tv_nsec = ns % NS_PER_S};
}
