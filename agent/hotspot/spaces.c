#include "agent/hotspot/spaces.h"

void spaces_describe_heap(void) {
    heap.count = SPACE_COUNT;
    heap.allocates_in_pause = heap.has_silent_collections = layout.release < 25;
}

vm_addr spaces_find(const struct spaces *spaces, enum space space) {
    return vm_word((space == SPACE_OLD ? spaces->old : spaces->young) + spaces->pointer[space]);
}

void spaces_read(const struct spaces *spaces, struct stretch *stretches) {
    static const enum stretch_kind kinds[SPACE_COUNT] = {STRETCH_EDEN, STRETCH_SURVIVOR, STRETCH_SURVIVOR, STRETCH_OLD};
    for (enum space i = 0; i < SPACE_COUNT; i++) {
        vm_addr space = spaces_find(spaces, i);
        stretches[i] = (struct stretch){vm_word(space + spaces->bottom), vm_word(space + spaces->top),
                                        vm_word(space + spaces->end), kinds[i]};
    }
}

static uint64_t used(const struct stretch *stretch) {
    return stretch->top - stretch->bottom;
}

static uint64_t allocated_since_full(const struct stretch *stretches) {
    uint64_t now = used(&stretches[SPACE_EDEN]) + used(&stretches[SPACE_FROM]) + used(&stretches[SPACE_OLD]);
    return now > heap_used_after_full() ? now - heap_used_after_full() : 0;
}

void spaces_trim_block(struct stretch *stretches) {
    /* The JVM tries the spaces in this order. Old space comes before a nearly full eden only if that has no room. */
    static const enum space order[] = {SPACE_EDEN, SPACE_FROM, SPACE_OLD};
    uint64_t block = allocated_since_full(stretches);
    for (size_t i = 0; i < sizeof order / sizeof *order; i++) {
        if (used(&stretches[order[i]]) >= block) {
            stretches[order[i]].top -= block;
            return;
        }
    }
}

void spaces_trim_to_full(struct stretch *stretches) {
    uint64_t added = allocated_since_full(stretches), eden = used(&stretches[SPACE_EDEN]);
    stretches[SPACE_EDEN].top -= added < eden ? added : eden;
    if (added > eden && added - eden <= used(&stretches[SPACE_OLD])) {
        stretches[SPACE_OLD].top -= added - eden;
    }
}
