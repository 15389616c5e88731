#include "agent/hotspot/spaces.h"
#include "common/vec.h"

static struct spaces spaces;
static vm_addr old_used;

static bool parallel_probe(struct error *err) {
    const struct vm_spec specs[] = {
        {VM_FIELD, false, "ParallelScavengeHeap::_young_gen", &spaces.young},
        {VM_FIELD, false, "ParallelScavengeHeap::_old_gen", &spaces.old},
        {VM_FIELD, false, "PSYoungGen::_eden_space", &spaces.pointer[SPACE_EDEN]},
        {VM_FIELD, false, "PSYoungGen::_from_space", &spaces.pointer[SPACE_FROM]},
        {VM_FIELD, false, "PSYoungGen::_to_space", &spaces.pointer[SPACE_TO]},
        {VM_FIELD, false, "PSOldGen::_object_space", &spaces.pointer[SPACE_OLD]},
        {VM_FIELD, false, "MutableSpace::_bottom", &spaces.bottom},
        {VM_FIELD, false, "MutableSpace::_top", &spaces.top},
        {VM_FIELD, false, "MutableSpace::_end", &spaces.end},
    };
    if (!vm_resolve(specs, COUNT_OF(specs), err)) {
        return false;
    }
    spaces.young = vm_word(spaces.young);
    spaces.old = vm_word(spaces.old);
    spaces_describe_heap();
    old_used = heap.allocates_in_pause ? vm_counter("sun.gc.generation.1.space.0.used") : 0;
    /* Eden is then a row of pieces, one for each node, whose tops are not exported. */
    heap.eden_has_unknown_holes = vm_flag_is_on("UseNUMA");
    return true;
}

static void parallel_read(struct stretch *stretches) {
    spaces_read(&spaces, stretches);
}

static uint64_t used(const struct stretch *stretch) {
    return stretch->top - stretch->bottom;
}

/* The JVM says how much was in use after the full collection, but not where the rest went. It tries eden first, so old
 * space got it only if eden could not. Where eden is all but full, a counter that the collection has set decides. */
static void parallel_trim(struct stretch *stretches, enum trim after) {
    struct stretch *eden = &stretches[SPACE_EDEN], *old = &stretches[SPACE_OLD];
    uint64_t now = used(eden) + used(&stretches[SPACE_FROM]) + used(old), then = heap_used_after_full();
    uint64_t added = now > then ? now - then : 0, in_eden = added < used(eden) ? added : used(eden);
    if (after == AFTER_YOUNG) {
        spaces_lower_top(eden, eden->bottom);
        return;
    }
    if (after == AFTER_FULL && (in_eden < added || (old_used && vm_word(old_used) + added == used(old)))) {
        in_eden = 0;
    }
    spaces_lower_top(eden, eden->top - in_eden);
    spaces_lower_top(old, old->top - (added - in_eden));
}

const struct collector collector_parallel = {
    .flag = "UseParallelGC",
    .probe = parallel_probe,
    .read_stretches = parallel_read,
    .counts = heap_counters,
    .trim = parallel_trim,
};
