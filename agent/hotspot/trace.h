/* Marks what is reachable, by direct reads. At a safepoint or in a snapshot, after `heap_read` and `classes_refresh`.
 *
 * Beside fields and elements it follows: a class's static fields; an object, a class or a loader to all that their
 * ClassLoaderData holds; the stacks of unmounted virtual threads; and soft and final references. */
#pragma once

#include "agent/hotspot/heap.h"
#include "agent/hotspot/safepoint.h"

struct trace {
    const root_list *roots; /* The trace adds those of threads.h, and the classes of the frames' methods. */
    mark_bitmap reached;
    /* What only weak or phantom references lead to. The application can still get it back. NULL when there is none. */
    mark_bitmap weakly_held;
    /* By slot: whether instances were reached only by guessing at a stack that the collector has not mapped. */
    uint8_t *guessed;
    uint32_t slot_limit;
};

/* Uses up to `threads` workers. `trace_finish` is safe after a failure too. */
bool trace_init(struct trace *trace, const root_list *roots, size_t threads, struct error *err);
void trace_finish(struct trace *trace);
