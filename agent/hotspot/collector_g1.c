#include "agent/hotspot/heap.h"
#include "common/vec.h"

#define BOTH(name) "G1HeapRegion" name "|HeapRegion" name
#define WORD sizeof(vm_addr)
#define MAX_SEARCHED_WORDS 1024

static struct {
    vm_addr table;
    uintptr_t bottom, top, type;
    uintptr_t eden, survivor, humongous, humongous_tail;
    vm_addr previous_marks; /* JDK 17: where G1ConcurrentMark points to the bitmap of the last complete marking. */
    uintptr_t marked_top;   /* And where a region says how far those marks hold. */
} g1;

/* The words of a mark bitmap object that matter here. */
struct bitmap_object {
    vm_addr vtable, start, words, shift, bits, bit_count;
};

static bool covers_heap(vm_addr address) {
    struct bitmap_object bitmap;
    return vm_try_read(address, &bitmap, sizeof bitmap) && bitmap.start == heap.start &&
           bitmap.words == (heap.end - heap.start) / WORD && bitmap.bit_count == heap_bit_of(heap.end);
}

/* G1ConcurrentMark is not exported. It is the object whose second word points back to the heap, and it has its two
 * bitmaps within itself, followed by pointers to the previous and the next one. */
static vm_addr find_previous_marks(size_t heap_size) {
    for (size_t field = 0; field < heap_size / WORD && field < MAX_SEARCHED_WORDS; field++) {
        vm_addr marking = vm_word(heap.object + field * WORD), words[32];
        if (marking % WORD || !vm_try_read(marking, words, sizeof words) || words[1] != heap.object) {
            continue;
        }
        /* From the end, because a bitmap's last word points to the bitmap itself. */
        for (size_t i = COUNT_OF(words) - 2; i > 1; i--) {
            if (words[i] - marking < sizeof words && words[i + 1] - marking < sizeof words && covers_heap(words[i]) &&
                covers_heap(words[i + 1])) {
                return marking + i * WORD;
            }
        }
    }
    return 0;
}

/* That is the first of two neighbouring fields, after the type, that point into the region itself. */
static uintptr_t find_marked_top(size_t region_size) {
    size_t index = 0;
    while (index + 1 < heap.count && !vm_word(g1.table + index * WORD)) {
        index++;
    }
    vm_addr region = vm_word(g1.table + index * WORD), bottom = vm_word(region + g1.bottom);
    size_t span = (size_t)1 << heap.region_shift;
    for (size_t at = (g1.type / WORD + 1) * WORD; at + 2 * WORD <= region_size && at < MAX_SEARCHED_WORDS; at += WORD) {
        if (vm_word(region + at) - bottom <= span && vm_word(region + at + WORD) - bottom <= span) {
            return at;
        }
    }
    return 0;
}

static bool g1_probe(struct error *err) {
    uintptr_t manager, regions, base, length, shift, tag, heap_size, region_size;
    const struct vm_spec specs[] = {
        {VM_SIZE, false, "G1CollectedHeap", &heap_size},
        {VM_SIZE, false, BOTH(""), &region_size},
        {VM_FIELD, false, "G1CollectedHeap::_hrm", &manager},
        {VM_FIELD, false, BOTH("Manager::_regions"), &regions},
        {VM_FIELD, false, "G1HeapRegionTable::_base", &base},
        {VM_FIELD, false, "G1HeapRegionTable::_length", &length},
        {VM_FIELD, false, "G1HeapRegionTable::_shift_by", &shift},
        {VM_FIELD, false, BOTH("::_bottom"), &g1.bottom},
        {VM_FIELD, false, BOTH("::_top"), &g1.top},
        {VM_FIELD, false, BOTH("::_type"), &g1.type},
        {VM_FIELD, false, BOTH("Type::_tag"), &tag},
        {VM_CONSTANT, false, BOTH("Type::EdenTag"), &g1.eden},
        {VM_CONSTANT, false, BOTH("Type::SurvTag"), &g1.survivor},
        {VM_CONSTANT, false, BOTH("Type::StartsHumongousTag"), &g1.humongous},
        {VM_CONSTANT, false, BOTH("Type::ContinuesHumongousTag"), &g1.humongous_tail},
    };
    if (!vm_resolve(specs, COUNT_OF(specs), err)) {
        return false;
    }
    vm_addr table = heap.object + manager + regions;
    g1.table = vm_word(table + base);
    g1.type += tag;
    heap.count = vm_word(table + length);
    heap.region_shift = vm_u32(table + shift);
    if (heap.region_shift < 20 || heap.region_shift > 40 ||
        heap.count != (heap.end - heap.start) >> heap.region_shift) {
        return error_set(err, "G1's region table is unreadable");
    }
    g1.previous_marks = layout.release < 21 ? find_previous_marks(heap_size) : 0;
    g1.marked_top = layout.release < 21 ? find_marked_top(region_size) : 0;
    return layout.release >= 21 || (g1.previous_marks && g1.marked_top) ||
           error_set(err, "cannot find G1's mark bitmap");
}

static enum stretch_kind kind_of(uint32_t tag) {
    if (tag == g1.eden || tag == g1.survivor) {
        return tag == g1.eden ? STRETCH_EDEN : STRETCH_SURVIVOR;
    }
    if (tag == g1.humongous || tag == g1.humongous_tail) {
        return tag == g1.humongous ? STRETCH_HUMONGOUS : STRETCH_HUMONGOUS_TAIL;
    }
    return tag ? STRETCH_OLD : STRETCH_FREE; /* JDK 17's archive regions count as old. */
}

static void g1_read(struct stretch *stretches) {
    size_t size = (size_t)1 << heap.region_shift;
    for (size_t i = 0; i < heap.count; i++) {
        vm_addr region = vm_word(g1.table + i * WORD), bottom = heap.start + i * size;
        stretches[i] = (struct stretch){bottom, bottom, bottom + size, STRETCH_FREE};
        if (region) {
            stretches[i].kind = kind_of(vm_u32(region + g1.type));
        }
        if (stretches[i].kind != STRETCH_FREE) {
            stretches[i].top = vm_word(region + g1.bottom) == bottom ? vm_word(region + g1.top) : 0;
        }
    }
}

/* JDK 17 does not compact a region that is nearly all live, and leaves its dead objects as they are, though their
 * classes may be unloaded. In the regions that it does compact the marks are stale, and it says that none hold. */
static mark_bitmap g1_survivors_of_full(const struct stretch *stretch) {
    vm_addr region = vm_word(g1.table + (size_t)(stretch - heap.stretches) * WORD);
    if (!g1.previous_marks || vm_word(region + g1.marked_top) != stretch->top) {
        return NULL;
    }
    mark_bitmap marks = vm_pointer(vm_word(vm_word(g1.previous_marks) + offsetof(struct bitmap_object, bits)));
    /* The closed part of the CDS archive is never marked, and all of it is live. */
    for (size_t bit = heap_bit_of(stretch->bottom); bit < heap_bit_of(stretch->top); bit += 64) {
        if (marks[bit / 64]) {
            return marks;
        }
    }
    return NULL;
}

const struct collector collector_g1 = {
    .flag = "UseG1GC",
    .probe = g1_probe,
    .read_stretches = g1_read,
    .counts = heap_counters,
    .survivors_of_full = g1_survivors_of_full,
    .has_other_pauses = true,
};
