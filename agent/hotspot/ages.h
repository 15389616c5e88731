/* The ages of single objects, where they are known. At a safepoint or in a snapshot. */
#pragma once

#include "agent/hotspot/heap.h"
#include "common/map.h"

#define AGE_UNKNOWN UINT32_MAX

struct ages {
    uint32_t gen;
    struct map births;
};

bool ages_init(struct ages *ages, uint64_t gen);
/* Known for an object that is young, humongous or a tracer. It must be live. Any thread may ask. */
uint32_t ages_of(const struct ages *ages, const struct stretch *stretch, vm_addr object);
void ages_finish(struct ages *ages);
