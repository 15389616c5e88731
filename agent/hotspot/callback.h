/* JVMTI hides the addresses of objects from a heap callback. But HotSpot keeps the address and the size just before
 * the tag that it passes, and a referrer's address just before that one's tag. They hold until the safepoint ends. */
#pragma once

#include <jni.h>
#include <stdbool.h>
#include <stdint.h>

/* Whether this JVM seems to do so, from the arguments of a callback. */
static inline bool callback_has_address(const jlong *tag, jlong size) {
    return tag[-1] == size && tag[-2];
}

static inline uintptr_t callback_address(const jlong *tag) {
    return (uintptr_t)tag[-2];
}

static inline uintptr_t callback_referrer_address(const jlong *referrer_tag, const jlong *tag) {
    return referrer_tag == tag ? callback_address(tag) : (uintptr_t)referrer_tag[-1];
}
