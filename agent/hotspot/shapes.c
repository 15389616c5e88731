#include "agent/hotspot/shapes.h"

#include "agent/hotspot/fields.h"
#include "common/vec.h"

#define FIRST_TABLE_BITS 12
#define MAX_SUPERCLASSES 65536
#define OBJECT_ARRAY_TAG 2

struct shape_table *_Atomic shape_table;

static struct shape *vacancy(struct shape_table *table, uint64_t key) {
    struct shape *shape = &table->shapes[key * 0x9E3779B97F4A7C15u >> table->shift];
    while (shape->key) {
        shape++;
    }
    return shape;
}

/* The key goes in last, because other threads may be probing. */
static const struct shape *place(struct shape_table *table, const struct shape *shape) {
    struct shape *entry = vacancy(table, shape->key);
    memcpy(&entry->slot, &shape->slot, sizeof *shape - offsetof(struct shape, slot));
    entry->key = shape->key;
    table->count++;
    return entry;
}

/* Hashes reach two thirds of the entries, and at most one third are in use, so no run can pass the end. */
static bool grow(void) {
    struct shape_table *old = shape_table;
    unsigned bits = old ? 65 - old->shift : FIRST_TABLE_BITS;
    size_t capacity = (size_t)3 << (bits - 1), size = sizeof *old + capacity * sizeof(struct shape);
    struct shape_table *table = aligned_alloc(_Alignof(struct shape_table), size);
    if (!table) {
        return false;
    }
    memset(table, 0, size);
    table->shift = 64 - bits;
    table->capacity = capacity;
    table->outgrown = old;
    for (size_t i = 0; old && i < old->capacity; i++) {
        if (old->shapes[i].key) {
            place(table, &old->shapes[i]);
        }
    }
    shape_table = table;
    return true;
}

bool shapes_tidy(void) {
    if (!shape_table) {
        return grow();
    }
    for (struct shape_table *old; (old = shape_table->outgrown);) {
        shape_table->outgrown = old->outgrown;
        free(old);
    }
    return true;
}

void shapes_clear(void) {
    memset(shape_table->shapes, 0, shape_table->capacity * sizeof(struct shape));
    shape_table->count = 0;
}

/* Only the boot loader may define classes in these packages, so the name is enough. */
static enum shape_kind kind_by_ancestry(vm_addr klass) {
    static const struct {
        const char *name;
        enum shape_kind kind;
    } kinds[] = {
        {"java/lang/Class", SHAPE_MIRROR},
        {"java/lang/ClassLoader", SHAPE_LOADER},
        {"java/lang/ref/SoftReference", SHAPE_KEEPING_REFERENCE},
        {"java/lang/ref/FinalReference", SHAPE_KEEPING_REFERENCE},
        {"java/lang/ref/Reference", SHAPE_WEAK_REFERENCE},
    };
    if (layout.chunk.size && symbol_is(klass_name(klass), "jdk/internal/vm/StackChunk") &&
        !layout_handle(vm_word(klass + layout.klass.loader_data) + layout.loader_data.loader)) {
        return SHAPE_CHUNK;
    }
    for (int depth = 0; klass && depth < MAX_SUPERCLASSES; depth++, klass = vm_word(klass + layout.klass.super)) {
        struct symbol name = klass_name(klass);
        for (size_t i = 0; i < COUNT_OF(kinds); i++) {
            if (symbol_is(name, kinds[i].name)) {
                return kinds[i].kind;
            }
        }
    }
    return SHAPE_INSTANCE;
}

/* A positive layout helper is an instance's size, with a flag in bit 0. A negative one holds, a byte each from the top,
 * an array's tag, header size, element type and the logarithm of its element size. */
static bool measure(vm_addr klass, struct shape *shape) {
    uint32_t helper = vm_u32(klass + layout.klass.layout_helper);
    if ((int32_t)helper < 0) {
        shape->kind = helper >> 30 == OBJECT_ARRAY_TAG ? SHAPE_OBJECT_ARRAY : SHAPE_PRIMITIVE_ARRAY;
        shape->base_size = helper >> 16 & 0xff;
        shape->element_size = (uint8_t)(1 << (helper & 3));
        return shape->base_size > layout.length_offset;
    }
    /* The oop maps follow the InstanceKlass, its vtable and its itable. */
    size_t tables = (size_t)vm_u32(klass + layout.klass.vtable_length) + vm_u32(klass + layout.klass.itable_length);
    shape->maps = vm_pointer(klass + layout.klass.size + tables * sizeof(vm_addr));
    shape->map_count = (uint16_t)vm_u32(klass + layout.klass.oop_map_count);
    shape->base_size = helper & ~1u;
    return shape->base_size >= sizeof(uint64_t);
}

const struct shape *shapes_add(uint64_t key, vm_addr klass, uint32_t slot) {
    struct shape shape = {.key = key, .slot = slot};
    if (!measure(klass, &shape) || ((shape_table->count + 1) * 3 >= shape_table->capacity && !grow())) {
        return NULL;
    }
    if (!shape.element_size) {
        shape.kind = (uint8_t)kind_by_ancestry(klass);
    }
    return place(shape_table, &shape);
}

bool shapes_still_hold(vm_addr klass) {
    const struct shape *known =
        shape_probe(shape_table, shape_table->shift, (klass - layout.klass_base) >> layout.klass_shift);
    struct shape now = {0};
    return known && measure(klass, &now) && now.base_size == known->base_size && now.maps == known->maps &&
           now.map_count == known->map_count;
}
