/* The classes of the JVM, each with a slot for as long as it is loaded, and the shapes of their instances.
 *
 * All of this is for a safepoint or a snapshot. Only `shape_of`, `shape_if_known` and what reads a shape may be used by
 * several threads at once. */
#pragma once

#include "agent/hotspot/layout.h"
#include "agent/update.h"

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

static inline uint64_t object_key(vm_addr object) {
    return vm_load64(object + layout.key_offset) >> layout.key_shift & layout.key_mask;
}

extern struct shape_table *_Atomic shape_table;

const struct shape *shape_learn(uint64_t key, bool doubtful);

/* NULL if the key names no class, or memory ran out. A shape lasts until the end of the safepoint. */
static inline const struct shape *shape_of(vm_addr object) {
    const struct shape_table *table = atomic_load_explicit(&shape_table, memory_order_acquire);
    uint64_t key = object_key(object);
    const struct shape *shape = key ? shape_probe(table, table->shift, key) : NULL;
    return shape ? shape : shape_learn(key, false);
}

/* For an address that may hold no object: takes only classes that `classes_refresh` has found loaded. */
static inline const struct shape *shape_if_known(vm_addr object) {
    return shape_learn(object_key(object), true);
}

static inline vm_addr shape_klass(const struct shape *shape) {
    return layout.klass_base + (atomic_load_explicit(&shape->key, memory_order_relaxed) << layout.klass_shift);
}

enum class_standing {
    CLASS_ABSENT,   /* A free slot. */
    CLASS_LISTED,   /* Shown in tables. */
    CLASS_DOUBTFUL, /* Shown, but on JDK 17 some of its instances are the collector's filler. */
    CLASS_FILLER,
    CLASS_DORMANT, /* Not loaded, but the CDS archive has put instances into the heap. */
};

/* Call this at the start of each safepoint. */
bool classes_begin(void);
/* Gives a slot to every loaded class. */
bool classes_refresh(void);
/* Does that too, and frees the slots of unloaded classes, which it adds to `gone`. They are used again only after the
 * next `classes_release`. Sets `any_gone`. */
bool classes_sweep(struct update *update, bool *any_gone);
void classes_release(void);
/* Adds the classes that have shown their first instance since the last call. */
bool classes_define(struct update *update);
/* Makes every class as yet undefined, for a reporter that starts afresh. */
void classes_forget(void);

/* Slots are below this. Slot 0 is never used. */
uint32_t classes_slot_limit(void);
enum class_standing class_standing(uint32_t slot);
/* Whether the class has no row in tables. */
bool class_is_hidden(uint32_t slot);
/* The Klass in a slot, or 0. */
vm_addr class_klass(uint32_t slot);
/* The slot of a Klass, or 0. */
uint32_t class_slot(vm_addr klass);
/* A number that rises with each slot given out, and whether a slot has held the same class since that number. */
uint64_t classes_clock(void);
bool class_held_since(uint32_t slot, uint64_t clock);
