#include "agent/hotspot/threads.h"

#include "agent/hotspot/heap.h"

#define WORD sizeof(vm_addr)
#define MAX_THREADS (1 << 22)

static struct {
    uintptr_t list, length, threads;
    uintptr_t buffer, top, end, reserve;
    uintptr_t exception, handles[4];
} offsets;

bool threads_open(struct error *err) {
    const struct vm_spec specs[] = {
        {VM_FIELD, false, "ThreadsSMRSupport::_java_thread_list", &offsets.list},
        {VM_FIELD, false, "ThreadsList::_length", &offsets.length},
        {VM_FIELD, false, "ThreadsList::_threads", &offsets.threads},
        {VM_FIELD, false, "Thread::_tlab", &offsets.buffer},
        {VM_FIELD, false, "ThreadLocalAllocBuffer::_top", &offsets.top},
        {VM_FIELD, false, "ThreadLocalAllocBuffer::_end", &offsets.end},
        {VM_FIELD, false, "ThreadLocalAllocBuffer::_reserve_for_allocation_prefetch", &offsets.reserve},
        {VM_FIELD, false, "ThreadShadow::_pending_exception", &offsets.exception},
        {VM_FIELD, false, "JavaThread::_threadObj", &offsets.handles[0]},
        {VM_FIELD, true, "JavaThread::_vthread", &offsets.handles[1]},
        {VM_FIELD, true, "JavaThread::_jvmti_vthread", &offsets.handles[2]},
        {VM_FIELD, true, "JavaThread::_scopedValueCache", &offsets.handles[3]},
    };
    if (!vm_resolve(specs, COUNT_OF(specs), err)) {
        return false;
    }
    /* Sampling lowers `_end`. The true limit is the next word, which is not exported. */
    offsets.end += WORD;
    /* Past that limit a buffer keeps room for prefetching, and for a filler if the alignment could leave too little. */
    size_t smallest_object = layout.key_offset + WORD, prefetch = vm_u32(offsets.reserve) * WORD;
    size_t filler = smallest_object > layout.align_mask + 1 ? smallest_object : 0;
    offsets.reserve = ((prefetch > filler ? prefetch : filler) + layout.align_mask) & ~layout.align_mask;
    return true;
}

size_t threads_count(void) {
    size_t count = vm_u32(vm_word(offsets.list) + offsets.length);
    return count < MAX_THREADS ? count : 0;
}

static vm_addr thread_at(size_t index) {
    return vm_word(vm_word(vm_word(offsets.list) + offsets.threads) + index * WORD);
}

static int by_start(const void *a, const void *b) {
    return COMPARE(((const struct hole *)a)->start, ((const struct hole *)b)->start);
}

bool threads_find_holes(hole_list *holes) {
    for (size_t i = 0, count = threads_count(); i < count; i++) {
        vm_addr buffer = thread_at(i) + offsets.buffer;
        struct hole hole = {vm_word(buffer + offsets.top), vm_word(buffer + offsets.end)};
        if (!hole.start && !hole.end) {
            continue;
        }
        hole.end += offsets.reserve;
        const struct stretch *stretch = heap_stretch_of(hole.end - 1);
        if (!stretch || hole.start < stretch->bottom || hole.start > hole.end || !vec_push(holes, hole)) {
            return false;
        }
    }
    vec_sort(holes, by_start);
    return true;
}

void threads_visit_roots(void (*visit)(void *context, vm_addr object), void *context) {
    for (size_t i = 0, count = threads_count(); i < count; i++) {
        vm_addr thread = thread_at(i);
        visit(context, vm_word(thread + offsets.exception));
        for (size_t handle = 0; handle < COUNT_OF(offsets.handles); handle++) {
            visit(context, offsets.handles[handle] ? layout_handle(thread + offsets.handles[handle]) : 0);
        }
    }
}
