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
        objects += samples[i].is_judged ? samples[i].weight : 0;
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

static bool is_affordable(int64_t stall_ns, bool is_first_part) {
    int64_t margin_ns = (int64_t)((double)stall_ns / SHARE_OF_MAXPAUSE);
    int64_t cost_ns = stall_ns + (int64_t)classes_count() * NS_PER_CLASS;
    return is_first_part ? governor_wants_reach(margin_ns, cost_ns) : governor_allows(margin_ns, cost_ns);
}

struct walk_plan walk_cost_plan(JNIEnv *jni, bool samples_cover_heap) {
    const struct options *options = options_current();
    bool is_concurrent = beans_traits(0)->is_concurrent;
    struct walk_plan plan = {.used_bytes = (double)beans_heap_used(jni), .sampled_objects = sampled_objects(jni)};
    plan.units = samples_cover_heap ? plan.sampled_objects + unsampled_objects : plan.used_bytes * objects_per_byte;
    plan.units = fmin(plan.units, plan.used_bytes / SMALLEST_OBJECT);
    plan.units += is_concurrent ? 0 : plan.used_bytes / BYTES_PER_UNIT;
    if (!is_affordable(forecast_ns(&reachable_cost, plan.units), true)) {
        return plan;
    }
    plan.units += (double)thread_count(jni) * UNITS_PER_THREAD;
    int64_t stall_ns = forecast_ns(&reachable_cost, plan.units);
    plan.reachable = is_affordable(stall_ns, true);
    bool is_ordered = options->reach == REACH_INTERVAL;
    plan.heap = is_ordered || is_affordable(stall_ns + forecast_ns(&heap_cost, plan.used_bytes), false);
    plan.limit_ns = is_ordered ? 0 : (int64_t)((double)options->maxpause_ns * SHARE_OF_MAXPAUSE) + 1;
    return plan;
}

void walk_cost_settle(const struct walk_plan *plan, const struct count_walk *walk, int64_t total_ns) {
    governor_spend(total_ns, true);
    double objects = (double)walk->reachable.objects;
    if (walk->gave_up) {
        /* The heap holds more than that, or the machine stalled. Each failure makes the next try less likely. */
        unsampled_objects = fmax(unsampled_objects * 1.5, objects * 2 - plan->sampled_objects);
        objects_per_byte *= 4;
        return;
    }
    unsampled_objects = fmax(objects - plan->sampled_objects, 0);
    objects_per_byte = objects / fmax(plan->used_bytes, 1);
    forecast_learn(&reachable_cost, fmax(plan->units, objects), walk->reachable_ns);
    if (walk->heap_ns) {
        forecast_learn(&heap_cost, plan->used_bytes, walk->heap_ns);
    }
}
