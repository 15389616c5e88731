/* Makes the jvmti engine's tables and dumps. Calls must not overlap, and the calling thread must be muted. */
#pragma once

#include "agent/dump.h"
#include "agent/jvmti/collections.h"
#include "agent/jvmti/counting.h"

/* `from_start` says that the program has not begun to run. */
void tables_open(bool from_start);
void tables_set_mode(JNIEnv *jni, enum counting_mode mode);

/* After each pause of a concurrent collector, once the tables that were due are made. */
void tables_watch_cycle(JNIEnv *jni);
/* From now on nothing is done that is optional and that could stall where the collector has stopped. */
void tables_prepare_for_exit(void);

/* A table for each of these collections, and the dump that one of them may want. */
void tables_for_collections(JNIEnv *jni, struct collection *collections, size_t count);
/* One walk now, for a table, a dump or both. */
bool tables_for_request(JNIEnv *jni, bool summary, struct dump *dump, struct error *err);
