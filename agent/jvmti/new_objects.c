#include "agent/jvmti/new_objects.h"

#include "agent/jvmti/classes.h"
#include "agent/jvmti/estimate.h"
#include "common/map.h"

#include <pthread.h>

struct tally {
    uint32_t slot;
    uint64_t birth, counted, counted_bytes;
    struct estimate sampled;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static VEC(struct tally) tallies;
static struct map places; /* From a slot and a birth to one more than an index. */
static uint32_t latest_interval;

static uint64_t key_of(uint32_t slot, uint64_t birth) {
    return (birth + 1) << 32 | slot;
}

static struct tally *tally_of(uint32_t slot, uint64_t birth) {
    uint64_t *place = map_insert(&places, key_of(slot, birth));
    if (place && !*place && vec_push(&tallies, (struct tally){.slot = slot, .birth = birth})) {
        *place = tallies.count;
    }
    return place && *place ? &tallies.items[*place - 1] : NULL;
}

bool new_objects_add(uint32_t slot, uint64_t birth, const struct sample *sample) {
    pthread_mutex_lock(&lock);
    struct tally *tally = tally_of(slot, birth);
    if (tally && sample->weight < 1.001) {
        tally->counted++;
        tally->counted_bytes += (uint64_t)sample->size;
    } else if (tally) {
        estimate_add(&tally->sampled, sample->weight, (double)sample->size);
    }
    latest_interval = sample->interval;
    pthread_mutex_unlock(&lock);
    return tally != NULL;
}

void new_objects_raise(uint32_t slot, uint64_t birth, uint64_t objects) {
    pthread_mutex_lock(&lock);
    struct tally *tally = tally_of(slot, birth);
    if (tally && tally->counted < objects) {
        tally->counted = objects;
    }
    pthread_mutex_unlock(&lock);
}

static bool is_due(const struct tally *tally, uint64_t gen) {
    return tally->birth < gen || classes_record(tally->slot)->is_gone;
}

static void forget_before(uint64_t gen) {
    size_t count = tallies.count;
    tallies.count = 0;
    for (size_t i = 0; i < count; i++) {
        struct tally tally = tallies.items[i];
        if (is_due(&tally, gen)) {
            map_remove(&places, key_of(tally.slot, tally.birth));
        } else {
            tallies.items[tallies.count++] = tally;
            *map_find(&places, key_of(tally.slot, tally.birth)) = tallies.count;
        }
    }
}

void new_objects_report(struct update *update, uint64_t gen) {
    pthread_mutex_lock(&lock);
    VEC_EACH (tally, &tallies) {
        struct allocation allocation = {
            .slot = tally->slot,
            .samples = estimate_samples(&tally->sampled),
            .counted = tally->counted,
            .counted_bytes = tally->counted_bytes,
            .sampled = tally->sampled.objects,
        };
        if (is_due(tally, gen) && classes_announce(update, tally->slot)) {
            update->incomplete |= !vec_push(&update->allocations, allocation);
        }
    }
    update->bytes_per_sample = latest_interval;
    if (update->event.kind != KIND_REQUEST) {
        forget_before(gen);
    }
    pthread_mutex_unlock(&lock);
}
