/* One trace of the heap, in a pause or in a snapshot, and what becomes of its results. Only the engine's thread starts
 * one, and only while none is under way. */
#pragma once

#include "agent/hotspot/mailbox.h"

#include <jni.h>

struct dump;

struct look_order {
    bool is_request; /* Otherwise it serves the last collection, whose table it replaces unless that is exact. */
    bool summary;    /* For a request: whether to submit a table. */
    struct dump *dump;
    /* Called once, on any thread, when all is done. `failure` is NULL on success. May be NULL itself. */
    void (*done)(const struct look_order *order, const struct error *failure);
    void *context;
};

/* Whether a child is still writing a dump. */
bool look_is_under_way(void);
/* Returns when the tables are submitted. Delivers all notes, and those that come in before the trace. */
void look_run(JNIEnv *jni, const struct look_order *order, struct notes *notes);
/* Does that for the last of the notes, if its table needs a trace and the governor allows one. */
void look_if_due(JNIEnv *jni, struct notes *notes);
/* The JVM is exiting: stops waiting for a child that nobody has asked for, or with `all` for any. */
void look_give_up(bool all);
