/* Which collections have finished. The beans say how many, and the JVMTI events when the pauses were. */
#pragma once

#include "agent/jvmti/beans.h"
#include "common/error.h"
#include "common/vec.h"

struct collection {
    struct census_event event;
    size_t bean;
    uint64_t bean_count;
    /* A concurrent cycle has passed judgement at least on objects that were allocated before this many pauses. */
    uint64_t judged_pauses;
    bool is_thorough; /* Dead objects of any age have been found, by it or by marking just before it. */
    bool is_explicit, wants_dump;
};

struct collection_list {
    VEC(struct collection) list;
};

bool collections_open(JNIEnv *jni, struct error *err);
void collections_close(void);
/* Collections are listed only while active. */
void collections_set_active(JNIEnv *jni, bool active);

/* Gen at this moment. Any thread may ask, an allocation callback included; `jni` is NULL if it has none. */
uint64_t collections_gen(JNIEnv *jni);
/* How many pauses have ended, of whatever kind. */
uint64_t collections_pauses(void);

/* Waits until a collection may have finished, or for `collections_wake`. */
void collections_wait(void);
void collections_wake(void);
/* Whether the collections that wait to be taken are all minor cycles, which System.gc() never asks for. */
bool collections_are_minor(void);
/* Hands over those that `collections_gen` has found since the last call, oldest first. */
struct collection_list collections_take(void);
