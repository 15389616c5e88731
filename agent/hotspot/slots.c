#include "agent/hotspot/slots.h"

#include "agent/hotspot/safepoint.h"

#include <stdatomic.h>

/* The collector looks at every slot in every pause, used or not, so the pool starts small and grows in steps. */
#define STEP 8192
#define FIRST_SIZE (4 * (size_t)STEP)

/* The supplier runs during pauses too, so it only appends to this array, and a pause takes in what is published. */
static vm_addr *made[SLOTS_MAX];
static _Atomic size_t published, ordered = FIRST_SIZE;

static VEC(vm_addr *) spare;
static size_t taken_in;

void slots_supply(JNIEnv *jni) {
    while (published < ordered) {
        jweak handle = (*jni)->NewWeakGlobalRef(jni, safepoint_anchor());
        if (!handle) {
            (*jni)->ExceptionClear(jni);
            return;
        }
        made[published] = handle_slot(handle);
        published++;
    }
}

size_t slots_spare(void) {
    size_t count = published;
    if (count > taken_in && vec_reserve(&spare, count)) {
        for (size_t i = count; i-- > taken_in;) {
            slots_give_back(made[i]);
        }
        taken_in = count;
    }
    return spare.count;
}

size_t slots_used(void) {
    return taken_in - spare.count;
}

vm_addr *slots_take(vm_addr object) {
    vm_addr *slot = spare.items[--spare.count];
    *slot = object;
    return slot;
}

void slots_give_back(vm_addr *slot) {
    *slot = 0;
    spare.items[spare.count++] = slot;
}

void slots_order(size_t lacking) {
    size_t used = slots_used() + lacking, wanted = (used + used / 8 + 2 * (size_t)STEP) / STEP * STEP;
    wanted = wanted < SLOTS_MAX ? wanted : SLOTS_MAX;
    if (wanted > ordered) {
        ordered = wanted;
    }
}
