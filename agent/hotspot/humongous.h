/* Follows G1's humongous objects by the region that they start in. A weak reference to one would keep young
 * collections from reclaiming it. */
#pragma once

#include <jni.h>
#include <stdbool.h>
#include <stdint.h>

/* Returns the size above which objects are humongous, or 0 if the JVM does not say that it runs G1. */
uint64_t humongous_open(void);
/* Returns a token for an object that the caller holds, or 0 if it cannot be followed. Any Java thread may ask. */
uint64_t humongous_follow(jobject object);
bool humongous_is_alive(uint64_t token);
