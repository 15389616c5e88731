#include "agent/jvmti/populations.h"

#include "agent/jvmti/classes.h"
#include "agent/jvmti/estimate.h"
#include "agent/jvmti/followed.h"
#include "agent/jvmti/tags.h"

struct class_samples {
    struct estimate judged;
    struct estimate certain; /* Those of them that were too large to be missed. */
    double unjudged_bytes;   /* What the others may be expected to add. */
};

static void add_births(struct update *update, struct birth_count births) {
    if (classes_announce(update, births.slot)) {
        update->incomplete |= !vec_push(&update->whole.births, births);
    }
}

static void add_count(struct update *update, struct class_count count) {
    if (classes_announce(update, count.slot)) {
        update->incomplete |= !vec_push(&update->whole.counts, count);
    }
}

/* Adds the births of the samples and of what is older than they, and sums the samples up if `by_slot` is given. */
static void add_sampled_births(JNIEnv *jni, struct update *update, uint64_t gen, struct class_samples *by_slot,
                               uint32_t slot_count) {
    size_t count;
    const struct followed *samples = followed_hold(jni, &count);
    for (const struct followed *sample = samples; sample && sample < samples + count; sample++) {
        uint32_t slot = (uint32_t)sample->labels[FOLLOWER_ENGINE] - 1;
        if (slot >= slot_count || sample->birth >= gen) {
            continue;
        }
        if (sample->is_judged) {
            add_births(update, (struct birth_count){slot, (uint32_t)sample->birth, 1, sample->weight, false});
        }
        if (by_slot) {
            struct class_samples *sums = &by_slot[slot];
            if (sample->is_judged) {
                estimate_add(&sums->judged, sample->weight, (double)sample->size);
            } else {
                sums->unjudged_bytes += followed_odds(sample) * sample->weight * (double)sample->size;
            }
            if (sample->is_judged && sample->weight < 1.05) {
                estimate_add(&sums->certain, 1, (double)sample->size);
            }
        }
    }
    followed_release();
    for (uint32_t slot = 0; slot < slot_count; slot++) {
        uint64_t live = classes_record(slot)->startup_live;
        if (live) {
            add_births(update, (struct birth_count){slot, 0, 1, (double)live, false});
        }
    }
}

void population_from_walk(JNIEnv *jni, struct update *update, const struct count_walk *walk, uint64_t gen) {
    struct class_count *by_slot = calloc(walk->slot_count, sizeof *by_slot);
    if (!by_slot) {
        return;
    }
    VEC_EACH (count, &walk->reachable.counts) {
        bool has_birth = count->birth != BIRTH_UNSEEN;
        if (!count->objects || (has_birth && count->birth >= gen)) {
            continue;
        }
        by_slot[count->slot].live += count->objects;
        by_slot[count->slot].bytes += count->bytes;
        if (has_birth) {
            add_births(update, (struct birth_count){count->slot, count->birth, (int32_t)count->objects,
                                                    (double)count->objects, false});
        }
    }
    for (uint32_t slot = 0; slot < walk->slot_count; slot++) {
        by_slot[slot].slot = slot;
        if (by_slot[slot].live) {
            add_count(update, by_slot[slot]);
        }
    }
    free(by_slot);
    if (!walk->has_births) {
        add_sampled_births(jni, update, gen, NULL, walk->slot_count);
    }
    update->live_is = QUALITY_EXACT;
}

/* Whether objects whose fate is not known could move the estimate by more than its own standard error. */
static bool is_in_doubt(const struct class_samples *sums) {
    return sums->unjudged_bytes * sqrt(estimate_samples(&sums->judged)) > sums->judged.bytes;
}

static struct class_count estimate_class(uint32_t slot, const struct class_samples *sums, bool is_lower_bound) {
    const struct class_record *record = classes_record(slot);
    bool is_enough = estimate_samples(&sums->judged) >= CENSUS_MIN_SAMPLES;
    const struct estimate *basis = is_enough || !sums->certain.objects ? &sums->judged : &sums->certain;
    return (struct class_count){
        .slot = slot,
        .samples = estimate_samples(basis),
        .live = estimate_round(basis->objects) + record->startup_live,
        .bytes = estimate_round(basis->bytes) + record->startup_bytes,
        .is = !is_enough && basis != &sums->certain ? QUALITY_UNKNOWN
              : !is_enough || is_lower_bound        ? QUALITY_AT_LEAST
                                                    : QUALITY_ESTIMATE,
    };
}

void population_from_samples(JNIEnv *jni, struct update *update, const struct collection *collection,
                             bool samples_cover_heap) {
    uint32_t slot_count = classes_count();
    struct class_samples *by_slot = calloc(slot_count + 1, sizeof *by_slot);
    if (!by_slot) {
        return;
    }
    add_sampled_births(jni, update, collection->event.gen, by_slot, slot_count);
    /* What a cycle has passed over because it is younger than the cycle belongs to the next table. */
    bool misses_unjudged = !beans_traits(0)->is_concurrent || !collection->judged_pauses;
    struct class_samples all = {0};
    for (uint32_t slot = 0; slot < slot_count; slot++) {
        const struct class_samples *sums = &by_slot[slot];
        bool is_lower_bound = !samples_cover_heap || (misses_unjudged && is_in_doubt(sums));
        struct class_count count = estimate_class(slot, sums, is_lower_bound);
        if (count.live) {
            add_count(update, count);
        }
        estimate_merge(&all.judged, sums->judged);
        all.unjudged_bytes += sums->unjudged_bytes;
    }
    free(by_slot);
    bool is_lower_bound = !samples_cover_heap || (misses_unjudged && all.unjudged_bytes > all.judged.bytes / 10);
    update->live_is = is_lower_bound ? QUALITY_AT_LEAST : collection->is_thorough ? QUALITY_ESTIMATE : QUALITY_KEPT;
    update->lags = is_lower_bound && samples_cover_heap && collection->is_thorough;
}

void population_note_startup(const struct count_walk *walk) {
    for (uint32_t slot = 0; slot < walk->slot_count; slot++) {
        classes_record(slot)->startup_live = walk->reachable.counts.items[slot].objects;
        classes_record(slot)->startup_bytes = walk->reachable.counts.items[slot].bytes;
    }
}

bool population_is_covered(JNIEnv *jni, const struct count_walk *walk) {
    double bytes = 0;
    size_t count;
    const struct followed *samples = followed_hold(jni, &count);
    for (size_t i = 0; i < count; i++) {
        bytes += samples[i].is_judged && samples[i].labels[FOLLOWER_ENGINE] ? samples[i].weight * samples[i].size : 0;
    }
    followed_release();
    return bytes > 0.95 * (double)walk->reachable.bytes;
}
