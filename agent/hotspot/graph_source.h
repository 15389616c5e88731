/* Writes what a trace has reached into a dump. An object's id is its address. */
#pragma once

#include "agent/dump.h"
#include "agent/hotspot/ages.h"
#include "agent/hotspot/trace.h"
#include "agent/stacks.h"

/* At a safepoint or in a snapshot, with the workers started. `stacks` were taken just before. `ages` may be NULL. */
bool graph_source_write(const struct trace *trace, const struct ages *ages, const struct stacks *stacks,
                        struct dump *dump, struct census_orphans orphans, struct error *err);
