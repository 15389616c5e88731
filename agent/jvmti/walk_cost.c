#include "agent/jvmti/walk_cost.h"

#include "agent/governor.h"
#include "agent/host.h"
#include "agent/jvmti/beans.h"
#include "agent/jvmti/classes.h"
#include "agent/jvmti/followed.h"
#include "agent/options.h"
#include "common/clock.h"

#include <math.h>

/* The unit of work is one reachable object. Before the first callback the JVM goes through every stack. */
#define UNITS_PER_THREAD 500
/* JDK 11 and 17 end a walk with a pass over the whole heap, dead objects too. */
#define BYTES_PER_UNIT 160
#define SMALLEST_OBJECT 16
#define NS_PER_CLASS 500
/* The walk gives up after this share of `maxpause`, and starts only if it is expected to be done by then. */
#define SHARE_OF_MAXPAUSE 0.6

static struct forecast reachable_cost = {NS_PER_MS, 120}, heap_cost = {NS_PER_MS, 1};
/* How many reachable objects the samples did not explain at the last walk. */
static double unsampled_objects = 30000;
/* Where samples are no guide. It starts low, because a walk that gives up costs less than never trying. */
static double objects_per_byte = 1.0 / 96;

static double sampled_objects(JNIEnv *jni) {
    double objects = 0;
    size_t count;
    const struct followed *samples = followed_hold(jni, &count);
    for (size_t i = 0; i < count; i++) {
        const struct followed *sample = &samples[i];
        /* Other collectors leave unjudged only what is newer than the cycle, which is mostly garbage. */
        double odds = sample->is_judged ? 1 : beans_traits(0)->spares_weak ? followed_odds(sample) : 0;
        objects += odds * sample->weight;
    }
    followed_release();
    return objects;
}

static jint thread_count(JNIEnv *jni) {
    jvmtiEnv *jvmti = host_jvmti();
    jint count = 0;
    jthread *threads = NULL;
    if ((*jni)->PushLocalFrame(jni, 65536) == JNI_OK) {
        (*jvmti)->GetAllThreads(jvmti, &count, &threads);
        (*jvmti)->Deallocate(jvmti, (unsigned char *)threads);
        (*jni)->PopLocalFrame(jni, NULL);
    }
    (*jni)->ExceptionClear(jni);
    return count;
}

static int64_t with_margin(int64_t stall_ns) {
    return (int64_t)((double)stall_ns / SHARE_OF_MAXPAUSE);
}

/* Some credit is kept for System.gc(), after which people expect counts. */
static bool is_wanted(int64_t stall_ns, bool is_explicit) {
    int64_t cost_ns = stall_ns + (int64_t)classes_count() * NS_PER_CLASS;
    return governor_wants_reach(with_margin(stall_ns), cost_ns, is_explicit ? 0 : governor_reserve_ns());
}

struct walk_plan walk_cost_plan(JNIEnv *jni, bool samples_cover_heap, bool is_explicit) {
    const struct options *options = options_current();
    struct walk_plan plan = {.used_bytes = (double)beans_heap_used(jni), .sampled_objects = sampled_objects(jni)};
    plan.units = samples_cover_heap ? plan.sampled_objects + unsampled_objects : plan.used_bytes * objects_per_byte;
    plan.units = fmin(plan.units, plan.used_bytes / SMALLEST_OBJECT);
    plan.units += beans_traits(0)->is_concurrent ? 0 : plan.used_bytes / BYTES_PER_UNIT;
    bool spends_reserve = is_explicit || !samples_cover_heap;
    if (!is_wanted(forecast_ns(&reachable_cost, plan.units), spends_reserve)) {
        return plan;
    }
    plan.units += (double)thread_count(jni) * UNITS_PER_THREAD;
    int64_t stall_ns = forecast_ns(&reachable_cost, plan.units);
    int64_t both_ns = stall_ns + forecast_ns(&heap_cost, plan.used_bytes);
    bool is_ordered = options->reach == REACH_INTERVAL;
    plan.reachable = is_wanted(stall_ns, spends_reserve);
    plan.heap = is_ordered || governor_allows(with_margin(both_ns), both_ns);
    plan.limit_ns = is_ordered ? 0 : (int64_t)((double)options->maxpause_ns * SHARE_OF_MAXPAUSE) + 1;
    return plan;
}

void walk_cost_settle(const struct walk_plan *plan, const struct count_walk *walk, int64_t own_ns) {
    /* Work before the first callback and after the last is not measured. A stop far longer than that explains was
     * spent waiting for a processor. */
    double explained_ns = 2 * (double)walk->work_ns + (double)forecast_ns(&reachable_cost, plan->units) / 2;
    double share = fmin(1, explained_ns / fmax((double)walk->reachable_ns, 1));
    int64_t reachable_ns = (int64_t)((double)walk->reachable_ns * share);
    int64_t heap_ns = (int64_t)((double)walk->heap_ns * share);
    governor_spend(own_ns + reachable_ns + heap_ns, true);
    double objects = (double)walk->reachable.objects;
    if (walk->gave_up) {
        /* Each failure makes the next try less likely. */
        unsampled_objects = fmax(unsampled_objects * 1.5, objects * 2 - plan->sampled_objects);
        objects_per_byte *= 4;
        return;
    }
    unsampled_objects = fmax(objects - plan->sampled_objects, 0);
    objects_per_byte = objects / fmax(plan->used_bytes, 1);
    forecast_learn(&reachable_cost, fmax(plan->units, objects), reachable_ns);
    if (heap_ns) {
        forecast_learn(&heap_cost, plan->used_bytes, heap_ns);
    }
}
