#include "agent/hotspot/loaders.h"

#include "agent/hotspot/fields.h"
#include "agent/loader_label.h"
#include "common/map.h"
#include "common/vec.h"

#include <inttypes.h>
#include <stdio.h>

#define MAX_LINKS (1 << 24)

/* The list of handles is not exported. Its head is the word before `_klasses`, and each link looks like this. */
struct handle_chunk {
    vm_addr slots[32];
    uint32_t count;
    vm_addr next;
};

/* From each ClassLoaderData to its loader's number, with the low bit set by the refresh that last met it. */
static struct map numbers;
static uint64_t last_number, parity;

bool loaders_refresh(void) {
    VEC(vm_addr) list = {0};
    bool complete = true;
    for (vm_addr data = vm_word(layout.loader_data.head); data && complete;
         data = vm_word(data + layout.loader_data.next)) {
        complete = list.count < MAX_LINKS && vec_push(&list, data);
    }
    parity ^= 1;
    /* The oldest comes last, and gets the lowest number. */
    for (size_t i = list.count; i-- && complete;) {
        uint64_t *number = map_insert(&numbers, list.items[i]);
        complete = number != NULL;
        if (number && !*number) {
            *number = (vm_u8(list.items[i] + layout.loader_data.is_for_hidden_class) ? 1 : ++last_number) << 1;
        }
        if (number) {
            *number = (*number & ~UINT64_C(1)) | parity;
        }
    }
    bool any_gone = numbers.count > list.count;
    list.count = 0;
    if (complete && any_gone) {
        MAP_EACH (entry, &numbers) {
            complete = complete && ((entry->value & 1) == parity || vec_push(&list, entry->key));
        }
        VEC_EACH (data, &list) {
            map_remove(&numbers, *data);
        }
    }
    vec_finish(&list);
    return complete;
}

bool loader_data_is_known(vm_addr data) {
    return data && map_find(&numbers, data);
}

char *loader_name(vm_addr data) {
    vm_addr loader = layout_handle(data + layout.loader_data.loader);
    if (!loader) {
        return strdup("boot");
    }
    struct symbol type = klass_name(layout.klass_base + (object_key(loader) << layout.klass_shift));
    /* A hidden class has data of its own, so the number is that of the data which the loader itself points to. */
    vm_addr own_data = vm_word(loader + layout.loader.loader_data);
    const uint64_t *number = map_find(&numbers, own_data ? own_data : data);
    char *spelling = symbol_copy(type);
    char *name = spelling ? loader_label_create(spelling, number ? *number >> 1 : 0) : NULL;
    free(spelling);
    return name;
}

void loader_data_visit(vm_addr data, void (*visit)(void *context, vm_addr slot), void *context) {
    vm_addr chunk = vm_word(data + layout.loader_data.klasses - sizeof(vm_addr));
    for (int links = 0; chunk && links < MAX_LINKS; links++) {
        uint32_t count = vm_u32(chunk + offsetof(struct handle_chunk, count));
        for (size_t i = 0; i < count && i < COUNT_OF(((struct handle_chunk *)0)->slots); i++) {
            visit(context, chunk + i * sizeof(vm_addr));
        }
        chunk = vm_word(chunk + offsetof(struct handle_chunk, next));
    }
}
