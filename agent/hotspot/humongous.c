/* A humongous object stays where it is, and its region is freed only in a pause and used again only after it. So a look
 * at the followed regions at the end of each pause misses no death. */
#include "agent/hotspot/humongous.h"

#include "agent/host.h"
#include "agent/hotspot/vm.h"
#include "common/vec.h"

#include <stdatomic.h>

#define MAX_REGIONS (UINT64_C(1) << 20)

struct watch {
    _Atomic uint64_t token;
    _Atomic vm_addr type; /* Where the region's type lies. G1 never frees what describes a region. */
};

static struct {
    uintptr_t bottom, type, tag, starts_humongous;
    vm_addr regions;
    uint64_t region_bytes, first_region, region_count;
    struct watch *watches;
    _Atomic uint64_t serial;
} g1;

static void JNICALL on_pause_finish(jvmtiEnv *jvmti) {
    (void)jvmti;
    for (uint64_t i = 0; g1.serial && i < g1.region_count; i++) {
        struct watch *watch = &g1.watches[i];
        if (watch->token && vm_load32(watch->type) != g1.starts_humongous) {
            watch->token = 0;
        }
    }
}

static bool find_regions(struct error *err) {
    uintptr_t heap, manager, table, base, length, bias;
    const struct vm_spec specs[] = {
        {VM_FIELD, false, "Universe::_collectedHeap", &heap},
        {VM_FIELD, false, "G1CollectedHeap::_hrm", &manager},
        {VM_FIELD, false, "HeapRegionManager::_regions|G1HeapRegionManager::_regions", &table},
        {VM_FIELD, false, "G1HeapRegionTable::_base", &base},
        {VM_FIELD, false, "G1HeapRegionTable::_length", &length},
        {VM_FIELD, false, "G1HeapRegionTable::_bias", &bias},
        {VM_FIELD, false, "HeapRegion::_bottom|G1HeapRegion::_bottom|Space::_bottom", &g1.bottom},
        {VM_FIELD, false, "HeapRegion::_type|G1HeapRegion::_type", &g1.type},
        {VM_FIELD, false, "HeapRegionType::_tag|G1HeapRegionType::_tag", &g1.tag},
        {VM_CONSTANT, false, "HeapRegionType::StartsHumongousTag|G1HeapRegionType::StartsHumongousTag",
         &g1.starts_humongous},
    };
    if (!vm_resolve(specs, COUNT_OF(specs), err) || !vm_try_read(heap, &heap, sizeof heap)) {
        return false;
    }
    table += heap + manager;
    return vm_try_read(table + base, &g1.regions, sizeof g1.regions) &&
           vm_try_read(table + bias, &g1.first_region, sizeof g1.first_region) &&
           vm_try_read(table + length, &g1.region_count, sizeof g1.region_count) && g1.region_count <= MAX_REGIONS;
}

static void start_watching(struct error *err) {
    static const jvmtiEventCallbacks callbacks = {.GarbageCollectionFinish = on_pause_finish};
    jvmtiEnv *jvmti = host_environment(&(jvmtiCapabilities){.can_generate_garbage_collection_events = 1}, err);
    if (jvmti && host_listen(jvmti, &callbacks, (const jvmtiEvent[]){JVMTI_EVENT_GARBAGE_COLLECTION_FINISH, 0}, err)) {
        g1.watches = calloc(g1.region_count, sizeof *g1.watches);
    }
}

uint64_t humongous_open(void) {
    struct error ignored;
    if (!g1.region_bytes && vm_open(&ignored) && vm_flag_is_on("UseG1GC") &&
        vm_try_read(vm_flag("G1HeapRegionSize"), &g1.region_bytes, sizeof g1.region_bytes) && find_regions(&ignored)) {
        start_watching(&ignored);
    }
    return g1.region_bytes / 2;
}

/* Each use proves the offsets anew: they must lead to a humongous region that starts at this very object. */
uint64_t humongous_follow(jobject object) {
    vm_addr address, region, bottom;
    uint32_t type;
    if (!g1.watches || !g1.region_bytes || !vm_try_read((vm_addr)object, &address, sizeof address)) {
        return 0;
    }
    uint64_t index = address / g1.region_bytes - g1.first_region;
    if (index >= g1.region_count || !vm_try_read(g1.regions + index * sizeof region, &region, sizeof region) ||
        !vm_try_read(region + g1.bottom, &bottom, sizeof bottom) || bottom != address ||
        !vm_try_read(region + g1.type + g1.tag, &type, sizeof type) || type != g1.starts_humongous) {
        return 0;
    }
    uint64_t token = ++g1.serial * MAX_REGIONS + index;
    g1.watches[index].type = region + g1.type + g1.tag;
    g1.watches[index].token = token;
    return token;
}

bool humongous_is_alive(uint64_t token) {
    return g1.watches[token % MAX_REGIONS].token == token;
}
