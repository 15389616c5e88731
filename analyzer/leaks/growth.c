/* Counts say that a class grows. Births say whether the growth is made of objects that stay: they overrule a rise that
 * is all turnover, and they find a leak that a sawtooth or a lack of tables hides from the counts. */
#include "analyzer/leaks/growth.h"

#include "common/text.h"

#include <math.h>

#define SLICES 4
#define STANDARD_ERRORS 3
#define SMALLEST_OBJECT 16

struct subject {
    const struct history *history;
    const struct track *track;
    const struct cohorts *survivors; /* In the last table. NULL if unknown. */
    struct point live[TREND_POINTS_MAX], bytes[TREND_POINTS_MAX];
    double work[TREND_POINTS_MAX];
    size_t count;
    double start;
};

static struct point point_at_work(const struct subject *subject, const struct point *points, double work) {
    size_t index = 0;
    while (index + 1 < subject->count && subject->work[index] < work) {
        index++;
    }
    return points[index];
}

/* By the time, or failing that by the work done. Either way the result is in time. */
static struct trend judge_trend(const struct subject *subject, const struct point *points) {
    struct trend trend = trend_judge(points, subject->count, subject->start);
    if (trend.shape != TREND_LEVELS_OFF || !subject->history->timeline->has_work) {
        return trend;
    }
    struct point by_work[TREND_POINTS_MAX];
    for (size_t i = 0; i < subject->count; i++) {
        by_work[i] = (struct point){subject->work[i], points[i].y};
    }
    struct trend other = trend_judge(by_work, subject->count, subject->start);
    other.from = point_at_work(subject, points, other.from.x);
    other.to = point_at_work(subject, points, other.to.x);
    return other.shape >= TREND_UNPROVEN && other.to.x > other.from.x && other.to.y > other.from.y ? other : trend;
}

static double born_between(const struct subject *subject, const struct cohorts *cohorts, double from_x, double to_x) {
    const struct timeline *timeline = subject->history->timeline;
    return history_born(subject->history, cohorts, timeline_gen_at(timeline, from_x), timeline_gen_at(timeline, to_x));
}

/* The smallest number of survivors that means something. Where all were followed there is no sampling error. */
static double least_credible(const struct cohorts *cohorts) {
    return cohorts->weight > 1 ? CENSUS_MIN_SAMPLES * cohorts->weight : 3;
}

enum testimony {
    AGES_SILENT,
    AGES_AGREE,
    AGES_DISAGREE,
};

/* If a rise is a leak, what was gained in its first half is still there at the end. */
static enum testimony ask_ages(const struct subject *subject, const struct trend *trend) {
    double expected = (trend->to.y - trend->from.y) / 2;
    if (!subject->survivors || expected < least_credible(subject->survivors)) {
        return AGES_SILENT;
    }
    double found = born_between(subject, subject->survivors, trend->from.x, (trend->from.x + trend->to.x) / 2);
    return found >= expected / 4 ? AGES_AGREE : AGES_DISAGREE;
}

/* On the run's clock, of the instances born since the warm-up. NAN if unknown. */
static double mean_age(const struct subject *subject, enum mark mark) {
    const struct history *history = subject->history;
    const struct cohorts *cohorts = track_cohorts(subject->track, history->marks[mark]);
    double count = 0, sum = 0, start = history->points.items[history->marks[MARK_START]]->gen;
    for (size_t i = 0; cohorts && i < cohorts->count; i++) {
        const struct census_births *bucket = &history->births.items[cohorts->first + i];
        double birth = (bucket->first + 1.0 + bucket->last) / 2, weight = birth > start ? (double)bucket->count : 0;
        count += weight;
        sum += weight * (history_x(history, history->marks[mark]) - timeline_x_at(history->timeline, birth));
    }
    return count > 0 ? sum / count : NAN;
}

/* By Little's law a population is its birth rate times its lifetime. If only the rate has risen, the program is busier.
 * If the lifetime explains at least half of the rise, a queue is falling behind. */
static bool is_backlog(const struct subject *subject, const struct trend *trend) {
    const size_t *marks = subject->history->marks;
    double more = subject->track->live[marks[MARK_END]] / subject->track->live[marks[MARK_MIDDLE]];
    double older = mean_age(subject, MARK_END) / mean_age(subject, MARK_MIDDLE);
    return trend->shape == TREND_STEADY && !trend->late && older >= fmax(sqrt(more), 1.2);
}

/* Divides the time from `from` to `to` into equal slices, and tells whether each has left about as many survivors.
 * The last may have more, since it also holds what has not had time to die. */
static bool survivors_are_even(const struct subject *subject, double from, double to, double slices[SLICES]) {
    double least = INFINITY, most = 0, length = (to - from) / SLICES;
    for (int i = 0; i < SLICES; i++) {
        slices[i] = born_between(subject, subject->survivors, from + i * length, from + (i + 1) * length);
        least = fmin(least, slices[i]);
        most = i < SLICES - 1 ? fmax(most, slices[i]) : most;
    }
    return least >= least_credible(subject->survivors) && least >= most / 2;
}

/* With just two tables after the warm-up, the births in the second stand in for the tables between them. */
static enum growth_proof judge_two_tables(const struct subject *subject, const struct trend *trend) {
    double slices[SLICES], rise = trend->to.y - trend->from.y;
    if (ask_ages(subject, trend) == AGES_SILENT) {
        return PROOF_WANTING;
    }
    if (!survivors_are_even(subject, trend->from.x, trend->to.x, slices)) {
        return PROOF_NONE;
    }
    bool none_died = rise >= 0.8 * (slices[0] + slices[1] + slices[2]) * SLICES / (SLICES - 1);
    return none_died ? PROOF_SURVIVORS : PROOF_WANTING;
}

static enum growth_proof judge_counts(const struct subject *subject, const struct trend *trend) {
    const size_t *marks = subject->history->marks;
    if (trend->shape < TREND_UNPROVEN) {
        return PROOF_NONE;
    }
    enum testimony ages = ask_ages(subject, trend);
    if (ages == AGES_DISAGREE) {
        return is_backlog(subject, trend) ? PROOF_BACKLOG : PROOF_NONE;
    }
    if (trend->shape != TREND_UNPROVEN) {
        return trend->shape == TREND_STEADY ? PROOF_COUNT : PROOF_FLOOR;
    }
    if (marks[MARK_MIDDLE] == marks[MARK_START]) {
        return judge_two_tables(subject, trend);
    }
    return ages == AGES_AGREE ? PROOF_COUNT : PROOF_WANTING;
}

/* For a count that swings too much to show a trend. A cache that replaces its entries has survivors from every stretch
 * too, but there the old ones die as fast as new ones stay. */
static bool judge_survivors(const struct subject *subject, struct trend *trend) {
    const struct history *history = subject->history;
    const struct cohorts *earlier = track_cohorts(subject->track, history->marks[MARK_MIDDLE]);
    double from = history_x(history, history->marks[MARK_START]), to = history_x(history, history->marks[MARK_END]);
    double slices[SLICES], start = timeline_gen_at(history->timeline, from);
    if (!subject->survivors || !earlier || !survivors_are_even(subject, from, to, slices)) {
        return false;
    }
    double gained = slices[0] + slices[1], old = history_born(history, earlier, 0, start);
    double lost = old - history_born(history, subject->survivors, 0, start);
    double weight = fmax(earlier->weight, subject->survivors->weight);
    /* A count that has stopped swinging has the last word, but a few tables can hit the same phase by chance. */
    size_t middle = trend_index_at(subject->live, subject->count, history_x(history, history->marks[MARK_MIDDLE]));
    size_t first = subject->count - middle > SLICES ? middle : trend_index_at(subject->live, subject->count, from);
    if (lost + STANDARD_ERRORS * sqrt(old * (weight - 1)) > gained / 4 ||
        trend_largest_fall(subject->live + first, subject->count - first) < gained / 4) {
        return false;
    }
    *trend = (struct trend){.shape = TREND_NOISY, .from = {from, old}, .to = {to, old + 2 * gained}};
    return true;
}

/* How much a line through the figures rises over the stretch of the trend. */
static double rise_along(const struct subject *subject, const struct point *points, const struct trend *trend) {
    size_t first = trend_index_at(points, subject->count, trend->from.x);
    return fmax(0, trend_slope(points + first, subject->count - first) * (trend->to.x - trend->from.x));
}

static struct growth judge_instances(const struct subject *subject, bool is_array) {
    struct growth growth = {.track = subject->track, .trend = judge_trend(subject, subject->live)};
    growth.proof = judge_counts(subject, &growth.trend);
    if (growth.proof == PROOF_NONE && judge_survivors(subject, &growth.trend)) {
        growth.proof = PROOF_SURVIVORS;
    }
    size_t last = subject->count - 1;
    growth.live = growth.trend.to.y - growth.trend.from.y;
    growth.bytes = is_array ? fmax(rise_along(subject, subject->bytes, &growth.trend), growth.live * SMALLEST_OBJECT)
                            : growth.live * subject->bytes[last].y / subject->live[last].y;
    return growth;
}

/* A few arrays can hold a leak among many that do not. Growing arrays are copied, so their ages say nothing. */
static void judge_sizes(const struct subject *subject, struct growth *growth) {
    struct trend trend = judge_trend(subject, subject->bytes);
    enum growth_proof proof = trend.shape == TREND_UNPROVEN ? PROOF_WANTING : PROOF_SIZE;
    struct trend doubling = trend_judge_doubling(subject->bytes, subject->count, subject->start);
    if (trend.shape < TREND_NOISY && doubling.shape == TREND_STEADY) {
        trend = doubling;
        proof = PROOF_DOUBLING;
    }
    if (trend.shape < TREND_UNPROVEN) {
        return;
    }
    double live = rise_along(subject, subject->live, &trend);
    /* If their number rises as well, or explains the rise in size, the ages do have a say. */
    size_t last = subject->count - 1;
    struct trend number = {.from = {trend.from.x, 0}, .to = {trend.to.x, live}};
    bool is_ordinary = 2 * live * subject->bytes[last].y / subject->live[last].y >= trend.to.y - trend.from.y;
    bool overruled = (growth->trend.shape >= TREND_UNPROVEN && ask_ages(subject, &growth->trend) == AGES_DISAGREE) ||
                     (is_ordinary && ask_ages(subject, &number) == AGES_DISAGREE);
    if (!overruled) {
        *growth = (struct growth){subject->track, proof, trend, true, live, trend.to.y - trend.from.y};
    }
}

/* A kept figure is an upper bound: it cannot show that growth has gone on, but it can show that it has not. */
static bool has_stopped_since(struct subject *subject, const struct growth *growth, const struct history *later) {
    size_t number;
    if (!later || growth->proof == PROOF_DOUBLING || !names_find(&later->names, subject->track->name, &number)) {
        return false;
    }
    const struct track *track = &later->tracks.items[number];
    struct point *points = growth->by_size ? subject->bytes : subject->live;
    struct point bound = {history_x(later, 0), growth->by_size ? track->bytes[0] : track->live[0]};
    if (bound.y >= growth->trend.to.y + trend_rate(&growth->trend) * (bound.x - growth->trend.to.x) / 2) {
        return false;
    }
    points[subject->count] = bound;
    return trend_judge(points, subject->count + 1, subject->start).shape < TREND_UNPROVEN;
}

struct growth growth_judge(const struct history *history, const struct track *track, const struct history *later) {
    size_t last = history->marks[MARK_END];
    if (!(track->live[last] > 0)) {
        return (struct growth){.track = track};
    }
    struct subject subject = {.history = history, .track = track, .survivors = track_cohorts(track, last)};
    for (size_t i = 0; i <= last; i++) {
        if (!isnan(track->live[i])) {
            subject.work[subject.count] = history->points.items[i]->work;
            subject.live[subject.count] = (struct point){history_x(history, i), track->live[i]};
            subject.bytes[subject.count++] = (struct point){history_x(history, i), track->bytes[i]};
        }
    }
    subject.start = history->timeline->moments.items[0].x;
    bool is_array = text_ends_with(track->name, "[]");
    struct growth growth = judge_instances(&subject, is_array);
    if (is_array && growth.proof == PROOF_NONE) {
        judge_sizes(&subject, &growth);
    }
    if (growth.proof != PROOF_NONE && has_stopped_since(&subject, &growth, later)) {
        growth.proof = PROOF_NONE;
        growth.trend.shape = TREND_LEVELS_OFF;
    }
    /* An estimate has to rise by more than its own error. */
    if (track->latest.live_is != QUALITY_EXACT && track->latest.live_is != QUALITY_KEPT && track->latest.live_samples &&
        growth.bytes < STANDARD_ERRORS * track->bytes[last] / sqrt(track->latest.live_samples)) {
        growth.proof = PROOF_NONE;
    }
    return growth;
}
