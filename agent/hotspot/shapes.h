/* The shape of each class's instances, in a table that any thread may read. */
#pragma once

#include "agent/hotspot/layout.h"

#include <stdatomic.h>

enum shape_kind {
    SHAPE_INSTANCE,
    SHAPE_OBJECT_ARRAY,
    SHAPE_PRIMITIVE_ARRAY,
    SHAPE_KEEPING_REFERENCE, /* Soft or final: what it refers to counts as reachable. */
    SHAPE_WEAK_REFERENCE,    /* Weak or phantom. */
    SHAPE_LOADER,
    SHAPE_MIRROR, /* A java.lang.Class, which holds the static fields. */
    SHAPE_CHUNK,  /* The frames of an unmounted virtual thread. */
};

/* A run of reference fields. */
struct oop_map {
    uint32_t offset, count;
};

struct shape {
    _Alignas(32) _Atomic uint64_t key; /* As it stands in an object's header. */
    uint32_t slot;
    uint32_t base_size;
    uint8_t element_size, kind;
    uint16_t map_count;
    const struct oop_map *maps;
};

/* Open addressing with no wrap-around: a probe ends at the key or at an empty entry. */
struct shape_table {
    unsigned shift;
    size_t count, capacity;
    struct shape_table *outgrown;
    struct shape shapes[];
};

static inline const struct shape *shape_probe(const struct shape_table *table, unsigned shift, uint64_t key) {
    const struct shape *shape = &table->shapes[key * 0x9E3779B97F4A7C15u >> shift];
    for (uint64_t own; __builtin_expect((own = atomic_load_explicit(&shape->key, memory_order_acquire)) != key, 0);) {
        if (!own) {
            return NULL;
        }
        shape++;
    }
    return shape;
}

extern struct shape_table *_Atomic shape_table;

static inline vm_addr shape_klass(const struct shape *shape) {
    return layout.klass_base + (atomic_load_explicit(&shape->key, memory_order_relaxed) << layout.klass_shift);
}

/* The rest is for classes.c, which decides what is a class and keeps other threads out meanwhile. */
/* Frees tables that were outgrown while other threads were still reading them. */
bool shapes_tidy(void);
/* Returns NULL when the Klass makes no sense or memory runs out. */
const struct shape *shapes_add(uint64_t key, vm_addr klass, uint32_t slot);
/* Whether the table's entry for this Klass still describes it. */
bool shapes_still_hold(vm_addr klass);
void shapes_clear(void);
