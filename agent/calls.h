/* Everything that can be asked of a running agent, described once. The exported C functions, Java's native methods
 * and the control channel all dispatch from this table. */
#pragma once

#include "common/error.h"

#include <jni.h>
#include <stdio.h>

enum call_id {
    CALL_ENABLE,
    CALL_SUMMARY,
    CALL_DUMP,
    CALL_STATUS,
    CALL_CONFIGURE,
    CALL_COUNT,
};

enum call_parameter {
    PARAMETER_NONE,
    PARAMETER_FLAG,
    PARAMETER_TEXT,
};

struct call_argument {
    bool flag;
    const char *text;
};

struct call {
    const char *function;    /* Its name in C and Java, or NULL if only the control channel offers it. */
    const char *commands[2]; /* Its words on the control channel. Where it takes a flag: for false, and for true. */
    enum call_parameter parameter;
    /* `reply` gets the result in words. It is NULL for a caller in the process. */
    bool (*run)(JNIEnv *jni, struct call_argument argument, FILE *reply, struct error *err);
};

extern const struct call calls[CALL_COUNT];

/* Runs a call for a caller in the process, and says why if it fails. */
bool call_run(const struct call *call, JNIEnv *jni, struct call_argument argument);
