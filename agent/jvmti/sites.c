#include "agent/jvmti/sites.h"

#include "agent/explicit_gc.h"
#include "agent/jvmti/followed.h"
#include "agent/jvmti/frames.h"
#include "agent/jvmti/large.h"
#include "agent/jvmti/site_table.h"
#include "agent/options.h"
#include "agent/output.h"
#include "agent/reporter.h"
#include "common/clock.h"

#include <errno.h>
#include <semaphore.h>

#define EXPLICIT_GC_WAIT_NS (200 * NS_PER_MS)

static struct site_list listed;
static VEC(struct census_site) views;
static const struct engine *last_engine;
static sem_t last_table_made;

static uint64_t label_sample(JNIEnv *jni, const struct sample *sample, uint64_t birth) {
    (void)birth;
    return site_table_add(jni, sample);
}

/* Samples are looked at when their table is written, which had better be before the program's next System.gc(). */
static void wait_for_table(JNIEnv *jni) {
    (void)jni;
    reporter_flush(clock_ns() + EXPLICIT_GC_WAIT_NS);
}

void sites_set_active(JNIEnv *jni, const struct engine *engine, bool active) {
    /* A frame that waits for its name would keep its class through the collection. */
    static const struct explicit_gc_hooks hooks = {.before = frames_flush, .after = wait_for_table};
    const struct options *options = options_current();
    struct error err;
    active = active && (options->sites || options->large);
    if (active && !frames_start(jni, &err)) {
        output_say("no sites or large allocations: %s", err.text);
        active = false;
    }
    large_set_size(jni, active ? options->large : 0);
    /* Sites split the samples far more finely than classes do. */
    sampler_be_generous(SAMPLER_FOLLOWED, active && options->sites);
    if (active && options->sites) {
        followed_start(jni, FOLLOWER_SITES, label_sample, engine->gen);
    } else {
        followed_stop(FOLLOWER_SITES);
    }
    explicit_gc_set(jni, EXPLICIT_GC_SITES, active ? &hooks : NULL);
}

static void make_last_table(JNIEnv *jni) {
    struct error ignored;
    last_engine->look(jni, true, NULL, &ignored);
    sem_post(&last_table_made);
}

/* A walk may never return in a JVM that is exiting, so the exiting thread leaves it to another. */
void sites_stop(const struct engine *engine, int64_t deadline_ns) {
    bool needs_table = engine && large_is_waiting() && sem_init(&last_table_made, 0, 0) == 0;
    last_engine = engine;
    frames_stop(needs_table ? make_last_table : NULL);
    struct timespec deadline = clock_timespec(deadline_ns);
    while (needs_table && sem_clockwait(&last_table_made, CLOCK_MONOTONIC, &deadline) != 0 && errno == EINTR) {
    }
}

static void count_live_samples(JNIEnv *jni, uint64_t born_before) {
    VEC_EACH (site, &listed.sites) {
        (*site)->live = (struct estimate){0};
        (*site)->births.by_birth.count = 0;
    }
    size_t count;
    const struct followed *samples = followed_hold(jni, &count);
    for (const struct followed *sample = samples; sample && sample < samples + count; sample++) {
        struct site *site = site_list_find(&listed, sample->labels[FOLLOWER_SITES]);
        if (!site) {
            continue;
        }
        site->is_followed = true;
        if (sample->is_judged && sample->birth < born_before) {
            estimate_add(&site->live, sample->weight, (double)sample->size);
            cohorts_add(&site->births, (uint32_t)sample->birth, 1, sample->weight);
        }
    }
    followed_release();
}

static struct census_site describe(struct site *site) {
    uint64_t live = estimate_round(site->live.objects);
    if (!cohorts_summarize(&site->births, live)) {
        site->births.buckets.count = 0;
    }
    return (struct census_site){
        .id = site->id,
        .class_name = site->class_name,
        .stack = {site->frames, site->depth},
        .total = estimate_round(site->listed_total.objects),
        .total_bytes = estimate_round(site->listed_total.bytes),
        .total_samples = estimate_samples(&site->listed_total),
        .live = live,
        .bytes = estimate_round(site->live.bytes),
        .live_samples = estimate_samples(&site->live),
        .birth = site->births.birth,
        .gens = site->births.gens,
        .births = site->births.buckets.items,
        .birth_count = site->births.buckets.count,
    };
}

void sites_describe(JNIEnv *jni, struct census *census) {
    frames_flush(jni);
    large_describe(census);
    census->sites_live_is = census->live_is == QUALITY_EXACT ? QUALITY_ESTIMATE : census->live_is;
    if (!options_current()->sites) {
        return;
    }
    site_table_fold(&listed);
    site_table_list(&listed);
    count_live_samples(jni, census->event.gen + (census->event.kind == KIND_REQUEST));
    views.count = 0;
    VEC_EACH (site, &listed.sites) {
        if (!vec_push(&views, describe(*site))) {
            break;
        }
    }
    census->sites = views.items;
    census->site_count = views.count;
}
