/* An HPROF file, checked and indexed by one pass: its classes, threads and roots, and where its objects lie.
 *
 * Objects stay in the file. Later passes go through `chunks`, whose bytes are known to be sound, and let each go when
 * they are done with it, so that little of the file is resident at a time. */
#pragma once

#include "analyzer/input.h"
#include "analyzer/readers/id_set.h"
#include "common/graph.h"
#include "common/hprof.h"
#include "common/names.h"

/* The count of arrays with each length modulo this gives their padding, for alignments up to as many bytes. */
#define HPROF_MAX_ALIGNMENT 64
#define HPROF_CLASS_CACHE_BITS 12
#define HPROF_PARTIAL_REMARK "partial dump: the file is cut off, and figures cover only what came before"

/* How the JVM laid objects out. The file does not say. */
struct hprof_layout {
    uint32_t reference_size, header_size, array_header_size, alignment;
    bool fills_gaps; /* From JDK 15 on, a field can use padding that a superclass left. */
    char text[80];
};

/* What the reader knows about the graph's class of the same index. */
struct hprof_class {
    uint64_t id;
    const char *name, *loader; /* As in a census row. */
    bool is_permanent;         /* The JVM never unloads it. */
    bool is_filler;            /* Its objects are gaps in the heap, which no total counts. */
    uint64_t count, bytes;
    /* Of a StackChunk, which holds a parked virtual thread's frames: the field with their size in words. */
    const struct graph_field *stack_size;

    size_t offset;       /* Of its CLASS_DUMP, or 0 if there is none. */
    size_t first_offset; /* Of its first object. */
    uint8_t tag;         /* Of its objects, or 0. */
    uint32_t data_size;  /* Of an instance in the file. */
    uint64_t elements, *length_counts;
};

/* A run of nothing but objects. */
struct hprof_chunk {
    size_t offset, end;
    uint64_t min_id, max_id;
};

struct hprof {
    const struct input *input;
    unsigned id_size;
    bool partial;
    struct hprof_layout layout;
    char remark[200];        /* Tells the user the layout, and that the dump is partial if it is. */
    uint64_t objects, bytes; /* Without the java.lang.Class objects of `graph.classes`. */
    struct graph graph;      /* Its threads and roots are there after hprof_read_threads. */
    VEC(struct hprof_class) classes;
    VEC(struct hprof_chunk) chunks;

    /* The rest is the reader's own. */
    struct map class_indexes;
    struct {
        uint64_t id;
        uint32_t index;
    } class_cache[1 << HPROF_CLASS_CACHE_BITS];
    uint32_t primitive_classes[GRAPH_LONG + 1];
    struct map strings, class_names, class_serials, frames, traces; /* To the offset of the record's body. */
    VEC(size_t) root_offsets;
    uint64_t id_bits;
    struct names texts;
    VEC(struct graph_class) graph_classes;
    VEC(struct graph_thread) threads;
    VEC(struct graph_root) roots;
    VEC(void *) owned;
};

struct hprof_object {
    uint8_t tag;
    uint8_t element_type; /* Of a primitive array, which has no `class_id`. */
    uint32_t length;      /* An array's elements, or an instance's bytes. */
    uint64_t id, class_id;
    const uint8_t *data;
};

bool input_is_dump(const struct input *input);

/* Borrows `input`. Adds every object and class to `ids` unless that is NULL. Errors do not name the input. */
struct hprof *hprof_create(const struct input *input, struct id_set *ids, struct error *err);
void hprof_destroy(struct hprof *hprof);
void hprof_say_remark(const struct hprof *hprof);
bool hprof_read_threads(struct hprof *hprof, struct error *err);
/* Zeroed memory that lasts as long as the reader. Returns NULL when memory runs out. */
void *hprof_allocate(struct hprof *hprof, size_t count, size_t item_size);

/* Sets the value of each id in `places` to the offset of its object. It stays 0 for an id that has none. */
bool hprof_locate(const struct hprof *hprof, struct map *places, struct error *err);
/* Reads the object that hprof_locate found. */
bool hprof_located(const struct hprof *hprof, const struct map *places, uint64_t id, struct hprof_object *object);
/* Adds an id, unless it is 0, for hprof_locate to find. */
bool hprof_want(struct map *places, uint64_t id, struct error *err);
/* Ends a pass's use of the bytes from `offset` to `end`. The label may be NULL. */
void hprof_pass_by(const struct hprof *hprof, size_t offset, size_t end, const char *progress_label);

/* Feeds the whole graph to the sink. The text of strings other than names is looked up only with `values`. */
bool hprof_visit(struct hprof *hprof, struct graph_sink *sink, bool values, struct error *err);

static inline uint64_t hprof_number(const uint8_t *at, unsigned size) {
    return graph_load(&(struct graph_encoding){.big_endian = true}, at, size);
}

static inline uint32_t hprof_u4(const uint8_t *at) {
    return (uint32_t)hprof_number(at, 4);
}

static inline uint64_t hprof_id(const uint8_t *at, unsigned id_size) {
    return id_size == 8 ? hprof_number(at, 8) : hprof_number(at, 4);
}

/* Decodes the object at `at`, whose fixed part must be there, and returns its size in the file. */
static inline uint64_t hprof_decode(const uint8_t *at, size_t id_size, struct hprof_object *object) {
    const uint8_t *rest = at + 1 + id_size + 4;
    *object = (struct hprof_object){.tag = at[0], .id = hprof_id(at + 1, id_size), .data = rest + id_size + 4};
    if (object->tag == HPROF_INSTANCE_DUMP) {
        object->class_id = hprof_id(rest, id_size);
        object->length = hprof_u4(rest + id_size);
        return 9 + 2 * id_size + (uint64_t)object->length;
    }
    object->length = hprof_u4(rest);
    if (object->tag == HPROF_OBJECT_ARRAY_DUMP) {
        object->class_id = hprof_id(rest + 4, id_size);
        return 9 + 2 * id_size + (uint64_t)object->length * id_size;
    }
    object->element_type = rest[4];
    object->data = rest + 5;
    return 10 + id_size + (uint64_t)object->length * graph_primitive_size(object->element_type);
}

/* Returns GRAPH_NONE for an id that is no class. */
static inline uint32_t hprof_find_class(struct hprof *hprof, uint64_t id) {
    __auto_type cached = &hprof->class_cache[id * 0x9E3779B97F4A7C15u >> (64 - HPROF_CLASS_CACHE_BITS)];
    if (cached->id != id || id == 0) {
        const uint64_t *index = id ? map_find(&hprof->class_indexes, id) : NULL;
        if (!index) {
            return GRAPH_NONE;
        }
        cached->id = id;
        cached->index = (uint32_t)*index;
    }
    return cached->index;
}

static inline uint32_t hprof_class_of(struct hprof *hprof, const struct hprof_object *object) {
    return object->tag == HPROF_PRIMITIVE_ARRAY_DUMP ? hprof->primitive_classes[object->element_type]
                                                     : hprof_find_class(hprof, object->class_id);
}

static inline uint32_t hprof_element_size(const struct hprof_layout *layout, enum graph_type type) {
    return type == GRAPH_REFERENCE ? layout->reference_size : graph_primitive_size(type);
}

static inline uint64_t align_up(uint64_t size, uint64_t alignment) {
    return (size + alignment - 1) & -alignment;
}

static inline uint64_t hprof_array_size(const struct hprof_layout *layout, enum graph_type type, uint64_t length) {
    uint64_t element_size = hprof_element_size(layout, type);
    return align_up(align_up(layout->array_header_size, element_size) + length * element_size, layout->alignment);
}

uint64_t hprof_object_size(const struct hprof *hprof, uint32_t class, const struct hprof_object *object);

/* Whether the class or a superclass has this name, in the JVM's spelling. */
bool hprof_extends(const struct graph_class *type, const char *name);
