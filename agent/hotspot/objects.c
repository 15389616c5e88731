/* A stack chunk is its fields, then `size` words of stack, then a bitmap with a bit for each place where a reference
 * could lie on that stack. */
#include "agent/hotspot/objects.h"

#define WORD sizeof(vm_addr)
#define MARK_MONITOR 2
#define MAX_MARK_TRIES 16
#define CHUNK_HAS_BITMAP 0x10
/* The top frame's return address and frame pointer lie below `sp`, and the frame pointer may hold a reference. */
#define WORDS_BELOW_SP 2

uint64_t object_odd_size(vm_addr object, const struct shape *shape) {
    if (shape->kind == SHAPE_MIRROR) {
        return vm_load32(object + layout.mirror.size) * WORD;
    }
    uint64_t stack = vm_load32(object + layout.chunk.size) * WORD;
    uint64_t bitmap = (stack / layout.reference_size + 63) / 64 * WORD;
    return (shape->base_size + stack + bitmap + layout.align_mask) & ~layout.align_mask;
}

static bool is_displaced(uint64_t mark) {
    uint64_t lock = mark & MARK_LOCK_BITS;
    return (lock == MARK_MONITOR && layout.mark_moves_to_monitor) || (lock == 0 && layout.mark_moves_to_stack);
}

/* A displaced mark points to a stack slot or a monitor, and either starts with the real one. Outside a safepoint the
 * lock can go at any moment, so the read is guarded, and counts only if the mark is still the same after it. */
uint64_t object_mark(vm_addr object) {
    const volatile uint64_t *word = vm_pointer(object);
    uint64_t mark = *word, real;
    for (int tries = 0; tries < MAX_MARK_TRIES && is_displaced(mark); tries++, mark = *word) {
        if (vm_try_read(mark & ~(uint64_t)MARK_LOCK_BITS, &real, sizeof real) && *word == mark) {
            return real;
        }
    }
    return mark;
}

bool chunk_is_mapped(vm_addr chunk) {
    return vm_u8(chunk + layout.chunk.flags) & CHUNK_HAS_BITMAP;
}

static void guess(vm_addr from, vm_addr to, void (*visit)(void *context, vm_addr object), void *context) {
    for (vm_addr slot = from; slot < to; slot += layout.reference_size) {
        visit(context, reference_at(slot));
        if (layout.reference_size < WORD && slot % WORD == 0) {
            visit(context, vm_load64(slot));
        }
    }
}

void chunk_visit(vm_addr chunk, const struct shape *shape, void (*visit)(void *context, vm_addr object),
                 void *context) {
    uint64_t size = vm_load32(chunk + layout.chunk.size), sp = vm_load32(chunk + layout.chunk.sp);
    uint64_t locks = layout.chunk.lock_count ? vm_u8(chunk + layout.chunk.lock_count) : 0;
    if (sp > size || locks > size) {
        return;
    }
    vm_addr stack = chunk + shape->base_size, end = stack + size * WORD;
    vm_addr top = stack + (sp > WORDS_BELOW_SP ? sp - WORDS_BELOW_SP : 0) * WORD;
    if (!chunk_is_mapped(chunk)) {
        guess(stack, stack + locks * WORD, visit, context);
        guess(top, end, visit, context);
        return;
    }
    for (uint64_t i = 0; i < locks; i++) {
        visit(context, reference_at(stack + i * WORD));
    }
    for (vm_addr slot = top; slot < end; slot += layout.reference_size) {
        uint64_t bit = (slot - stack) / layout.reference_size;
        if (vm_load64(end + bit / 64 * WORD) >> bit % 64 & 1) {
            visit(context, reference_at(slot));
        }
    }
}
