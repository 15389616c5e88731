/* Whether one series of figures grows without end. It knows nothing of classes or heaps. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define TREND_POINTS_MAX 128
/* The share of a run that is not judged. */
#define TREND_WARM_UP 0.25

struct point {
    double x, y;
};

/* Weakest first. */
enum trend_shape {
    TREND_NONE,
    TREND_LEVELS_OFF, /* It rose, and then stopped or slowed down for good. */
    TREND_UNPROVEN,   /* It rises steadily, but so few points may do that by chance. */
    TREND_NOISY,      /* It rises and falls, and its floor follows a rising line. */
    TREND_STEADY,     /* It keeps rising, and gives next to nothing back. */
};

struct trend {
    enum trend_shape shape;
    struct point from, to; /* The ends of the floor, over the stretch in which it grows. */
    bool late;             /* That stretch starts later than the warm-up ends. */
};

/* `points` has at most TREND_POINTS_MAX, in rising order of x. The run began at `start`, and ends at the last. */
struct trend trend_judge(const struct point *points, size_t count, double start);

/* The same for the size of an array that is replaced by a larger one whenever it is full: ever larger steps, ever
 * further apart. Gives TREND_STEADY or TREND_NONE. */
struct trend trend_judge_doubling(const struct point *points, size_t count, double start);

/* The slope of the least-squares line. */
double trend_slope(const struct point *points, size_t count);
/* The largest fall from any point to a later one. */
double trend_largest_fall(const struct point *points, size_t count);
/* The index of the first point at or after `x`, or `count`. */
size_t trend_index_at(const struct point *points, size_t count, double x);

static inline double trend_rate(const struct trend *trend) {
    return (trend->to.y - trend->from.y) / (trend->to.x - trend->from.x);
}
