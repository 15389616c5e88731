/* Writes small HPROF files in memory, for shapes and faults that a JVM does not produce on request. */
#pragma once

#include "analyzer/readers/hprof.h"
#include "tests/unit/unit.h"

/* Ids that every built file uses. Its objects take ids from FIRST_OBJECT_ID on. */
enum {
    OBJECT_CLASS = 0x100,
    ARRAY_CLASS = 0x200,     /* Object[] */
    LINK_CLASS = 0x300,      /* Link { Object next, value; int number; } */
    REFERENCE_CLASS = 0x400, /* java.lang.ref.Reference { Object referent; } */
    WEAK_CLASS = 0x500,
    SOFT_CLASS = 0x600,
    FINAL_CLASS = 0x700,
    FIRST_OBJECT_ID = 0x1000,
};

struct builder {
    VEC(uint8_t) bytes;
    unsigned id_size;
    size_t record; /* Where the body of the open record starts. */
    uint64_t texts;
};

static inline void put(struct builder *builder, uint64_t value, unsigned size) {
    while (size-- > 0) {
        if (!vec_push(&builder->bytes, (uint8_t)(value >> 8 * size))) {
            abort();
        }
    }
}

static inline void put_id(struct builder *builder, uint64_t id) {
    put(builder, id, builder->id_size);
}

static inline void put_text(struct builder *builder, const char *text) {
    for (; *text; text++) {
        put(builder, (uint8_t)*text, 1);
    }
}

static inline void overwrite_u4(uint8_t *at, uint32_t value) {
    memcpy(at, &(uint32_t){__builtin_bswap32(value)}, 4);
}

static inline void close_record(struct builder *builder) {
    if (builder->record) {
        overwrite_u4(builder->bytes.items + builder->record - 4, (uint32_t)(builder->bytes.count - builder->record));
    }
}

static inline void open_record(struct builder *builder, enum hprof_record tag) {
    close_record(builder);
    put(builder, tag, 1);
    put(builder, 0, 8);
    builder->record = builder->bytes.count;
}

static inline uint64_t add_text(struct builder *builder, const char *text) {
    open_record(builder, HPROF_UTF8);
    put_id(builder, ++builder->texts);
    put_text(builder, text);
    return builder->texts;
}

static inline void put_item(struct builder *builder, enum hprof_item tag, uint64_t id) {
    put(builder, tag, 1);
    put_id(builder, id);
    put(builder, 0, 4);
}

/* `types` has a descriptor's letter for each field. */
static inline void add_class(struct builder *builder, uint64_t id, const char *name, uint64_t super, const char *types,
                             const char *const *fields) {
    uint64_t name_id = add_text(builder, name);
    for (size_t i = 0; types[i]; i++) {
        add_text(builder, fields[i]);
    }
    open_record(builder, HPROF_LOAD_CLASS);
    put(builder, name_id, 4);
    put_id(builder, id);
    put(builder, 0, 4);
    put_id(builder, name_id);
    open_record(builder, HPROF_HEAP_DUMP_SEGMENT);
    put_item(builder, HPROF_CLASS_DUMP, id);
    for (size_t i = 0; i < 6; i++) {
        put_id(builder, i == 0 ? super : 0);
    }
    put(builder, 0, 8);
    put(builder, strlen(types), 2);
    for (size_t i = 0; types[i]; i++) {
        put_id(builder, name_id + 1 + i);
        put(builder, graph_type_of(types[i]), 1);
    }
}

static inline void add_usual_classes(struct builder *builder) {
    add_class(builder, OBJECT_CLASS, "java/lang/Object", 0, "", NULL);
    add_class(builder, ARRAY_CLASS, "[Ljava/lang/Object;", OBJECT_CLASS, "", NULL);
    add_class(builder, LINK_CLASS, "Link", OBJECT_CLASS, "LLI", (const char *[]){"next", "value", "number"});
    add_class(builder, REFERENCE_CLASS, "java/lang/ref/Reference", OBJECT_CLASS, "L", (const char *[]){"referent"});
    add_class(builder, WEAK_CLASS, "java/lang/ref/WeakReference", REFERENCE_CLASS, "", NULL);
    add_class(builder, SOFT_CLASS, "java/lang/ref/SoftReference", REFERENCE_CLASS, "", NULL);
    add_class(builder, FINAL_CLASS, "java/lang/ref/FinalReference", REFERENCE_CLASS, "", NULL);
}

/* Leaves a segment open. */
static inline void builder_init(struct builder *builder, unsigned id_size) {
    *builder = (struct builder){.id_size = id_size};
    put_text(builder, HPROF_MAGIC);
    put(builder, 0, 1);
    put(builder, id_size, 4);
    put(builder, 0, 8);
    open_record(builder, HPROF_HEAP_DUMP_SEGMENT);
}

static inline void add_link(struct builder *builder, uint64_t id, uint64_t next, uint64_t value) {
    put_item(builder, HPROF_INSTANCE_DUMP, id);
    put_id(builder, LINK_CLASS);
    put(builder, 2 * builder->id_size + 4, 4);
    put_id(builder, next);
    put_id(builder, value);
    put(builder, 7, 4);
}

static inline void add_reference(struct builder *builder, uint64_t id, uint64_t class, uint64_t referent) {
    put_item(builder, HPROF_INSTANCE_DUMP, id);
    put_id(builder, class);
    put(builder, builder->id_size, 4);
    put_id(builder, referent);
}

/* The caller puts the elements. */
static inline void open_array(struct builder *builder, uint64_t id, uint32_t length) {
    put_item(builder, HPROF_OBJECT_ARRAY_DUMP, id);
    put(builder, length, 4);
    put_id(builder, ARRAY_CLASS);
}

static inline void open_primitives(struct builder *builder, uint64_t id, enum graph_type type, uint32_t length) {
    put_item(builder, HPROF_PRIMITIVE_ARRAY_DUMP, id);
    put(builder, length, 4);
    put(builder, type, 1);
}

static inline void add_root(struct builder *builder, uint64_t id) {
    put(builder, HPROF_ROOT_UNKNOWN, 1);
    put_id(builder, id);
}

/* The caller frees the data. */
static inline struct input builder_finish(struct builder *builder) {
    open_record(builder, HPROF_HEAP_DUMP_END);
    return (struct input){.name = "built", .data = builder->bytes.items, .size = builder->bytes.count};
}
