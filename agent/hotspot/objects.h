/* One object in the heap: its size, its age, and where its references lie. At a safepoint or in a snapshot. */
#pragma once

#include "agent/hotspot/classes.h"

#define MARK_LOCK_BITS 3
#define MARK_UNLOCKED 1
#define MARK_AGE_SHIFT 3
#define MARK_AGE_BITS (15 << MARK_AGE_SHIFT)

static inline uint32_t array_length(vm_addr array) {
    return vm_load32(array + layout.length_offset);
}

/* The object that the field or element at `slot` refers to, or 0. */
static inline vm_addr reference_at(vm_addr slot) {
    vm_addr bits = layout.reference_size == 4 ? vm_load32(slot) : vm_load64(slot);
    return bits ? layout.reference_base + (bits << layout.reference_shift) : 0;
}

uint64_t object_odd_size(vm_addr object, const struct shape *shape);

static inline uint64_t object_size(vm_addr object, const struct shape *shape) {
    if (shape->kind >= SHAPE_MIRROR) {
        return object_odd_size(object, shape);
    }
    uint64_t elements = shape->element_size ? (uint64_t)array_length(object) * shape->element_size : 0;
    return (shape->base_size + elements + layout.align_mask) & ~layout.align_mask;
}

/* The mark word, fetched back from where a lock has put it.
 * The age in it counts copies into survivor space, so it stops at promotion, and a full collection may erase it. */
uint64_t object_mark(vm_addr object);

/* Whether the collector has recorded which of the chunk's stack slots hold references. It does so when it first moves
 * or marks the chunk. */
bool chunk_is_mapped(vm_addr chunk);
/* Calls `visit` with each object that the chunk's frames hold. For a chunk that is not mapped it gets guesses: every
 * value on the stack, read both as a full and as a compressed reference. */
void chunk_visit(vm_addr chunk, const struct shape *shape, void (*visit)(void *context, vm_addr object), void *context);
