#include "agent/jvmti/tables.h"

#include "agent/host.h"
#include "agent/jvmti/classes.h"
#include "agent/jvmti/followed.h"
#include "agent/jvmti/graph_walk.h"
#include "agent/jvmti/new_objects.h"
#include "agent/jvmti/populations.h"
#include "agent/jvmti/tags.h"
#include "agent/jvmti/walk_cost.h"
#include "agent/jvmti/young_guard.h"
#include "agent/output.h"
#include "agent/reporter.h"
#include "common/clock.h"

static struct {
    enum counting_mode mode;
    bool has_sampler;
    bool is_first, is_from_start, collector_has_stopped;
    bool after_gap; /* Allocations have gone unseen since the last collection's table. */
    bool samples_cover_heap;
    uint64_t reported_gen, pauses_at_major, pauses_at_table;
    int64_t heap_at_first_pause; /* Of the concurrent cycle under way, or 0. */
} state;

/* One look at the heap, and the tables that it is for. */
struct survey {
    struct count_walk walk;
    struct walk_plan plan;
    struct collection *collections; /* The last is the one that the heap is walked after. It may be a request. */
    size_t count;
    bool has_dump, wants_tables, is_counted, is_submitted;
    struct census_orphans orphans;
    int64_t start_ns;
    int64_t walked_ns; /* The thread's processor time when the walk was over. */
};

static enum quality allocations_quality(bool is_request) {
    bool missed_some = counting_missed_some(!is_request);
    if (state.after_gap || missed_some || !state.has_sampler) {
        return QUALITY_AT_LEAST;
    }
    return state.mode == COUNTING_EXACT ? QUALITY_EXACT : QUALITY_ESTIMATE;
}

static void fill_population(JNIEnv *jni, struct update *update, const struct survey *survey,
                            const struct collection *collection, uint64_t born_before) {
    bool is_last = collection == &survey->collections[survey->count - 1];
    update->is_whole = true;
    update->live_is = QUALITY_UNKNOWN;
    /* With every birth at hand, one walk also serves the collections that came just before. */
    if (survey->is_counted && (is_last || survey->walk.has_births)) {
        population_from_walk(jni, update, &survey->walk, born_before);
    } else if (state.mode == COUNTING_SAMPLED && state.has_sampler) {
        population_from_samples(jni, update, collection, state.samples_cover_heap);
    }
    update->from_samples = update->live_is != QUALITY_EXACT;
    update->event.gcprof_ms = is_last ? (double)(survey->walk.reachable_ns + survey->walk.heap_ns) / NS_PER_MS : 0;
    if (is_last) {
        update->orphans = survey->orphans;
    }
}

/* The beans' account of a collection is made of Java objects. On a concurrent collector that is short of memory, the
 * thread that asks for them would stall just when tables matter most. */
static void describe(JNIEnv *jni, const struct collection *collection, bool is_last, struct census_event *event) {
    if (!beans_traits(0)->is_concurrent) {
        beans_describe(jni, collection->bean, collection->bean_count, event);
    } else if (is_last) {
        event->heap_before = state.heap_at_first_pause ? state.heap_at_first_pause : -1;
        event->heap_after = beans_heap_used(jni);
        state.heap_at_first_pause = 0;
        state.pauses_at_table = collections_pauses();
    }
}

static void submit_table(JNIEnv *jni, const struct survey *survey, const struct collection *collection) {
    struct update *update = update_create();
    if (!update) {
        return;
    }
    bool is_request = collection->event.kind == KIND_REQUEST;
    uint64_t born_before = collection->event.gen + is_request;
    update->event = collection->event;
    update->first = state.is_first;
    update->after_gap = state.after_gap;
    if (!is_request) {
        describe(jni, collection, collection == &survey->collections[survey->count - 1], &update->event);
    }
    fill_population(jni, update, survey, collection, born_before);
    update->allocations_are = allocations_quality(is_request);
    new_objects_report(update, born_before);
    if (!is_request && collection == &survey->collections[survey->count - 1]) {
        classes_release_gone(jni, update);
    }
    state.is_first = false;
    state.after_gap &= is_request;
    state.reported_gen = collection->event.gen;
    reporter_submit(update);
}

static void submit_tables(JNIEnv *jni, struct survey *survey) {
    const struct census_event *last = &survey->collections[survey->count - 1].event;
    bool has_births = survey->is_counted && survey->walk.has_births;
    survey->is_submitted = true;
    survey->walked_ns = clock_thread_ns();
    VEC_EACH (count, &survey->walk.reachable.counts) {
        if (has_births && count->birth != BIRTH_UNSEEN && count->birth >= state.reported_gen &&
            count->birth < last->gen + (last->kind == KIND_REQUEST)) {
            new_objects_raise(count->slot, count->birth, count->objects);
        }
    }
    if (last->kind != KIND_REQUEST) {
        counting_caught_up(last->gen, has_births);
    }
    for (size_t i = 0; survey->wants_tables && i < survey->count; i++) {
        submit_table(jni, survey, &survey->collections[i]);
    }
}

/* Right after a full collection all that is in the heap is alive, including the little that FollowReferences misses,
 * such as the objects behind call sites. Only what cannot be told from filler is kept from the first count. */
static void prefer_heap(struct count_walk *walk, struct walk_tally *heap) {
    VEC_EACH (count, &walk->reachable.counts) {
        if (count->objects && classes_record(count->slot)->may_be_filler && !vec_push(&heap->counts, *count)) {
            return;
        }
    }
    struct walk_tally reachable = walk->reachable;
    walk->reachable = *heap;
    *heap = reachable;
}

static void find_orphans(struct survey *survey) {
    struct count_walk *walk = &survey->walk;
    const struct census_event *event = &survey->collections[survey->count - 1].event;
    struct walk_tally heap = {0};
    bool may_prefer = event->kind == KIND_FULL && !survey->has_dump; /* A table agrees with its dump. */
    /* A concurrent collector's heap can only be walked along references, so its dead objects are out of sight. */
    if (survey->plan.heap && !beans_traits(0)->is_concurrent && count_walk_heap(walk, may_prefer, &heap)) {
        bool can_tell_newer = state.has_sampler && (walk->has_births || !counting_saw_birth(event->gen));
        if (may_prefer && can_tell_newer) {
            prefer_heap(walk, &heap);
            survey->orphans = (struct census_orphans){.gen = event->gen, .is = QUALITY_EXACT};
        } else {
            survey->orphans = (struct census_orphans){
                .gen = event->gen,
                .objects = heap.objects > walk->reachable.objects ? heap.objects - walk->reachable.objects : 0,
                .bytes = heap.bytes > walk->reachable.bytes ? heap.bytes - walk->reachable.bytes : 0,
                .is = QUALITY_ESTIMATE,
            };
        }
    }
    walk_tally_finish(&heap);
}

static struct census_orphans on_walked(JNIEnv *jni, void *survey_pointer) {
    struct survey *survey = survey_pointer;
    if (!survey->walk.reachable_ns) {
        survey->walk.reachable_ns = clock_ns() - survey->start_ns;
    }
    survey->is_counted = !survey->walk.ran_out_of_memory;
    if (survey->is_counted) {
        count_walk_judge_samples(jni, &survey->walk);
        find_orphans(survey);
        state.samples_cover_heap |= state.mode == COUNTING_SAMPLED && population_is_covered(jni, &survey->walk);
    }
    submit_tables(jni, survey);
    return survey->orphans;
}

static void on_meet(jlong class_tag, jlong size, jlong *tag, void *survey) {
    count_walk_meet(class_tag, size, tag, &((struct survey *)survey)->walk);
}

static uint32_t on_age(jlong tag, void *survey_pointer) {
    const struct survey *survey = survey_pointer;
    return count_walk_age(&survey->walk, tag, survey->collections[survey->count - 1].event.gen);
}

static bool walk_and_submit(JNIEnv *jni, struct survey *survey, struct dump *dump, struct error *err) {
    struct count_walk *walk = &survey->walk;
    const struct census_event *event = &survey->collections[survey->count - 1].event;
    walk->gen = event->gen + (event->kind == KIND_REQUEST);
    survey->has_dump = dump != NULL;
    walk->has_births = options_current()->exact;
    walk->untagged_birth = counting_untagged_birth();
    /* A dump tags every object, and HotSpot's table of tags never shrinks again. */
    bool is_disposable = dump && !walk->has_births;
    walk->jvmti = is_disposable ? host_environment(&(jvmtiCapabilities){.can_tag_objects = 1}, err) : classes_jvmti();
    bool done = walk->jvmti && count_walk_init(jni, walk, !dump, err);
    survey->start_ns = clock_ns();
    if (done && dump) {
        struct walk_rider rider = {walk->jvmti, on_meet, survey, on_age, on_walked, walk->has_births};
        done = graph_walk(jni, dump, &rider, err);
    } else if (done && (done = count_walk_reachable(walk, survey->plan.limit_ns, err))) {
        on_walked(jni, survey);
    }
    if (is_disposable && walk->jvmti) {
        (*walk->jvmti)->DisposeEnvironment(walk->jvmti);
    }
    return done;
}

static struct dump *create_due_dump(const struct collection *collections, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (collections[i].wants_dump) {
            return dump_create_due(collections[i].event.gen, collections[i].event.kind);
        }
    }
    return NULL;
}

static void judge_by_cycles(JNIEnv *jni, const struct collection *cycles, size_t count) {
    uint64_t pauses = cycles[count - 1].judged_pauses;
    for (size_t i = 0; beans_traits(0)->spares_weak && i < count; i++) {
        young_guard_note_cycle(cycles[i].is_thorough, (uint64_t)beans_heap_used(jni));
        /* A full heap has no room for a marker. But then a major cycle first promotes everything, and so judges it. */
        if (cycles[i].is_thorough && !beans_heap_has_room(jni) && pauses < state.pauses_at_major) {
            pauses = state.pauses_at_major;
        }
        state.pauses_at_major = cycles[i].is_thorough ? collections_pauses() : state.pauses_at_major;
    }
    followed_judge(jni, pauses);
}

void tables_for_collections(JNIEnv *jni, struct collection *collections, size_t count) {
    struct survey survey = {.collections = collections,
                            .count = count,
                            .wants_tables = state.mode != COUNTING_NONE,
                            .plan.heap = true,
                            .orphans.is = QUALITY_UNKNOWN};
    classes_find_gone(jni);
    if (beans_traits(0)->is_concurrent) {
        judge_by_cycles(jni, collections, count);
    }
    struct error err;
    struct dump *dump = create_due_dump(collections, count);
    if (dump) {
        dump_finish(dump, walk_and_submit(jni, &survey, dump, &err) ? NULL : &err, &err);
    } else if (state.mode == COUNTING_EXACT && !walk_and_submit(jni, &survey, NULL, &err)) {
        output_say("GC %llu is not counted: %s", (unsigned long long)collections[count - 1].event.gen, err.text);
    } else if (state.mode == COUNTING_SAMPLED && !state.collector_has_stopped) {
        int64_t start_ns = clock_thread_ns();
        survey.plan = walk_cost_plan(jni, state.samples_cover_heap, collections[count - 1].is_explicit);
        if (survey.plan.reachable) {
            walk_and_submit(jni, &survey, NULL, &err);
            walk_cost_settle(&survey.plan, &survey.walk,
                             (survey.is_submitted ? survey.walked_ns : clock_thread_ns()) - start_ns);
        }
    }
    if (!survey.is_submitted) {
        submit_tables(jni, &survey);
    }
    count_walk_finish(jni, &survey.walk);
}

bool tables_for_request(JNIEnv *jni, bool summary, struct dump *dump, struct error *err) {
    struct collection request = {.event = {collections_gen(jni), KIND_REQUEST, host_time_s(), .pause_ms = -1,
                                           .heap_before = -1, .heap_after = -1}};
    struct survey survey = {
        .collections = &request, .count = 1, .wants_tables = summary, .plan.heap = true, .orphans.is = QUALITY_UNKNOWN};
    request.event.heap_before = request.event.heap_after = beans_heap_used(jni);
    bool done = walk_and_submit(jni, &survey, dump, err);
    count_walk_finish(jni, &survey.walk);
    return done;
}

void tables_open(bool from_start) {
    state.is_first = true;
    state.is_from_start = from_start;
}

void tables_watch_cycle(JNIEnv *jni) {
    if (!state.heap_at_first_pause && collections_pauses() > state.pauses_at_table) {
        state.heap_at_first_pause = beans_heap_used(jni);
    }
    followed_drop_marker(jni);
}

void tables_prepare_for_exit(void) {
    state.collector_has_stopped = beans_traits(0)->is_concurrent;
}

static void count_startup_objects(JNIEnv *jni) {
    struct error ignored;
    struct count_walk walk = {.jvmti = classes_jvmti()};
    if (options_current()->reach != REACH_OFF && count_walk_init(jni, &walk, true, &ignored) &&
        count_walk_reachable(&walk, 0, &ignored)) {
        population_note_startup(&walk);
    }
    count_walk_finish(jni, &walk);
}

void tables_set_mode(JNIEnv *jni, enum counting_mode mode) {
    bool from_start = state.is_from_start && mode != COUNTING_NONE;
    state.is_from_start = false;
    if (mode == state.mode && state.has_sampler) {
        return;
    }
    state.mode = mode;
    state.after_gap = !from_start;
    state.reported_gen = collections_gen(jni);
    counting_caught_up(mode == COUNTING_EXACT ? state.reported_gen : UINT64_MAX, from_start && mode == COUNTING_EXACT);
    state.has_sampler = counting_set(jni, mode);
    state.samples_cover_heap = from_start && state.has_sampler;
    if (mode == COUNTING_SAMPLED && state.samples_cover_heap) {
        count_startup_objects(jni);
    }
}
