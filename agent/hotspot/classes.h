/* The classes of the JVM, each with a slot for as long as it is loaded, and the shapes of their instances.
 *
 * All of this is for a safepoint or a snapshot. Only `shape_of`, `shape_if_known` and what reads a shape may be used by
 * several threads at once. */
#pragma once

#include "agent/hotspot/shapes.h"
#include "agent/update.h"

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
/* Known once an instance has been met. */
bool class_is_object_array(uint32_t slot);
/* The Klass in a slot, or 0. */
vm_addr class_klass(uint32_t slot);
/* The slot of a Klass, or 0. */
uint32_t class_slot(vm_addr klass);
/* A number that rises with each slot given out, and whether a slot has held the same class since that number. */
uint64_t classes_clock(void);
bool class_held_since(uint32_t slot, uint64_t clock);
