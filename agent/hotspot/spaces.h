/* What Serial and Parallel share: eden, two survivor spaces and one old space. */
#pragma once

#include "agent/hotspot/heap.h"

enum space {
    SPACE_EDEN,
    SPACE_FROM,
    SPACE_TO,
    SPACE_OLD,
    SPACE_COUNT,
};

struct spaces {
    vm_addr young, old;             /* The generations. */
    uintptr_t pointer[SPACE_COUNT]; /* Where in its generation each space's address is. */
    uintptr_t bottom, top, end;
};

void spaces_describe_heap(void);
vm_addr spaces_find(const struct spaces *spaces, enum space space);
void spaces_read(const struct spaces *spaces, struct stretch *stretches);
/* Moves the top down to `top`, if that lies within the stretch. */
void spaces_lower_top(struct stretch *stretch, vm_addr top);
