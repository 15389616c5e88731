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
/* Takes off the one block that was allocated since the full collection. */
void spaces_trim_block(struct stretch *stretches);
/* Takes off all that the application has allocated since the full collection. */
void spaces_trim_to_full(struct stretch *stretches);
