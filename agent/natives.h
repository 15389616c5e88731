/* Binds the `native` methods of users' classes that are named after a call, so that Java needs no jar. */
#pragma once

#include "common/error.h"

#include <jni.h>

/* Binds them in the classes loaded so far, and in every later one. Repeating the call is harmless. */
bool natives_start(JNIEnv *jni, struct error *err);
