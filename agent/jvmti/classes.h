/* The classes that the jvmti engine has met. Each has a slot, which the tag on its Class object names. */
#pragma once

#include "agent/update.h"
#include "common/error.h"

#include <jvmti.h>

#define REFERENT_NONE (-1)
#define REFERENT_UNKNOWN (-2)

enum class_shape {
    SHAPE_FIXED,
    SHAPE_PRIMITIVE_ARRAY,
    SHAPE_VARYING, /* Arrays of references, and the stacks of virtual threads. */
    SHAPE_CLASS,
};

struct class_record {
    char *name, *loader;
    jweak handle;
    enum class_shape shape;
    bool is_permanent, is_filler, may_be_filler, is_announced, is_gone;
    bool has_birth;
    uint32_t birth; /* Of the Class object, whose tag has no room for it. */
    /* In a weak or phantom reference, the index by which JVMTI reports its referent. */
    jint referent;
    uint32_t instance_size;
    uint64_t startup_live, startup_bytes; /* Instances that are older than the sampler. */
};

/* May be called again, for a reporter that has forgotten every slot. */
bool classes_open(struct error *err);
/* The environment that holds the engine's tags. */
jvmtiEnv *classes_jvmti(void);

/* Finds the class's slot or gives it one. Any Java thread may ask. */
bool classes_slot(JNIEnv *jni, jclass type, uint32_t *slot);
/* Every slot is below this. */
uint32_t classes_count(void);
/* Takes no lock, so a heap callback may ask. */
struct class_record *classes_record(uint32_t slot);

/* The rest is for whoever builds a table, one at a time. */

/* Defines the slot in the update, unless an earlier one did. Returns false for filler, which no table shows. */
bool classes_announce(struct update *update, uint32_t slot);
/* Notes which classes have been unloaded. Their slots stay valid until `classes_release_gone`. */
void classes_find_gone(JNIEnv *jni);
void classes_release_gone(JNIEnv *jni, struct update *update);
