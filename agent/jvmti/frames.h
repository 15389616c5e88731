/* Takes call stacks, and names their frames in batches on a thread of its own. A frame's class is kept from being
 * unloaded for the moment until then, and the names last for good. */
#pragma once

#include "common/census.h"
#include "common/error.h"

#include <jvmti.h>
#include <stdatomic.h>

/* Taking a stack is most of a sample's cost. */
#define FRAMES_MAX_DEPTH 64

struct raw_stack {
    jvmtiFrameInfo frames[FRAMES_MAX_DEPTH];
    size_t depth;
};

/* Calling it again is harmless. */
bool frames_start(JNIEnv *jni, struct error *err);
/* The thread ends, after calling `last_act` unless that is NULL. */
void frames_stop(void (*last_act)(JNIEnv *jni));

/* The innermost frames of the calling thread, which is `thread`. */
void frames_take(jthread thread, struct raw_stack *stack);
/* Adds a frame to the key of the frames before it. A key is never 0. */
uint64_t frames_key(uint64_t key, jvmtiFrameInfo frame);
/* Only the thread that took the stack may ask. Frames that were never seen before are filled in later: `unnamed`
 * counts them, and `named` must stay until it is back at what it was. */
void frames_name(JNIEnv *jni, const struct raw_stack *stack, struct census_frame *named, atomic_uint *unnamed);
/* Names all that are waiting, now. */
void frames_flush(JNIEnv *jni);

/* A class's name in Java spelling, which the caller frees, or NULL. */
char *frames_create_class_name(jclass type);
