#pragma once

#include <stdint.h>

/* What tables call a loader other than the boot loader: "platform", "app" or "com.shop.Loader#3". `type` is its class
 * as the JVM spells it. Returns NULL when memory runs out. */
char *loader_label_create(const char *type, uint64_t number);
