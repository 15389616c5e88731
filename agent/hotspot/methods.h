/* Lists a class's native methods through the functions that HotSpot exports for its bytecode verifier.
 *
 * JVMTI's GetClassMethods makes a jmethodID for every method, and HotSpot never frees one: 9 MB per 10,000 unloaded
 * classes. A class file hook would cost the JVM its shared archive. This way allocates nothing that lasts. */
#pragma once

#include <jni.h>
#include <stdbool.h>

/* The texts last only for the call. */
typedef void native_method_visitor(JNIEnv *jni, jclass type, const char *name, const char *signature);

/* Returns false on a JVM that lacks those functions. */
bool methods_probe(void);
/* For a JVMTI callback or Agent_OnAttach only: HotSpot frees the texts when that returns. */
void methods_visit_natives(JNIEnv *jni, jclass type, native_method_visitor *visit);
