/* What the direct engine's graph source finds out in a first pass over the marked objects, before it writes any. */
#pragma once

#include "agent/hotspot/graph_classes.h"
#include "agent/hotspot/objects.h"
#include "agent/hotspot/trace.h"

/* A share of the heap that one worker takes at a time. */
struct piece {
    const struct stretch *stretch;
    vm_addr from, to;
};

typedef VEC(vm_addr) object_list;

struct sweep {
    const struct trace *trace;
    struct graph graph;
    struct swept_classes classes;
    struct root_table roots;
    VEC(struct piece) pieces;
    /* Both are in address order. The CDS archive brings objects of classes that are not loaded, which no program can
     * see. They are left out, as in the JVM's own dumps. */
    object_list names, left_out;
    uint64_t objects, bytes;
};

/* Fills a zeroed struct that has its `trace`, the whole of `graph` included. */
bool sweep_init(struct sweep *sweep, const struct stacks *stacks, struct error *err);
void sweep_finish(struct sweep *sweep);

/* The first place in a sorted list with an address that is not below this one. */
size_t sweep_search(const object_list *list, vm_addr address);
bool sweep_is_dumped(const struct sweep *sweep, vm_addr address);
struct graph_text sweep_text(const struct sweep *sweep, vm_addr string);

static inline const struct swept_class *sweep_class_of(const struct sweep *sweep, const struct shape *shape) {
    const struct swept_classes *classes = &sweep->classes;
    return &classes->by_slot.items[shape && shape->slot < classes->by_slot.count ? shape->slot : 0];
}

/* Steps through the marks of a piece, a word of the bitmap at a time. */
struct mark_cursor {
    const uint64_t *word;
    uint64_t bits;
    vm_addr base, end;
    unsigned shift;
};

static inline struct mark_cursor marks_of(mark_bitmap bitmap, const struct piece *piece) {
    size_t bit = heap_bit_of(piece->from);
    unsigned shift = (unsigned)layout.align_shift;
    return (struct mark_cursor){&bitmap[bit / 64], bitmap[bit / 64] >> bit % 64 << bit % 64,
                                piece->from - (bit % 64 << shift), piece->to, shift};
}

/* 0 at the end. */
static inline vm_addr mark_next(struct mark_cursor *cursor) {
    while (!cursor->bits) {
        cursor->base += (vm_addr)64 << cursor->shift;
        if (cursor->base >= cursor->end) {
            return 0;
        }
        cursor->bits = *++cursor->word;
    }
    vm_addr object = cursor->base + ((vm_addr)__builtin_ctzll(cursor->bits) << cursor->shift);
    cursor->bits &= cursor->bits - 1;
    return object < cursor->end ? object : 0;
}
