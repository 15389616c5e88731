#include "agent/hotspot/spaces.h"
#include "common/vec.h"

static struct spaces spaces;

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
    /* Eden is then a row of pieces, one for each node, whose tops are not exported. */
    heap.eden_has_unknown_holes = vm_flag_is_on("UseNUMA");
    return true;
}

static void parallel_read(struct stretch *stretches) {
    spaces_read(&spaces, stretches);
}

static void parallel_trim(struct stretch *stretches, bool full) {
    if (heap.allocates_in_pause && full) {
        spaces_trim_block(stretches);
    } else if (heap.allocates_in_pause) {
        stretches[SPACE_EDEN].top = stretches[SPACE_EDEN].bottom;
    }
}

const struct collector collector_parallel = {
    .flag = "UseParallelGC",
    .probe = parallel_probe,
    .read_stretches = parallel_read,
    .counts = heap_counters,
    .trim = parallel_trim,
};
