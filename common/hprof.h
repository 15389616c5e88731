/* The constants of the HPROF heap dump format. Every number in a file is big-endian.
 *
 * A file is HPROF_MAGIC with its NUL, the size of an id (4 bytes) and the time in milliseconds (8), and then records:
 * a tag (1), a time (4), the length of the body (4) and the body. The types of values are those of `enum graph_type`.
 * The comments give each body, with "id" for an id and a number for that many bytes. */
#pragma once

#define HPROF_MAGIC "JAVA PROFILE 1.0.2"
#define HPROF_RECORD_HEADER_SIZE 9

enum hprof_record {
    HPROF_UTF8 = 0x01,              /* id, text */
    HPROF_LOAD_CLASS = 0x02,        /* serial 4, class id, trace 4, name id */
    HPROF_FRAME = 0x04,             /* id, method name id, signature id, file id, class serial 4, line 4 */
    HPROF_TRACE = 0x05,             /* serial 4, thread serial 4, count 4, frame ids */
    HPROF_HEAP_DUMP = 0x0C,         /* items */
    HPROF_HEAP_DUMP_SEGMENT = 0x1C, /* items */
    HPROF_HEAP_DUMP_END = 0x2C,
};

/* An item is its tag (1) and a body. */
enum hprof_item {
    HPROF_ROOT_JNI_GLOBAL = 0x01,    /* id, handle id */
    HPROF_ROOT_JNI_LOCAL = 0x02,     /* id, thread serial 4, frame 4 */
    HPROF_ROOT_JAVA_FRAME = 0x03,    /* id, thread serial 4, frame 4 */
    HPROF_ROOT_NATIVE_STACK = 0x04,  /* id, thread serial 4 */
    HPROF_ROOT_STICKY_CLASS = 0x05,  /* id */
    HPROF_ROOT_THREAD_BLOCK = 0x06,  /* id, thread serial 4 */
    HPROF_ROOT_MONITOR_USED = 0x07,  /* id */
    HPROF_ROOT_THREAD_OBJECT = 0x08, /* id, thread serial 4, trace 4 */
    /* id, trace 4, ids of super, loader, signers, protection domain and two spares, instance size 4, and three lists,
     * each after its count (2): constants (index 2, type 1, value), statics (name id, type 1, value), and the class's
     * own instance fields (name id, type 1). */
    HPROF_CLASS_DUMP = 0x20,
    HPROF_INSTANCE_DUMP = 0x21,        /* id, trace 4, class id, length 4, values: own fields, then each super's */
    HPROF_OBJECT_ARRAY_DUMP = 0x22,    /* id, trace 4, count 4, class id, ids */
    HPROF_PRIMITIVE_ARRAY_DUMP = 0x23, /* id, trace 4, count 4, type 1, values */
    HPROF_ROOT_UNKNOWN = 0xFF,         /* id */
};
