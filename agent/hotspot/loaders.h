/* Class loaders and their ClassLoaderData, the JVM's record of what a loader keeps alive. At a safepoint. */
#pragma once

#include "agent/hotspot/layout.h"

/* Numbers the loaders that are new, and forgets those that are gone. */
bool loaders_refresh(void);
/* Whether the last refresh met this ClassLoaderData. */
bool loader_data_is_known(vm_addr data);
/* "boot", "platform", "app", or the loader's class and its number. Returns NULL when memory runs out. */
char *loader_name(vm_addr data);

/* Calls `visit` for the slot of each object that the data holds: the loader, its classes' mirrors and resolved
 * constants, its modules, and loaders that it depends on. A slot is a full-width address, and may hold 0. */
void loader_data_visit(vm_addr data, void (*visit)(void *context, vm_addr slot), void *context);
