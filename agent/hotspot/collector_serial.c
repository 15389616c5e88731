#include "agent/hotspot/spaces.h"
#include "common/vec.h"

static struct spaces spaces;
static uintptr_t statistics, invocations, scanned_top, compacted_top;

static bool serial_probe(struct error *err) {
    bool recent = layout.release >= 25;
    const struct vm_spec specs[] = {
        {VM_FIELD, false, "SerialHeap::_young_gen|GenCollectedHeap::_young_gen", &spaces.young},
        {VM_FIELD, false, "SerialHeap::_old_gen|GenCollectedHeap::_old_gen", &spaces.old},
        {VM_FIELD, false, "DefNewGeneration::_eden_space", &spaces.pointer[SPACE_EDEN]},
        {VM_FIELD, false, "DefNewGeneration::_from_space", &spaces.pointer[SPACE_FROM]},
        {VM_FIELD, false, "DefNewGeneration::_to_space", &spaces.pointer[SPACE_TO]},
        {VM_FIELD, false, "TenuredGeneration::_the_space", &spaces.pointer[SPACE_OLD]},
        {VM_FIELD, false, "ContiguousSpace::_bottom|Space::_bottom", &spaces.bottom},
        {VM_FIELD, false, "ContiguousSpace::_top", &spaces.top},
        {VM_FIELD, false, "ContiguousSpace::_end|Space::_end", &spaces.end},
        {VM_FIELD, recent, "ContiguousSpace::_saved_mark_word", &scanned_top},
        {VM_FIELD, recent, "ContiguousSpace::_compaction_top|CompactibleSpace::_compaction_top", &compacted_top},
        {VM_FIELD, recent, "Generation::_stat_record", &statistics},
        {VM_FIELD, recent, "Generation::StatRecord::invocations", &invocations},
    };
    if (!vm_resolve(specs, COUNT_OF(specs), err)) {
        return false;
    }
    spaces.young = vm_word(heap.object + spaces.young);
    spaces.old = vm_word(heap.object + spaces.old);
    spaces_describe_heap();
    return true;
}

static void serial_read(struct stretch *stretches) {
    spaces_read(&spaces, stretches);
}

/* Before JDK 25 the heap counts a young collection and the full one that follows it as one. The generations do not. */
static struct gc_counts serial_counts(void) {
    if (!statistics) {
        return heap_counters();
    }
    uint32_t full = vm_u32(spaces.old + statistics + invocations);
    return (struct gc_counts){vm_u32(spaces.young + statistics + invocations) + full, full};
}

static void serial_trim(struct stretch *stretches, enum trim after) {
    if (after == AFTER_YOUNG) {
        /* A young collection scans what it promotes, so the point that it has scanned to is where that ends. */
        spaces_lower_top(&stretches[SPACE_OLD], vm_word(spaces_find(&spaces, SPACE_OLD) + scanned_top));
        spaces_lower_top(&stretches[SPACE_EDEN], stretches[SPACE_EDEN].bottom);
        return;
    }
    for (enum space space = 0; space < SPACE_COUNT; space++) {
        if (space != SPACE_TO) {
            spaces_lower_top(&stretches[space], vm_word(spaces_find(&spaces, space) + compacted_top));
        }
    }
}

const struct collector collector_serial = {
    .flag = "UseSerialGC",
    .probe = serial_probe,
    .read_stretches = serial_read,
    .counts = serial_counts,
    .trim = serial_trim,
};
