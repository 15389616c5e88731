#include "analyzer/leaks/verdict.h"

#include "analyzer/lockstep.h"

#include <math.h>
#include <string.h>

#define TABLES_READ 96
_Static_assert(TABLES_READ < TREND_POINTS_MAX, "a later kept table is added to them");
#define MATTERS_MIN_BYTES (32 * 1024)
/* A JVM keeps loading classes, resolving constants and linking call sites for minutes. All of that is generic classes.
 */
#define MATTERS_MIN_GENERIC_BYTES (256 * 1024)
#define MATTERS_SHARE 0.01
#define MATTERS_ALWAYS_BYTES (1024 * 1024)
/* A class loader weighs little in the heap and much outside it, so loaders count by number. */
#define MATTERS_LOADERS 8
/* At most. The standard error of a sum of samples is the root of that sum times this. */
#define BYTES_PER_SAMPLE (512 * 1024)

struct growths {
    VEC(struct growth) all;
    bool more_classes; /* The number of loaded classes keeps rising. */
};

/* When the heap is nearly full, a leak stops growing because the program hardly runs. That is no plateau. */
static bool is_thrashing(const struct moment *moment) {
    const struct series_table *table = moment_table(moment), *before = moment_table(moment - 1);
    double between_ms = (table->event.time_s - before->event.time_s) * 1000;
    return table->run->heap_max > 0 && (double)table->bytes > 0.6 * (double)table->run->heap_max &&
           (between_ms < 2 * (table->event.pause_ms + before->event.pause_ms) ||
            (double)table->bytes > 0.9 * (double)table->run->heap_max);
}

static size_t moments_to_judge(const struct timeline *timeline) {
    size_t count = timeline->moments.count, full = 0;
    while (count > 1 && is_thrashing(&timeline->moments.items[count - 1])) {
        full += moment_table(&timeline->moments.items[--count])->event.kind != KIND_YOUNG;
    }
    /* A program that has lived like that for most of its run is not dying of a leak. */
    double start = timeline->moments.items[0].x, end = timeline_last(timeline)->x;
    bool ran_before = timeline->moments.items[count - 1].x - start > (end - start) / 2;
    return full && ran_before ? count : timeline->moments.count;
}

static size_t keep_tables(const struct moment **picks, size_t count, bool exact_only) {
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        const struct series_table *table = moment_table(picks[i]);
        if (exact_only ? table->live_is == QUALITY_EXACT : series_table_is_reachable(table)) {
            picks[kept++] = picks[i];
        }
    }
    return kept;
}

/* Estimates only add noise where exact tables are there for each quarter of the run. */
static size_t choose_tables(const struct timeline *timeline, size_t moments, const struct moment **picks) {
    size_t count = timeline_pick(timeline, moments, TABLES_READ, picks);
    double start = timeline->moments.items[0].x, length = timeline->moments.items[moments - 1].x - start;
    unsigned quarters = 0;
    for (size_t i = 0; i < count && length > 0; i++) {
        if (moment_table(picks[i])->live_is == QUALITY_EXACT) {
            quarters |= 1u << (int)fmin(3, 4 * (picks[i]->x - start) / length);
        }
    }
    return keep_tables(picks, count, quarters == 0xF);
}

static double bytes_that_matter(const struct verdict *verdict, const struct growth *leader) {
    double least = lockstep_is_generic(leader->track->name) ? MATTERS_MIN_GENERIC_BYTES : MATTERS_MIN_BYTES;
    double heap = (double)moment_table(verdict_last(verdict))->bytes;
    return fmax(least, fmin(MATTERS_SHARE * heap, MATTERS_ALWAYS_BYTES));
}

static bool has_gained_copies(const struct track *track) {
    return track->copies >= track->copies_at_start + MATTERS_LOADERS;
}

/* Reflection on JDK 17 makes a loader for each method that is called often, so those level off with the program. */
static bool leaks_loaders(const struct growths *growths, const struct growth *growth) {
    return growths->more_classes && growth->track->is_loader && growth->live >= MATTERS_LOADERS &&
           !strstr(growth->track->name, ".reflect.DelegatingClassLoader");
}

/* The array inside a collection grows in rare steps, so it shows no plateau until long after its elements have. So its
 * growth is evidence only if it is most of what the heap has gained. */
static bool may_be_backing_array(const struct verdict *verdict, const struct growth *growth) {
    if (growth->proof != PROOF_DOUBLING && !(growth->by_size && strchr(growth->track->name, '.'))) {
        return false;
    }
    size_t from = 0;
    while (history_x(&verdict->history, from) < growth->trend.from.x) {
        from++;
    }
    double before = (double)moment_table(verdict->history.points.items[from])->bytes;
    return growth->bytes < 0.75 * ((double)moment_table(verdict_last(verdict))->bytes - before);
}

static bool find_growths(struct verdict *verdict, const struct history *later, struct growths *proven,
                         struct growths *wanting) {
    VEC_EACH (track, &verdict->history.tracks) {
        struct growth growth = growth_judge(&verdict->history, track, later);
        struct growths *growths = growth.proof == PROOF_WANTING ? wanting : proven;
        if (growth.proof == PROOF_NONE) {
            if (growth.trend.shape == TREND_LEVELS_OFF &&
                growth.bytes > fmax(verdict->levelled.bytes, bytes_that_matter(verdict, &growth))) {
                verdict->levelled = growth;
            }
        } else if (vec_push(&growths->all, growth)) {
            growths->more_classes |= has_gained_copies(track) || strcmp(track->name, "java.lang.Class") == 0;
        } else {
            return false;
        }
    }
    return true;
}

/* Growth after the warm-up, in a form that can be compared: what a class never gave back, without the gaps. */
static void fill_curve(const struct history *history, const struct growth *growth, double *curve) {
    const double *figures = growth->by_size ? growth->track->bytes : growth->track->live;
    size_t start = history->marks[MARK_START];
    double floor = INFINITY;
    for (size_t point = history->marks[MARK_END] + 1; point-- > start;) {
        curve[point - start] = floor = fmin(floor, figures[point]);
    }
}

static int compare_gains(const void *a, const void *b) {
    return COMPARE(growth_bytes_rate(b), growth_bytes_rate(a));
}

static int compare_suspects(const void *left, const void *right) {
    const struct suspect *a = left, *b = right;
    int order = COMPARE(b->rate, a->rate);
    return order ? order : strcmp(suspect_leader(a)->track->name, suspect_leader(b)->track->name);
}

static void add_up(const struct verdict *verdict, const struct growths *growths, struct suspect *suspect) {
    const struct growth *leader = suspect_leader(suspect);
    size_t last = verdict->history.marks[MARK_END];
    double from = leader->trend.from.x, to = leader->trend.to.x;
    /* How long the leak has lasted. Where this run explains little of the leader, most of that class is healthy. */
    double so_far = leader->track->bytes[last] / growth_bytes_rate(leader);
    so_far = so_far > 2 * verdict_last(verdict)->x ? verdict_last(verdict)->x : so_far;
    VEC_EACH (member, &suspect->members) {
        double rate = growth_bytes_rate(member), now = member->track->bytes[last];
        suspect->rate += rate;
        suspect->bytes += fmin(now, rate * so_far);
        suspect->copied = !suspect->copied && has_gained_copies(member->track) ? member->track : suspect->copied;
    }
    double gens = timeline_gen_at(verdict->timeline, to) - timeline_gen_at(verdict->timeline, from);
    suspect->bytes_per_gc = gens > 0 ? suspect->rate * (to - from) / gens : NAN;
    suspect->is_loader_leak = suspect->copied || leaks_loaders(growths, leader);
}

/* Of thousands of small classes a few rise by chance, so a sum of crumbs is not enough. */
static bool matters(const struct verdict *verdict, const struct suspect *suspect) {
    double gained = 0, most = 0, enough = bytes_that_matter(verdict, suspect_leader(suspect));
    VEC_EACH (member, &suspect->members) {
        if (!may_be_backing_array(verdict, member)) {
            gained += member->bytes;
            most = fmax(most, member->bytes);
        }
    }
    return suspect->is_loader_leak || (gained >= enough && most >= enough / 4);
}

static bool add_suspect(struct verdict *verdict, const struct growths *growths, const struct lockstep_member *members,
                        size_t leader) {
    const struct growth *growth = &growths->all.items[leader];
    struct suspect suspect = {0};
    bool added = vec_push(&suspect.members, *growth);
    for (size_t i = 0; added && i < growths->all.count; i++) {
        added = i == leader || members[i].leader != leader || vec_push(&suspect.members, growths->all.items[i]);
    }
    if (added) {
        add_up(verdict, growths, &suspect);
    }
    if (added && matters(verdict, &suspect)) {
        if (vec_push(&verdict->suspects, suspect)) {
            return true;
        }
        added = false;
    }
    if (growth->proof != PROOF_WANTING && growth->bytes > verdict->minor.bytes &&
        !lockstep_is_generic(growth->track->name) && growth->live >= CENSUS_MIN_SAMPLES) {
        verdict->minor = *growth;
    }
    vec_finish(&suspect.members);
    return added;
}

static bool fold(struct verdict *verdict, struct growths *growths, const struct name_filter *filter) {
    const struct history *history = &verdict->history;
    size_t count = growths->all.count, points = history->marks[MARK_END] - history->marks[MARK_START] + 1;
    struct lockstep_member *members = calloc(count + 1, sizeof *members);
    double *curves = calloc(count * points + 1, sizeof *curves);
    bool folded = members && curves;
    vec_sort(&growths->all, compare_gains);
    for (size_t i = 0; folded && i < count; i++) {
        const struct growth *growth = &growths->all.items[i];
        fill_curve(history, growth, curves + i * points);
        members[i] = (struct lockstep_member){.name = growth->track->name,
                                              .curve = curves + i * points,
                                              .live_change = llround(growth->live),
                                              .bytes_change = llround(growth->bytes),
                                              .preferred = leaks_loaders(growths, growth)};
    }
    const char *main_class = moment_table(verdict_last(verdict))->run->main_class;
    folded = folded && lockstep_fold(members, count, points, LOCKSTEP_SHAPE, main_class);
    for (size_t i = 0; folded && i < count; i++) {
        if (members[i].leader == i && name_filter_passes(filter, members[i].name)) {
            folded = add_suspect(verdict, growths, members, i);
        }
    }
    vec_sort(&verdict->suspects, compare_suspects);
    free(members);
    free(curves);
    return folded;
}

/* A leak that is spread over many classes can be plain in the sum long before any of them has enough samples. */
static bool samples_hide_growth(const struct verdict *verdict) {
    const struct series_table *first = moment_table(verdict->history.points.items[verdict->history.marks[MARK_START]]);
    const struct series_table *last = moment_table(verdict_last(verdict));
    double rise = (double)last->bytes - (double)first->bytes;
    return (last->live_is == QUALITY_ESTIMATE || last->lags) &&
           rise > 1.5 * sqrt((double)last->bytes * BYTES_PER_SAMPLE);
}

static bool judge(struct verdict *verdict, const struct history *later, const struct name_filter *filter) {
    struct growths proven = {0}, wanting = {0};
    bool judged = find_growths(verdict, later, &proven, &wanting) && fold(verdict, &proven, filter);
    verdict->outcome = OUTCOME_LEAK;
    if (judged && verdict->suspects.count == 0) {
        judged = fold(verdict, &wanting, filter);
        verdict->outcome = verdict->suspects.count        ? OUTCOME_TOO_FEW
                           : samples_hide_growth(verdict) ? OUTCOME_ONLY_SAMPLED
                                                          : OUTCOME_HEALTHY;
    }
    vec_finish(&proven.all);
    vec_finish(&wanting.all);
    return judged;
}

bool verdict_reach(struct verdict *verdict, const struct timeline *timeline, const struct name_filter *filter,
                   struct error *err) {
    *verdict = (struct verdict){.timeline = timeline};
    VEC_EACH (moment, &timeline->moments) {
        verdict->reachable_tables += series_table_is_reachable(moment_table(moment));
    }
    const struct moment *picks[TABLES_READ];
    size_t moments = moments_to_judge(timeline), count = choose_tables(timeline, moments, picks);
    bool some_kept = verdict->reachable_tables < timeline->moments.count;
    verdict->outcome = some_kept ? OUTCOME_ONLY_KEPT : OUTCOME_TOO_FEW;
    if (count < VERDICT_MIN_TABLES ||
        !timeline_is_late(timeline, picks[count - 1], &timeline->moments.items[moments - 1])) {
        return true;
    }
    if (!history_read(&verdict->history, timeline, picks, count, err)) {
        return false;
    }
    if (verdict->history.marks[MARK_START] == verdict->history.marks[MARK_END]) {
        return true;
    }
    const struct moment *end = &timeline->moments.items[moments - 1];
    bool ends_kept = moment_table(end)->live_is == QUALITY_KEPT;
    struct history later = {0};
    bool judged = (!ends_kept || history_read(&later, timeline, &end, 1, err)) &&
                  (judge(verdict, ends_kept ? &later : NULL, filter) || error_no_memory(err));
    history_finish(&later);
    return judged;
}

void verdict_finish(struct verdict *verdict) {
    VEC_EACH (suspect, &verdict->suspects) {
        vec_finish(&suspect->members);
    }
    vec_finish(&verdict->suspects);
    history_finish(&verdict->history);
}
