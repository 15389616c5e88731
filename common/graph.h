/* The reference graph of a heap: what a source (the direct trace, the JVMTI walk, the HPROF reader) hands to a sink
 * (the text dump, the HPROF writer).
 *
 * A source calls `begin` with everything but the objects, passes each object to a lane, and calls `end`. Each thread
 * has a lane of its own. An object is not copied on its way: it is a pointer to its bytes, which its class and the
 * graph's encoding explain. Sinks use only malloc, mutexes of their own and system calls, so they work after a fork. */
#pragma once

#include "common/census.h"
#include "common/error.h"

#include <string.h>

/* The numbers are those of HPROF. */
enum graph_type {
    GRAPH_REFERENCE = 2,
    GRAPH_BOOLEAN = 4,
    GRAPH_CHAR,
    GRAPH_FLOAT,
    GRAPH_DOUBLE,
    GRAPH_BYTE,
    GRAPH_SHORT,
    GRAPH_INT,
    GRAPH_LONG,
};

/* How the bytes of objects are to be read. A reference that is not 0 names the id `base + (reference << shift)`. */
struct graph_encoding {
    uint64_t base;
    unsigned shift, reference_size; /* 4 or 8 bytes. */
    bool big_endian;                /* Otherwise as this machine has it. */
};

/* Names are as the JVM and HPROF keep them: in modified UTF-8, and for a class "java/util/Map" or "[B". */
struct graph_field {
    const char *name;
    enum graph_type type;
    uint32_t offset; /* From the object's `data`. */
};

/* A static field. What else a class keeps alive is listed too, under a name in angle brackets. */
struct graph_static {
    const char *name;
    enum graph_type type;
    uint64_t bits; /* An id, or the value's bits, zero-extended. */
};

/* A class, and the java.lang.Class object that stands for it, which is not passed to a lane. */
struct graph_class {
    uint64_t id, loader, signers, protection_domain; /* Ids; 0 for none, and for the boot loader. */
    const char *name;
    const struct graph_class *super; /* Another of the graph's classes, or NULL. */
    uint64_t size;                   /* Of the java.lang.Class object. 0 when unknown. */
    uint32_t instance_size;
    enum graph_type element_type; /* 0 unless it is an array class. */
    /* Every instance field: the class's own first, then those of each superclass in turn. */
    const struct graph_field *fields;
    size_t field_count, own_field_count;
    const struct graph_static *statics;
    size_t static_count;
};

enum {
    GRAPH_LINE_UNKNOWN = -1,
    GRAPH_LINE_NATIVE = -3,
};

struct graph_frame {
    const struct graph_class *type;        /* NULL when unknown. */
    const char *method, *signature, *file; /* "" when unknown. */
    int32_t line;
};

/* A thread's own object is a root, without being listed as one. */
struct graph_thread {
    uint64_t id;
    const char *name; /* UTF-8. */
    bool is_virtual;
    const struct graph_frame *frames; /* Innermost first. */
    size_t frame_count;
};

enum graph_root_kind {
    GRAPH_ROOT_LOCAL,     /* On a thread's stack. */
    GRAPH_ROOT_JNI_LOCAL, /* Likewise. */
    GRAPH_ROOT_JNI_GLOBAL,
    GRAPH_ROOT_SYSTEM_CLASS,
    GRAPH_ROOT_MONITOR,
    GRAPH_ROOT_VM,
};

#define GRAPH_NONE UINT32_MAX

struct graph_root {
    uint64_t id;
    enum graph_root_kind kind;
    uint32_t thread, frame; /* Indexes into the graph's threads and that thread's frames, or GRAPH_NONE. */
};

/* It belongs to the source, and must last from `begin` to `end`. */
struct graph {
    bool has_gen; /* Whether the next two are known. */
    uint64_t gen;
    enum census_kind kind;
    uint64_t skipped; /* Collections that got no dump because the previous one was still being written. */
    int64_t wall_ms;  /* When the heap was like this, in milliseconds since 1970. */
    struct graph_encoding encoding;
    const struct graph_class *classes;
    size_t class_count;
    const struct graph_thread *threads;
    size_t thread_count;
    const struct graph_root *roots; /* In any order. */
    size_t root_count;
};

/* The characters of a java.lang.String. */
struct graph_text {
    const void *data; /* NULL when the source does not know them. */
    size_t length;
    enum {
        GRAPH_LATIN1,
        GRAPH_UTF16,            /* As this machine has it. */
        GRAPH_UTF16_BIG_ENDIAN, /* The char[] of a JDK 8 string in an HPROF file. */
    } coding;
};

struct graph_object {
    uint64_t id, size;
    const struct graph_class *type; /* One of the graph's classes. */
    /* What field offsets count from, or an array's first element. NULL for a primitive array of unknown content. */
    const void *data;
    uint32_t length;        /* Of an array. */
    uint32_t age;           /* Or GRAPH_NONE. */
    bool is_name;           /* The name of a thread or an enum constant, or the array that holds its characters. */
    struct graph_text text; /* For a string. Needed only with `values`, or with `is_name`. */
};

struct graph_ending {
    double duration_ms; /* Negative when unknown. */
    struct census_orphans orphans;
    bool partial; /* The source was cut short, so objects are missing. */
};

struct graph_lane;

/* A sink is a struct that starts with this table. After a failure only `lane_destroy` and `destroy` are of use. */
struct graph_sink {
    bool (*begin)(struct graph_sink *sink, const struct graph *graph, struct error *err);
    /* Any thread may call the three lane functions. NULL means that memory ran out. */
    struct graph_lane *(*lane_create)(struct graph_sink *sink);
    /* Returns false once output has failed, so that the source can stop early. `end` gives the reason. */
    bool (*object)(struct graph_lane *lane, const struct graph_object *object);
    void (*lane_destroy)(struct graph_lane *lane);
    /* Every lane must have been destroyed. */
    bool (*end)(struct graph_sink *sink, const struct graph_ending *ending, struct error *err);
    void (*destroy)(struct graph_sink *sink);
};

/* The type that a field descriptor such as "I" or "Ljava/util/Map;" starts with, or 0. */
enum graph_type graph_type_of(char descriptor);

/* Whether it is the boot loader's class of that name. */
bool graph_class_is(const struct graph_class *type, const char *name);
/* The class or superclass that declares `type->fields[field]`. */
const struct graph_class *graph_field_owner(const struct graph_class *type, size_t field);
/* The field of `type` that the boot loader's class `owner` declares, or NULL. */
const struct graph_field *graph_find_field(const struct graph_class *type, const char *owner, const char *name);
/* How a java.lang.ref.Reference holds its referent: "soft", "weak", "final" or "phantom". NULL for other classes. */
const char *graph_strength(const struct graph_class *type);

/* The text in UTF-8, to be released with free(). NULL when memory runs out. */
char *graph_text_create_utf8(const struct graph_text *text);

static inline unsigned graph_primitive_size(enum graph_type type) {
    return 1u << (type & 3);
}

/* The `size` bytes at `at` as a number. */
static inline uint64_t graph_load(const struct graph_encoding *encoding, const void *at, unsigned size) {
    if (size == 4) {
        uint32_t bits;
        memcpy(&bits, at, 4);
        return encoding->big_endian ? __builtin_bswap32(bits) : bits;
    }
    if (size == 8) {
        uint64_t bits;
        memcpy(&bits, at, 8);
        return encoding->big_endian ? __builtin_bswap64(bits) : bits;
    }
    if (size == 2) {
        uint16_t bits;
        memcpy(&bits, at, 2);
        return encoding->big_endian ? __builtin_bswap16(bits) : bits;
    }
    return *(const uint8_t *)at;
}

/* The id that the reference at `at` names, or 0. */
static inline uint64_t graph_load_id(const struct graph_encoding *encoding, const void *at) {
    uint64_t bits = encoding->reference_size == 4 ? graph_load(encoding, at, 4) : graph_load(encoding, at, 8);
    return bits ? encoding->base + (bits << encoding->shift) : 0;
}

static inline unsigned graph_character(const struct graph_text *text, size_t index) {
    const struct graph_encoding encoding = {.big_endian = text->coding == GRAPH_UTF16_BIG_ENDIAN};
    const uint8_t *bytes = text->data;
    return text->coding == GRAPH_LATIN1 ? bytes[index] : (unsigned)graph_load(&encoding, bytes + 2 * index, 2);
}
