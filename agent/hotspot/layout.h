/* Where this JVM keeps what the direct engine reads. Offsets are in bytes. */
#pragma once

#include "agent/hotspot/vm.h"

#define LAYOUT_MAX_LIST_LENGTH (1 << 24)

struct layout {
    int release;

    /* An object's class key is `(word at key_offset >> key_shift) & key_mask`; its Klass is `base + (key << shift)`. */
    uintptr_t key_offset, key_shift, key_mask, klass_base, klass_shift;
    uintptr_t length_offset; /* Of an array. */
    uintptr_t align_shift, align_mask;
    /* A reference in the heap that is not 0 points to `base + (reference << shift)`. */
    uintptr_t reference_size, reference_base, reference_shift;
    /* Where the mark word of a locked object goes. */
    bool mark_moves_to_stack, mark_moves_to_monitor;

    struct {
        uintptr_t layout_helper, name, super, mirror, loader_data, next, vtable_length;
        uintptr_t size, itable_length, oop_map_count, constants, fields; /* Of an InstanceKlass. */
        uintptr_t shared_base, shared_top;                               /* Bounds of the CDS archive's classes. */
    } klass;
    struct {
        uintptr_t head, next, klasses, loader, is_for_hidden_class;
    } loader_data;
    struct {
        uintptr_t length, body, well_known;
    } symbol;
    struct {
        uintptr_t const_method, constants, holder, constants_size;
    } method;

    /* Fields of Java objects. */
    struct {
        uintptr_t klass, size, static_count;
    } mirror;
    struct {
        uintptr_t referent, discovered;
    } reference;
    struct {
        uintptr_t loader_data;
    } loader;
    struct {
        uintptr_t size, sp, flags, lock_count;
    } chunk;
};

extern struct layout layout;

/* The bits of an object's header that name its class. */
static inline uint64_t object_key(vm_addr object) {
    return vm_load64(object + layout.key_offset) >> layout.key_shift & layout.key_mask;
}

/* Reads what the JVM exports. Nothing may rely on it before proof.h has passed it. */
bool layout_read(struct error *err);
/* The first of the boot loader's classes. At a safepoint. */
vm_addr layout_boot_classes(void);

/* The object that the OopHandle at `handle` holds, or 0. */
vm_addr layout_handle(vm_addr handle);
