/* Objects of known birth that are followed until they die: all of a small class, and a weighted sample of a large one.
 * They say how a class's count divides by birth. Every change goes into the update that is passed. At a safepoint. */
#pragma once

#include "agent/hotspot/walk.h"
#include "agent/update.h"

struct tracer {
    vm_addr *object;
    uint64_t serial;
    uint32_t slot, birth;
    float weight;
    /* A trace has found it dead. G1 may yet copy it, and then it keeps the copy from passing for a new survivor. */
    bool is_ghost;
    bool is_bound; /* It may have been born earlier. */
};

/* In the order in which they were taken. */
typedef VEC(struct tracer) tracer_list;
typedef VEC(uint64_t) serial_list;

const tracer_list *tracers_all(void);
/* Makes room for `count` more, and says how many of them there is room for. */
size_t tracers_room(size_t count);
void tracers_add(vm_addr object, struct birth_count birth, struct update *update);
/* Takes out those that the collector has cleared, among the ones born at `since` or later. */
void tracers_reap(uint32_t since, struct update *update);
/* Makes ghosts of these, given in rising order. */
void tracers_retire(const serial_list *serials, struct update *update);
/* Thins each class that has over twice `quota` tracers back to about that many. */
void tracers_thin(uint32_t quota, struct update *update);
void tracers_clear(void);

/* Cuts the walk's long ranges at traced objects that were born at `since` or later. */
void tracers_cut(struct walk *walk, uint32_t since);

/* Adds to a list of births, merging with its last entry where it can. Returns false when memory runs out. */
bool births_add(struct population *population, struct birth_count births);
struct birth_count tracer_birth(const struct tracer *tracer, int32_t sign);
