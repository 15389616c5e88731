/* A class gets its slot when a walk of the JVM's class lists finds it, which is also what makes a key from an object's
 * header safe to follow. Its shape and name are read only when an instance turns up, because until then the JVM may
 * still be filling the class in. */
#include "agent/hotspot/classes.h"

#include "agent/hotspot/fields.h"
#include "agent/hotspot/loaders.h"
#include "common/map.h"

#include <pthread.h>

#define MAX_CLASSES (1 << 24)

struct entry {
    vm_addr klass, name, loader_data; /* The last two tell a new class at an old address. */
    uint64_t clock;
    uint8_t standing;
    bool is_shaped, is_defined, is_seen, is_object_array;
};

static VEC(struct entry) entries;
static struct map slots;
static VEC(uint32_t) free_slots, cooling_slots, undefined;
static uint64_t ticks;
static bool refreshed;
static pthread_mutex_t learning = PTHREAD_MUTEX_INITIALIZER;

bool classes_begin(void) {
    refreshed = false;
    return shapes_tidy() && vec_extend(&entries, 1);
}

static struct entry *add_entry(vm_addr klass, enum class_standing standing) {
    uint64_t *slot = vec_reserve(&entries, entries.count + 1) ? map_insert(&slots, klass) : NULL;
    if (!slot) {
        return NULL;
    }
    *slot = free_slots.count ? free_slots.items[--free_slots.count] : entries.count++;
    entries.items[*slot] = (struct entry){.klass = klass, .clock = ++ticks, .standing = (uint8_t)standing};
    return &entries.items[*slot];
}

static bool is_replaced(const struct entry *entry) {
    return entry->name && (entry->name != vm_word(entry->klass + layout.klass.name) ||
                           entry->loader_data != vm_word(entry->klass + layout.klass.loader_data));
}

static bool note_loaded(vm_addr klass, bool *known) {
    uint32_t slot = class_slot(klass);
    *known = slot && entries.items[slot].standing != CLASS_DORMANT && !is_replaced(&entries.items[slot]);
    struct entry *entry = slot && !is_replaced(&entries.items[slot]) ? &entries.items[slot] : NULL;
    if (!entry) {
        entry = add_entry(klass, CLASS_LISTED);
    } else if (entry->standing == CLASS_DORMANT) {
        entry->standing = CLASS_LISTED;
        entry->is_defined = vec_push(&undefined, slot);
    }
    if (entry) {
        entry->is_seen = true;
    }
    return entry != NULL;
}

/* The JVM adds to the front of its lists, so a quick walk leaves each at the first class that is known. */
static bool walk_lists(bool quick) {
    size_t steps = 0;
    for (vm_addr data = vm_word(layout.loader_data.head); data; data = vm_word(data + layout.loader_data.next)) {
        bool known = false;
        for (vm_addr klass = vm_word(data + layout.loader_data.klasses); klass && !(quick && known);
             klass = vm_word(klass + layout.klass.next)) {
            if (++steps > MAX_CLASSES || !note_loaded(klass, &known)) {
                return false;
            }
        }
        if (++steps > MAX_CLASSES) {
            return false;
        }
    }
    return loaders_refresh();
}

bool classes_refresh(void) {
    refreshed = refreshed || walk_lists(false);
    return refreshed;
}

static bool remove_entry(struct entry *entry, struct update *update) {
    uint32_t slot = (uint32_t)(entry - entries.items);
    if (class_slot(entry->klass) == slot) {
        map_remove(&slots, entry->klass);
    }
    *entry = (struct entry){0};
    return vec_push(&update->gone, slot) && vec_push(&cooling_slots, slot);
}

bool classes_sweep(struct update *update, bool *any_gone) {
    VEC_EACH (entry, &entries) {
        entry->is_seen = false;
    }
    refreshed = false;
    if (!classes_refresh()) {
        return false;
    }
    *any_gone = false;
    bool reshape = false, complete = true;
    VEC_EACH (entry, &entries) {
        if (entry->klass && !entry->is_seen && entry->standing != CLASS_DORMANT) {
            *any_gone = true;
            reshape |= entry->is_shaped;
            complete &= remove_entry(entry, update);
        }
    }
    /* A class that has taken the address of its namesake may have another shape. */
    VEC_EACH (entry, &entries) {
        reshape = reshape || (entry->is_shaped && !shapes_still_hold(entry->klass));
    }
    if (reshape) {
        shapes_clear();
        VEC_EACH (entry, &entries) {
            entry->is_shaped = false;
        }
    }
    return complete;
}

void classes_release(void) {
    while (cooling_slots.count && vec_push(&free_slots, cooling_slots.items[cooling_slots.count - 1])) {
        cooling_slots.count--;
    }
}

static bool is_archived(vm_addr klass) {
    vm_addr name;
    uint16_t length;
    return klass >= layout.klass.shared_base && klass < layout.klass.shared_top && klass % sizeof(vm_addr) == 0 &&
           vm_try_read(klass + layout.klass.name, &name, sizeof name) && name >= layout.klass.shared_base &&
           name < layout.klass.shared_top && vm_try_read(name + layout.symbol.length, &length, sizeof length) && length;
}

static struct entry *find_entry(vm_addr klass, bool doubtful) {
    if (!class_slot(klass) && !doubtful && !refreshed && walk_lists(true) && !class_slot(klass)) {
        classes_refresh();
    }
    uint32_t slot = class_slot(klass);
    if (slot) {
        return &entries.items[slot];
    }
    return !doubtful && refreshed && is_archived(klass) ? add_entry(klass, CLASS_DORMANT) : NULL;
}

static enum class_standing standing_by_name(struct symbol name) {
    if (layout.release < 21) {
        return symbol_is(name, "[I") || symbol_is(name, "java/lang/Object") ? CLASS_DOUBTFUL : CLASS_LISTED;
    }
    bool is_filler =
        symbol_is(name, "[Ljdk/internal/vm/FillerElement;") || symbol_is(name, "Ljdk/internal/vm/FillerArray;") ||
        symbol_is(name, "[Ljdk/internal/vm/FillerArray;") || symbol_is(name, "jdk/internal/vm/FillerObject");
    return is_filler ? CLASS_FILLER : CLASS_LISTED;
}

static const struct shape *learn(uint64_t key, bool doubtful) {
    const struct shape *shape = shape_probe(shape_table, shape_table->shift, key);
    struct entry *entry = shape ? NULL : find_entry(layout.klass_base + (key << layout.klass_shift), doubtful);
    /* A class gets its mirror last, so without one it can have no instance yet. */
    if (!entry || (doubtful && !vm_word(entry->klass + layout.klass.mirror))) {
        return shape;
    }
    uint32_t slot = (uint32_t)(entry - entries.items);
    if (entry->standing != CLASS_DORMANT) {
        entry->name = vm_word(entry->klass + layout.klass.name);
        entry->loader_data = vm_word(entry->klass + layout.klass.loader_data);
        entry->standing = (uint8_t)standing_by_name(symbol_at(entry->name));
    }
    if (!entry->is_defined && entry->standing <= CLASS_DOUBTFUL) {
        if (!vec_push(&undefined, slot)) {
            return NULL;
        }
        entry->is_defined = true;
    }
    entry->is_shaped = true;
    shape = shapes_add(key, entry->klass, slot);
    entry->is_object_array = shape && shape->kind == SHAPE_OBJECT_ARRAY;
    return shape;
}

const struct shape *shape_learn(uint64_t key, bool doubtful) {
    pthread_mutex_lock(&learning);
    const struct shape *shape = key ? learn(key, doubtful) : NULL;
    pthread_mutex_unlock(&learning);
    return shape;
}

bool classes_define(struct update *update) {
    for (; undefined.count; undefined.count--) {
        uint32_t slot = undefined.items[undefined.count - 1];
        const struct entry *entry = &entries.items[slot];
        if (!entry->klass) {
            continue;
        }
        struct class_definition definition = {slot, symbol_copy(klass_name(entry->klass)),
                                              loader_name(vm_word(entry->klass + layout.klass.loader_data)),
                                              entry->standing == CLASS_DOUBTFUL};
        if (!definition.name || !definition.loader || !vec_push(&update->defined, definition)) {
            free(definition.name);
            free(definition.loader);
            return false;
        }
    }
    return true;
}

void classes_forget(void) {
    shapes_clear();
    undefined.count = 0;
    VEC_EACH (entry, &entries) {
        entry->is_shaped = entry->is_defined = false;
    }
}

uint32_t classes_slot_limit(void) {
    return (uint32_t)entries.count;
}

enum class_standing class_standing(uint32_t slot) {
    return slot < entries.count ? entries.items[slot].standing : CLASS_ABSENT;
}

/* Walkers ask while others may be adding classes. */
bool class_is_hidden(uint32_t slot) {
    pthread_mutex_lock(&learning);
    bool hidden = class_standing(slot) >= CLASS_FILLER;
    pthread_mutex_unlock(&learning);
    return hidden;
}

bool class_is_object_array(uint32_t slot) {
    return slot < entries.count && entries.items[slot].is_object_array;
}

vm_addr class_klass(uint32_t slot) {
    return entries.items[slot].klass;
}

uint32_t class_slot(vm_addr klass) {
    const uint64_t *slot = klass ? map_find(&slots, klass) : NULL;
    return slot ? (uint32_t)*slot : 0;
}

uint64_t classes_clock(void) {
    return ticks;
}

bool class_held_since(uint32_t slot, uint64_t clock) {
    return class_standing(slot) != CLASS_ABSENT && entries.items[slot].clock <= clock;
}
