/* FollowReferences reports references, not objects, and a tag on each object to count it once would cost five times the
 * walk itself. But every object that is visited reports its class exactly once, and is counted then. Only its size is
 * missing at that point. For most classes it is always the same. An array of references carries it in a tag from the
 * first reference until its visit, and an array of primitives has a callback of its own.
 *
 * An object that has a lasting tag anyway is counted at the first reference instead, and marked. */
#include "agent/jvmti/count_walk.h"

#include "agent/host.h"
#include "agent/jvmti/classes.h"
#include "agent/jvmti/tags.h"
#include "common/clock.h"

#define WORD_BYTES 8
#define REFERENCES_PER_CLOCK_READ 1024

static struct class_record *record_of(const struct count_walk *walk, jlong class_tag) {
    bool is_known = tag_kind(class_tag) == TAG_CLASS && tag_value(class_tag) < walk->slot_count;
    return is_known ? classes_record(tag_value(class_tag)) : NULL;
}

static struct walk_count *count_of(struct walk_tally *tally, uint32_t slot, uint32_t birth) {
    if (birth == BIRTH_UNSEEN) {
        return &tally->counts.items[slot];
    }
    uint64_t *place = map_insert(&tally->places, (uint64_t)(birth + 1) << 32 | slot);
    if (place && !*place && vec_push(&tally->counts, (struct walk_count){.slot = slot, .birth = birth})) {
        *place = tally->counts.count;
    }
    return place && *place ? &tally->counts.items[*place - 1] : NULL;
}

static void add_to_sum(struct walk_tally *tally, const struct class_record *record, jlong size) {
    if (!record->is_filler && !record->may_be_filler) {
        tally->objects++;
        tally->bytes += (uint64_t)size;
    }
}

static void count(struct count_walk *walk, jlong class_tag, uint32_t birth, jlong size) {
    struct walk_count *counted = count_of(walk->filling, tag_value(class_tag), birth);
    if (!counted) {
        walk->ran_out_of_memory = true;
        return;
    }
    counted->objects++;
    counted->bytes += (uint64_t)size;
    add_to_sum(walk->filling, record_of(walk, class_tag), size);
}

static bool is_lasting(jlong tag) {
    return tag_kind(tag) == TAG_CLASS || tag_kind(tag) == TAG_BIRTH;
}

static uint32_t birth_of(const struct count_walk *walk, jlong tag) {
    if (!walk->has_births) {
        return BIRTH_UNSEEN;
    }
    if (tag_kind(tag) != TAG_CLASS) {
        return tag_kind(tag) == TAG_BIRTH ? tag_value(tag) : walk->untagged_birth;
    }
    struct class_record *record = classes_record(tag_value(tag));
    record->birth = record->has_birth ? record->birth : walk->untagged_birth;
    record->has_birth = true;
    return record->birth;
}

uint32_t count_walk_age(const struct count_walk *walk, jlong tag, uint64_t gen) {
    uint32_t birth = birth_of(walk, tag);
    return birth == BIRTH_UNSEEN ? UINT32_MAX : birth < gen ? (uint32_t)gen - birth : 0;
}

void count_walk_meet(jlong class_tag, jlong size, jlong *tag, void *walk_pointer) {
    struct count_walk *walk = walk_pointer;
    uint32_t birth = birth_of(walk, *tag);
    if (is_lasting(*tag)) {
        *tag = tag_of(tag_kind(*tag), walk->mark, tag_value(*tag));
    } else if (walk->has_births) {
        *tag = tag_of(TAG_BIRTH, walk->mark, birth);
    }
    if (record_of(walk, class_tag)) {
        count(walk, class_tag, birth, size);
    }
}

static void reach(struct count_walk *walk, jlong class_tag, jlong size, jlong *tag) {
    struct class_record *record = record_of(walk, class_tag);
    if (record && !walk->has_births && !is_lasting(*tag)) {
        if (record->shape == SHAPE_FIXED || record->shape == SHAPE_PRIMITIVE_ARRAY) {
            record->instance_size = (uint32_t)size;
            return;
        }
        if (record->shape == SHAPE_VARYING && size / WORD_BYTES <= TAG_VALUE_MAX) {
            *tag = tag_of(TAG_SIZE, 0, (uint32_t)(size / WORD_BYTES));
            return;
        }
        *tag = tag_of(TAG_BIRTH, 0, BIRTH_UNSEEN);
    }
    if (tag_mark(*tag) != walk->mark) {
        count_walk_meet(class_tag, size, tag, walk);
    }
}

static void visit(struct count_walk *walk, jlong class_tag, jlong *tag) {
    const struct class_record *record = record_of(walk, class_tag);
    if (record && tag_kind(*tag) == TAG_SIZE) {
        count(walk, class_tag, BIRTH_UNSEEN, (jlong)tag_value(*tag) * WORD_BYTES);
        *tag = 0;
    } else if (record && record->shape == SHAPE_FIXED && !is_lasting(*tag)) {
        count(walk, class_tag, BIRTH_UNSEEN, record->instance_size);
    }
}

static void read_clock(struct count_walk *walk) {
    int64_t now = clock_thread_ns();
    walk->first_work_ns = walk->first_work_ns ? walk->first_work_ns : now;
    walk->work_ns = now - walk->first_work_ns;
    walk->gave_up = walk->limit_ns && walk->work_ns > walk->limit_ns;
}

static jint JNICALL on_reference(jvmtiHeapReferenceKind kind, const jvmtiHeapReferenceInfo *info, jlong class_tag,
                                 jlong referrer_class_tag, jlong size, jlong *tag, jlong *referrer_tag, jint length,
                                 void *walk_pointer) {
    (void)length;
    struct count_walk *walk = walk_pointer;
    if (walk->references++ % REFERENCES_PER_CLOCK_READ == 0) {
        read_clock(walk);
    }
    if (walk->gave_up) {
        return JVMTI_VISIT_ABORT;
    }
    if (kind == JVMTI_HEAP_REFERENCE_FIELD) {
        const struct class_record *referrer = record_of(walk, referrer_class_tag);
        if (referrer && referrer->referent == info->field.index) {
            return 0;
        }
    } else if (kind == JVMTI_HEAP_REFERENCE_CLASS && referrer_tag) {
        visit(walk, referrer_class_tag, referrer_tag);
    }
    if (walk->unborn.class_tag && tag_value(class_tag) == tag_value(walk->unborn.class_tag) &&
        unborn_is(&walk->unborn, size, tag)) {
        return 0;
    }
    reach(walk, class_tag, size, tag);
    return JVMTI_VISIT_OBJECTS;
}

static jint JNICALL on_primitive_array(jlong class_tag, jlong size, jlong *tag, jint length, jvmtiPrimitiveType type,
                                       const void *elements, void *walk) {
    (void)length, (void)type, (void)elements;
    if (!is_lasting(*tag) && record_of(walk, class_tag)) {
        count(walk, class_tag, BIRTH_UNSEEN, size);
    }
    return 0;
}

bool count_walk_reachable(struct count_walk *walk, int64_t limit_ns, struct error *err) {
    const jvmtiHeapCallbacks callbacks = {
        .heap_reference_callback = on_reference,
        .array_primitive_value_callback = walk->has_births ? NULL : on_primitive_array,
    };
    int64_t start_ns = clock_ns();
    walk->limit_ns = limit_ns;
    jvmtiError status = (*walk->jvmti)->FollowReferences(walk->jvmti, 0, NULL, NULL, &callbacks, walk);
    walk->reachable_ns = clock_ns() - start_ns;
    return host_check(status, "FollowReferences", err) &&
           (!walk->gave_up || error_set(err, "the walk took too long")) &&
           (!walk->ran_out_of_memory || error_no_memory(err));
}

static jint JNICALL sum_object(jlong class_tag, jlong size, jlong *tag, jint length, void *walk_pointer) {
    (void)tag, (void)length;
    struct count_walk *walk = walk_pointer;
    const struct class_record *record = record_of(walk, class_tag);
    if (record) {
        add_to_sum(walk->filling, record, size);
    }
    return 0;
}

static jint JNICALL count_object(jlong class_tag, jlong size, jlong *tag, jint length, void *walk) {
    (void)length;
    const struct class_record *record = record_of(walk, class_tag);
    if (record && !record->is_filler && !record->may_be_filler) {
        count_walk_meet(class_tag, size, tag, walk);
    }
    return 0;
}

bool walk_tally_init(struct walk_tally *tally, uint32_t slot_count) {
    if (!vec_extend(&tally->counts, slot_count)) {
        return false;
    }
    for (uint32_t slot = 0; slot < slot_count; slot++) {
        tally->counts.items[slot] = (struct walk_count){.slot = slot, .birth = BIRTH_UNSEEN};
    }
    return true;
}

void walk_tally_finish(struct walk_tally *tally) {
    vec_finish(&tally->counts);
    map_finish(&tally->places);
}

bool count_walk_heap(struct count_walk *walk, bool by_class, struct walk_tally *heap) {
    const jvmtiHeapCallbacks callbacks = {.heap_iteration_callback = by_class ? count_object : sum_object};
    if (by_class && !walk_tally_init(heap, walk->slot_count)) {
        return false;
    }
    int64_t start_ns = clock_ns();
    walk->filling = heap;
    jvmtiError status = (*walk->jvmti)->IterateThroughHeap(walk->jvmti, 0, NULL, &callbacks, walk);
    walk->filling = &walk->reachable;
    walk->heap_ns = clock_ns() - start_ns;
    return status == JVMTI_ERROR_NONE && !walk->ran_out_of_memory;
}
