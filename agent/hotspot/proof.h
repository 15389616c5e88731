/* Reads the JVM's layout and proves it against objects of known shape, with reads that cannot crash. */
#pragma once

#include "common/error.h"

#include <jni.h>

/* On success it runs `then` at the same safepoint. */
bool proof_run(JNIEnv *jni, bool (*then)(struct error *err), struct error *err);
