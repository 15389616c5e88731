/* A pool of JNI weak references whose slots gcprof points at objects of its choice. The collector then moves and clears
 * them as it does any others. They are never resolved through JNI, which could bring a dead object back. */
#pragma once

#include "agent/hotspot/vm.h"

#include <jni.h>

#define SLOTS_MAX ((size_t)262144)

/* Makes the references that the pool has asked for. On a thread that may use JNI. */
void slots_supply(JNIEnv *jni);

/* The rest is for a safepoint. */
/* How many can be taken now. */
size_t slots_spare(void);
size_t slots_used(void);
/* One must be spare. */
vm_addr *slots_take(vm_addr object);
void slots_give_back(vm_addr *slot);
/* Asks for more if the pool is running low, or is short of `lacking`. */
void slots_order(size_t lacking);
