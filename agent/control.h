/* The agent's end of the control channel, which serves the JVM's own user and root. */
#pragma once

#include "common/error.h"

#include <jni.h>

/* Repeating the call is harmless. */
bool control_start(JNIEnv *jni, struct error *err);
void control_stop(void);
/* Tells a waiting `gcprof attach` why the agent would not load. Returns what Agent_OnAttach is to return. */
jint control_refuse(const struct error *err);
