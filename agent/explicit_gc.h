/* Holds System.gc() back until gcprof has looked at the heap, since a program may drop its objects right afterwards. */
#pragma once

#include <jni.h>

/* In the order in which their hooks run. */
enum explicit_gc_client {
    EXPLICIT_GC_ENGINE,
    EXPLICIT_GC_SITES,
    EXPLICIT_GC_CLIENTS,
};

/* Both run on the thread that called Runtime.gc, and either may be NULL. With -XX:+DisableExplicitGC no collection
 * comes between them. They may still run just after they were taken away. */
struct explicit_gc_hooks {
    void (*before)(JNIEnv *jni);
    void (*after)(JNIEnv *jni);
};

/* `hooks` must last; NULL takes them away. Where Runtime.gc cannot be wrapped, they never run. */
void explicit_gc_set(JNIEnv *jni, enum explicit_gc_client client, const struct explicit_gc_hooks *hooks);
