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

void spaces_lower_top(struct stretch *stretch, vm_addr top) {
    if (top >= stretch->bottom && top < stretch->top) {
        stretch->top = top;
    }
}
