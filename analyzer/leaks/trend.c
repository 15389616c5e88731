/* A series grows without end if its floor rises, the rise is more than chance, and it shows no sign of stopping.
 *
 * The floor is the lowest point of each block of time. Blocks are made longer until they hide the teeth of a sawtooth,
 * and the finest floor that hardly ever falls has the last word. Every limit here is a share of the run's length or of
 * the series' own rise, so no unit, heap size or speed enters. */
#include "analyzer/leaks/trend.h"

#include "common/vec.h"

#include <math.h>
#include <stdint.h>

/* Growth whose rate halves within this share of the run is levelling off. A cache that fills by chance hits slows down
 * faster than that once it is two thirds full. A leak that slows its own program, like a square root, does not. */
#define HALF_LIFE (2.0 / 3)
/* Moves smaller than this share of the rise are jitter. */
#define JITTER 0.1
/* A pause at the end is a plateau once it is longer than this share of the run, and half as long again as any before.
 */
#define PLATEAU 0.125
/* Growth is spread over its window if no pause takes more than this share. That asks for three steps. */
#define PAUSE_MAX 0.4
/* So many points do not rise one after the other by chance: 1 in 128 for a random walk, 1 in 40,320 for noise. */
#define ENOUGH_POINTS 8

struct window {
    const struct point *points;
    size_t count;
    double run; /* The length of the whole run. */
};

size_t trend_index_at(const struct point *points, size_t count, double x) {
    size_t index = 0;
    while (index < count && points[index].x < x) {
        index++;
    }
    return index;
}

double trend_largest_fall(const struct point *points, size_t count) {
    double peak = -INFINITY, fall = 0;
    for (size_t i = 0; i < count; i++) {
        peak = fmax(peak, points[i].y);
        fall = fmax(fall, peak - points[i].y);
    }
    return fall;
}

struct line {
    struct point centre;
    double slope, spread; /* `spread` is the sum of the squared distances of x from the centre. */
};

static struct line fit_line(const struct point *points, size_t count) {
    struct line line = {0};
    double products = 0;
    for (size_t i = 0; i < count; i++) {
        line.centre.x += points[i].x / (double)count;
        line.centre.y += points[i].y / (double)count;
    }
    for (size_t i = 0; i < count; i++) {
        line.spread += (points[i].x - line.centre.x) * (points[i].x - line.centre.x);
        products += (points[i].x - line.centre.x) * (points[i].y - line.centre.y);
    }
    line.slope = line.spread > 0 ? products / line.spread : 0;
    return line;
}

static struct point on_line(const struct line *line, double x) {
    return (struct point){x, line->centre.y + line->slope * (x - line->centre.x)};
}

double trend_slope(const struct point *points, size_t count) {
    return fit_line(points, count).slope;
}

/* Student's t-test of the slope, one-sided at 0.1%. It holds for independent errors only, and a random walk would pass
 * it easily, so errors that drift (a Durbin-Watson statistic below 1.3) fail. */
static bool slope_is_significant(const struct window *window) {
    static const double critical[] = {318.3, 22.33, 10.21, 7.17, 5.89, 5.21, 4.79, 4.50, 4.30, 4.14};
    if (window->count < 3) {
        return false;
    }
    struct line line = fit_line(window->points, window->count);
    double squares = 0, changes = 0, previous = 0;
    for (size_t i = 0; i < window->count; i++) {
        double error = window->points[i].y - on_line(&line, window->points[i].x).y;
        squares += error * error;
        changes += i > 0 ? (error - previous) * (error - previous) : 0;
        previous = error;
    }
    size_t freedom = window->count - 2;
    double t = critical[(freedom < COUNT_OF(critical) ? freedom : COUNT_OF(critical)) - 1];
    bool independent = window->count < ENOUGH_POINTS || changes >= 1.3 * squares;
    return independent && line.slope > t * sqrt(squares / (double)freedom / line.spread);
}

static double span_of(const struct window *window) {
    return window->points[window->count - 1].x - window->points[0].x;
}

static double rise_of(const struct window *window) {
    return window->points[window->count - 1].y - window->points[0].y;
}

/* Compares the rates in the two halves of the window. Each half has at least two points, and shares one if need be. */
static bool keeps_its_pace(const struct window *window) {
    const struct point *points = window->points;
    size_t middle = trend_index_at(points, window->count, points[0].x + span_of(window) / 2);
    middle = middle < 1 ? 1 : middle > window->count - 2 ? window->count - 2 : middle;
    struct line early = fit_line(points, middle + 1), late = fit_line(points + middle, window->count - middle);
    return late.slope > 0 &&
           late.slope >= early.slope * exp2((early.centre.x - late.centre.x) / (HALF_LIFE * window->run));
}

/* For a floor that hardly ever falls: whether it still rises at the end, smoothly or in steps. */
static bool keeps_rising(const struct window *floor) {
    struct point steps[TREND_POINTS_MAX], level = floor->points[0];
    size_t step_count = 0;
    double longest_pause = 0, step_began = 0;
    for (size_t i = 1; i < floor->count; i++) {
        if (floor->points[i].y - level.y >= JITTER * rise_of(floor)) {
            longest_pause = fmax(longest_pause, floor->points[i - 1].x - level.x);
            /* A step may take more than one table. */
            bool same_step = step_count > 0 && floor->points[i].x - step_began < JITTER * span_of(floor);
            step_began = same_step ? step_began : floor->points[i].x;
            step_count += !same_step;
            level = steps[step_count - 1] = floor->points[i];
        }
    }
    double last_pause = floor->points[floor->count - 1].x - level.x;
    bool pauses = fmax(longest_pause, last_pause) > 1.5 * JITTER * span_of(floor);
    if ((pauses && step_count < (floor->count < ENOUGH_POINTS ? 2 : 3)) ||
        fmax(longest_pause, last_pause) > PAUSE_MAX * span_of(floor) ||
        last_pause > fmax(PLATEAU * floor->run, 1.5 * longest_pause)) {
        return false;
    }
    /* Where the window cuts a staircase is chance, so its pace is that of the steps' tops. */
    bool in_steps = pauses && step_count >= 3;
    return keeps_its_pace(in_steps ? &(struct window){steps, step_count, floor->run} : floor);
}

static size_t take_floor(const struct window *window, size_t blocks, struct point *floor) {
    size_t count = 0, previous = SIZE_MAX;
    for (const struct point *point = window->points; point < window->points + window->count; point++) {
        size_t block = (size_t)((point->x - window->points[0].x) / span_of(window) * (double)blocks);
        block = block < blocks ? block : blocks - 1;
        if (block != previous) {
            floor[count++] = *point;
        } else if (point->y < floor[count - 1].y) {
            floor[count - 1] = *point;
        }
        previous = block;
    }
    return count;
}

static bool hardly_falls(const struct window *window) {
    return rise_of(window) > 0 && trend_largest_fall(window->points, window->count) <= JITTER * rise_of(window);
}

static struct trend trend_of(const struct window *window, enum trend_shape shape) {
    struct trend trend = {.shape = shape, .from = window->points[0], .to = window->points[window->count - 1]};
    if (shape == TREND_NOISY) {
        struct line line = fit_line(window->points, window->count);
        trend.from = on_line(&line, trend.from.x);
        trend.to = on_line(&line, trend.to.x);
    }
    return trend;
}

static struct trend judge_floors(const struct window *window) {
    static const size_t block_counts[] = {TREND_POINTS_MAX, 12, 8, 6, 4};
    struct point points[TREND_POINTS_MAX];
    for (size_t i = 0; i < COUNT_OF(block_counts); i++) {
        struct window floor = {points, take_floor(window, block_counts[i], points), window->run};
        if (floor.count < 4) {
            break;
        }
        bool clean = hardly_falls(&floor);
        if (clean && !keeps_rising(&floor)) {
            return trend_of(&floor, TREND_LEVELS_OFF);
        }
        if (slope_is_significant(&floor) && (clean || keeps_its_pace(&floor))) {
            return trend_of(&floor, TREND_NOISY);
        }
    }
    return (struct trend){0};
}

static struct trend judge_window(const struct window *window) {
    if (window->count < 2 || span_of(window) <= 0) {
        return (struct trend){0};
    }
    if (!hardly_falls(window)) {
        return judge_floors(window);
    }
    if (window->count > 2 && !keeps_rising(window)) {
        return trend_of(window, TREND_LEVELS_OFF);
    }
    return trend_of(window,
                    window->count >= ENOUGH_POINTS || slope_is_significant(window) ? TREND_STEADY : TREND_UNPROVEN);
}

static struct window window_after(const struct window *whole, double share) {
    double x = whole->points[whole->count - 1].x - (1 - share) * whole->run;
    size_t first = trend_index_at(whole->points, whole->count, x - 1e-9 * whole->run);
    return (struct window){whole->points + first, whole->count - first, whole->run};
}

/* For a long warm-up, or a leak that sets in late. A short window could hold just one tooth of a slow sawtooth, so the
 * rise has to dwarf every fall since the warm-up. */
static struct trend judge_late(const struct window *main, double share) {
    struct window window = window_after(main, share);
    struct trend trend = window.count >= 4 ? judge_window(&window) : (struct trend){0};
    if (trend.shape < TREND_NOISY || trend.to.y - trend.from.y < 2 * trend_largest_fall(main->points, main->count)) {
        return (struct trend){0};
    }
    trend.late = true;
    return trend;
}

/* The last quarter is too short to show a slow levelling off, so it counts only if growth has sped up. */
static struct trend judge_onset(const struct window *main) {
    struct window half = window_after(main, 0.5), quarter = window_after(main, 0.75);
    struct trend trend = quarter.count >= ENOUGH_POINTS ? judge_late(main, 0.75) : (struct trend){0};
    return trend.shape == TREND_STEADY && rise_of(&quarter) > rise_of(&half) / 2 ? trend : (struct trend){0};
}

/* Where points are scarce, those of the warm-up may complete the proof if they lie on the same course. */
static struct trend judge_with_warm_up(const struct window *whole, const struct window *main, struct trend trend) {
    enum trend_shape shape = judge_window(whole).shape;
    if (trend.shape == TREND_UNPROVEN && shape == TREND_STEADY) {
        return trend_of(main, TREND_STEADY);
    }
    bool same_course = trend_slope(main->points, main->count) >= 0.75 * trend_slope(whole->points, whole->count);
    return trend.shape == TREND_NONE && shape == TREND_NOISY && same_course ? trend_of(main, TREND_NOISY) : trend;
}

struct trend trend_judge(const struct point *points, size_t count, double start) {
    if (count < 2) {
        return (struct trend){0};
    }
    struct window whole = {points, count, points[count - 1].x - start}, main = window_after(&whole, TREND_WARM_UP);
    struct trend trend = judge_window(&main);
    if (main.count > 2 && main.count / 2 < ENOUGH_POINTS) {
        trend = judge_with_warm_up(&whole, &main, trend);
    }
    if (trend.shape >= TREND_NOISY) {
        return trend;
    }
    struct trend late = judge_late(&main, 0.5);
    late = late.shape ? late : judge_onset(&main);
    return late.shape ? late : trend;
}

struct trend trend_judge_doubling(const struct point *points, size_t count, double start) {
    struct point steps[3] = {0}; /* The latest last. Here y is the step's height. */
    double rise = count > 1 ? points[count - 1].y - points[0].y : 0;
    for (size_t i = 1; i < count; i++) {
        if (points[i].y - points[i - 1].y > rise / 32) {
            steps[0] = steps[1];
            steps[1] = steps[2];
            steps[2] = (struct point){points[i].x, points[i].y - points[i - 1].y};
        }
    }
    if (rise <= 0 || steps[0].y <= 0 || steps[1].y < 1.3 * steps[0].y || steps[2].y < 1.3 * steps[1].y) {
        return (struct trend){0};
    }
    /* At a constant rate, the waits grow as the steps do. */
    double factor = steps[2].y / steps[1].y, wait = steps[2].x - steps[1].x, end = points[count - 1].x;
    bool keeps_pace = wait <= 1.5 * factor * (steps[1].x - steps[0].x);
    bool overdue = end - steps[2].x > 1.25 * factor * wait;
    size_t first = trend_index_at(points, count, steps[0].x);
    /* The upper part of one tooth of a sawtooth can look the same, but then the series has fallen as far before. */
    size_t settled = trend_index_at(points, count, start + TREND_WARM_UP * (end - start));
    bool is_tooth = points[count - 1].y - points[first].y < 2 * trend_largest_fall(points + settled, count - settled);
    if (!keeps_pace || overdue || is_tooth || steps[2].x - start < (end - start) * PAUSE_MAX ||
        trend_largest_fall(points + first, count - first) > JITTER * rise) {
        return (struct trend){0};
    }
    return (struct trend){.shape = TREND_STEADY, .from = points[first], .to = points[count - 1]};
}
