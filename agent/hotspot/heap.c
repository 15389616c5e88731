#include "agent/hotspot/heap.h"

#include "common/vec.h"

#define MAX_STRETCHES (1 << 22)

struct heap heap;

static uintptr_t reserved, collections;

const struct collector *heap_find_collector(void) {
    static const struct collector *const collectors[] = {&collector_g1, &collector_parallel, &collector_serial};
    for (size_t i = 0; i < COUNT_OF(collectors); i++) {
        if (vm_flag_is_on(collectors[i]->flag)) {
            return collectors[i];
        }
    }
    return NULL;
}

bool heap_open(struct error *err) {
    uintptr_t instance, start, words;
    const struct vm_spec specs[] = {
        {VM_FIELD, false, "Universe::_collectedHeap", &instance},
        {VM_FIELD, false, "CollectedHeap::_reserved", &reserved},
        {VM_FIELD, false, "CollectedHeap::_total_collections", &collections},
        {VM_FIELD, false, "MemRegion::_start", &start},
        {VM_FIELD, false, "MemRegion::_word_size", &words},
    };
    if (!vm_resolve(specs, COUNT_OF(specs), err)) {
        return false;
    }
    free(heap.stretches);
    heap = (struct heap){.collector = heap_find_collector(), .object = vm_word(instance)};
    heap.start = vm_word(heap.object + reserved + start);
    heap.end = heap.start + vm_word(heap.object + reserved + words) * sizeof(vm_addr);
    if (!heap.collector->probe(err)) {
        return false;
    }
    if (!heap.start || heap.end <= heap.start || !heap.count || heap.count > MAX_STRETCHES) {
        return error_set(err, "the heap's bounds are unreadable");
    }
    heap.stretches = calloc(heap.count, sizeof *heap.stretches);
    return heap.stretches || error_no_memory(err);
}

static bool stretch_is_valid(const struct stretch *stretch) {
    return heap.start <= stretch->bottom && stretch->bottom <= stretch->top && stretch->top <= stretch->end &&
           stretch->end <= heap.end && !((stretch->bottom | stretch->top) & layout.align_mask);
}

bool heap_read(void) {
    heap.collector->read_stretches(heap.stretches);
    for (size_t i = 0; i < heap.count; i++) {
        if (!stretch_is_valid(&heap.stretches[i])) {
            return false;
        }
    }
    return true;
}

uint64_t heap_used(void) {
    uint64_t used = 0;
    for (size_t i = 0; i < heap.count; i++) {
        used += heap.stretches[i].top - heap.stretches[i].bottom;
    }
    return used;
}

const struct stretch *heap_stretch_of(vm_addr address) {
    size_t first = heap.region_shift ? (address - heap.start) >> heap.region_shift : 0;
    size_t last = heap.region_shift ? first + 1 : heap.count;
    for (size_t i = first; i < last && i < heap.count; i++) {
        const struct stretch *stretch = &heap.stretches[i];
        if (address >= stretch->bottom && address < stretch->top && stretch->kind != STRETCH_HUMONGOUS_TAIL) {
            return stretch;
        }
    }
    return NULL;
}

/* The count of full collections and the cause are not exported. They are the next two 32-bit fields. */
struct gc_counts heap_counters(void) {
    return (struct gc_counts){vm_u32(heap.object + collections), vm_u32(heap.object + collections + 4)};
}

uint32_t heap_cause(void) {
    return vm_u32(heap.object + collections + 8);
}

/* `_used_at_last_gc` is not exported. It is the word before `_reserved`. */
uint64_t heap_used_after_full(void) {
    return vm_word(heap.object + reserved - sizeof(vm_addr));
}
