/* What the engine keeps in a JVMTI tag: a kind, the mark of the last walk that met the object, and a value.
 * All of it lies in the high half, because a dump numbers objects in the low one. */
#pragma once

#include <jni.h>
#include <stdint.h>

enum tag_kind {
    TAG_NONE,
    TAG_CLASS, /* The value is the class's slot. */
    TAG_BIRTH, /* The value is a birth, or BIRTH_UNSEEN. */
    TAG_SIZE,  /* The value is a size in words, kept from the first reference to an array until its visit. */
};

#define TAG_VALUE_MAX ((UINT32_C(1) << 26) - 1)
#define TAG_MARKS 16 /* No walk has mark 0. */
#define BIRTH_UNSEEN TAG_VALUE_MAX

static inline jlong tag_of(enum tag_kind kind, unsigned mark, uint32_t value) {
    return (jlong)((uint64_t)kind << 62 | (uint64_t)mark << 58 | (uint64_t)(value & TAG_VALUE_MAX) << 32);
}

static inline enum tag_kind tag_kind(jlong tag) {
    return (enum tag_kind)((uint64_t)tag >> 62);
}

static inline unsigned tag_mark(jlong tag) {
    return (uint64_t)tag >> 58 & (TAG_MARKS - 1);
}

static inline uint32_t tag_value(jlong tag) {
    return (uint64_t)tag >> 32 & TAG_VALUE_MAX;
}
