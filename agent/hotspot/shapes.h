/* Fills the shape table for classes.c, which decides what is a class and keeps other threads out meanwhile. */
#pragma once

#include "agent/hotspot/classes.h"

/* Frees tables that were outgrown while other threads were still reading them. */
bool shapes_tidy(void);
/* Returns NULL when the Klass makes no sense or memory runs out. */
const struct shape *shapes_add(uint64_t key, vm_addr klass, uint32_t slot);
/* Whether the table's entry for this Klass still describes it. */
bool shapes_still_hold(vm_addr klass);
void shapes_clear(void);
