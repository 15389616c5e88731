/* What the direct engine needs from the JVM's list of threads. At a safepoint or in a snapshot. */
#pragma once

#include "agent/hotspot/layout.h"
#include "common/vec.h"

/* The part of a thread's allocation buffer that holds no objects yet. */
struct hole {
    vm_addr start, end;
};

typedef VEC(struct hole) hole_list;

bool threads_open(struct error *err);
size_t threads_count(void);
/* Appends the holes in eden, in address order. Returns false if they make no sense or memory runs out. */
bool threads_find_holes(hole_list *holes);
/* Calls `visit` with the objects that threads hold and JVMTI does not report: those of hidden threads, scoped values,
 * and exceptions in flight. Some may be 0. */
void threads_visit_roots(void (*visit)(void *context, vm_addr object), void *context);
