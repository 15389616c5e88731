#include "agent/hotspot/ages.h"

#include "agent/hotspot/ledger.h"
#include "agent/hotspot/objects.h"
#include "agent/hotspot/tracers.h"

#define MAX_HEADER_AGE 15

bool ages_init(struct ages *ages, uint64_t gen) {
    *ages = (struct ages){.gen = (uint32_t)gen};
    VEC_EACH (tracer, tracers_all()) {
        uint64_t *birth = *tracer->object ? map_insert(&ages->births, *tracer->object) : &(uint64_t){0};
        if (!birth) {
            return false;
        }
        *birth = tracer->birth;
    }
    return true;
}

uint32_t ages_of(const struct ages *ages, const struct stretch *stretch, vm_addr object) {
    uint32_t birth;
    if (object >= ledger_counted_top(stretch)) {
        return 0;
    }
    if (stretch->kind == STRETCH_HUMONGOUS) {
        return ledger_humongous_birth(stretch, &birth) ? ages->gen - birth : AGE_UNKNOWN;
    }
    const uint64_t *traced = map_find(&ages->births, object);
    if (traced) {
        return ages->gen - (uint32_t)*traced;
    }
    uint32_t age = stretch->kind == STRETCH_SURVIVOR ? (object_mark(object) & MARK_AGE_BITS) >> MARK_AGE_SHIFT : 0;
    return age > 0 && age < MAX_HEADER_AGE ? age : AGE_UNKNOWN;
}

void ages_finish(struct ages *ages) {
    map_finish(&ages->births);
}
