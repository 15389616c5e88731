/* HotSpot's exported tables, flags and counters by name, and reads of its memory.
 *
 * A name may list spellings from different JDKs: "HeapRegion::_top|G1HeapRegion::_top". */
#pragma once

#include "common/error.h"

#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* For the parts of a hot loop that is compiled once for each of a few cases. */
#define ALWAYS_INLINE inline __attribute__((always_inline))

/* An address in the JVM's memory. */
typedef uintptr_t vm_addr;

/* Finds the tables. Any other function here finds nothing until this has succeeded. Calling it again is harmless. */
bool vm_open(struct error *err);

enum vm_kind {
    VM_FIELD, /* The offset of an instance field, or the address of a static one. */
    VM_SIZE,  /* The size of a type. */
    VM_CONSTANT,
};

struct vm_spec {
    enum vm_kind kind;
    bool optional; /* Gives 0 when missing. */
    const char *name;
    uintptr_t *value;
};

bool vm_find(enum vm_kind kind, const char *name, uintptr_t *value);
/* Names the first entry that is missing. */
bool vm_resolve(const struct vm_spec *specs, size_t count, struct error *err);

/* Where a -XX flag's value lies, or 0. */
vm_addr vm_flag(const char *name);
bool vm_flag_is_on(const char *name);
/* Where a PerfData value such as "sun.gc.collector.0.invocations" lies, or 0. */
vm_addr vm_counter(const char *name);
/* 17 for JDK 17.0.15. Known once `vm_open` has been tried. */
int vm_release(void);

/* Never crashes: zeroes `out` and returns false where the memory cannot be read. */
bool vm_try_read(vm_addr from, void *out, size_t size);

/* Until the offsets are proven, a thread turns its plain reads into guarded ones. */
void vm_guard_reads(bool guarded);
void vm_read(vm_addr from, void *out, size_t size);
vm_addr vm_word(vm_addr at);
uint32_t vm_u32(vm_addr at);
uint16_t vm_u16(vm_addr at);
uint8_t vm_u8(vm_addr at);

/* Unguarded and inline, for loops over memory that is known to be there. */
static inline void *vm_pointer(vm_addr at) {
    return (void *)at; // NOLINT(performance-no-int-to-ptr)
}

static inline uint64_t vm_load64(vm_addr at) {
    uint64_t value;
    memcpy(&value, vm_pointer(at), sizeof value);
    return value;
}

static inline uint32_t vm_load32(vm_addr at) {
    uint32_t value;
    memcpy(&value, vm_pointer(at), sizeof value);
    return value;
}
