/* The thread that books updates, and names, formats and hands on their tables, in the order of their arrival. */
#pragma once

#include "agent/update.h"
#include "common/error.h"

#include <jni.h>

/* Adds to a census what the book does not know. */
typedef void census_completer(JNIEnv *jni, struct census *census);

bool reporter_start(JNIEnv *jni, census_completer *complete, struct error *err);
/* Takes the update over. Never waits for output. */
void reporter_submit(struct update *update);
/* Waits until everything submitted so far is written. Returns false if the deadline passes first. */
bool reporter_flush(int64_t deadline_ns);
/* Lets the thread end once it has nothing left to do. */
void reporter_stop(void);
