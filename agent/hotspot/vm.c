#include "agent/hotspot/vm.h"

#include "agent/host.h"
#include "common/vec.h"

#include <dlfcn.h>
#include <stdio.h>
#include <sys/uio.h>
#include <unistd.h>

#define MAX_TABLE_ENTRIES 20000
#define PAGE_SHIFT 12

/* One of the four arrays that libjvm exports. Its entries end at one whose name is null. */
struct table {
    vm_addr entries;
    size_t stride, name, value;
};

static struct table structs, types, ints, longs;
static jint version; /* JVMTI's, which has followed the JDK's since 11. */
static size_t field_name, field_is_static, field_address;

static _Thread_local bool guarding;
/* Pages that guarded reads have found readable, which saves most of the system calls. */
static vm_addr good_pages[64];

bool vm_try_read(vm_addr from, void *out, size_t size) {
    struct iovec local = {out, size}, remote = {vm_pointer(from), size};
    if (process_vm_readv(getpid(), &local, 1, &remote, 1, 0) == (ssize_t)size) {
        return true;
    }
    memset(out, 0, size);
    return false;
}

void vm_guard_reads(bool guarded) {
    guarding = guarded;
    memset(good_pages, 0xff, sizeof good_pages);
}

void vm_read(vm_addr from, void *out, size_t size) {
    vm_addr page = from >> PAGE_SHIFT, *known = &good_pages[page % COUNT_OF(good_pages)];
    if (!guarding || (*known == page && (from + size - 1) >> PAGE_SHIFT == page)) {
        memcpy(out, vm_pointer(from), size);
    } else if (vm_try_read(from, out, size) && size) {
        *known = page;
    }
}

#define DEFINE_READER(type, name)          \
    type name(vm_addr at) {                \
        type value;                        \
        vm_read(at, &value, sizeof value); \
        return value;                      \
    }
DEFINE_READER(vm_addr, vm_word)
DEFINE_READER(uint32_t, vm_u32)
DEFINE_READER(uint16_t, vm_u16)
DEFINE_READER(uint8_t, vm_u8)

static bool exported(void *library, const char *table, const char *what, uintptr_t *value) {
    char name[64];
    snprintf(name, sizeof name, "gHotSpotVM%s%s", table, what);
    const uintptr_t *symbol = dlsym(library, name);
    *value = symbol ? *symbol : 0;
    return symbol != NULL;
}

static bool open_table(void *library, const char *kind, const char *name, const char *value, struct table *table) {
    return exported(library, kind, "EntryArrayStride", &table->stride) && exported(library, kind, name, &table->name) &&
           exported(library, kind, value, &table->value) && exported(library, kind, "s", &table->entries) &&
           table->entries;
}

bool vm_open(struct error *err) {
    if (structs.entries) {
        return true;
    }
    (*host_jvmti())->GetVersionNumber(host_jvmti(), &version);
    Dl_info info;
    void *library = dladdr(*host_vm(), &info) ? dlopen(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    bool found = library && exported(library, "Struct", "EntryFieldNameOffset", &field_name) &&
                 exported(library, "Struct", "EntryIsStaticOffset", &field_is_static) &&
                 exported(library, "Struct", "EntryAddressOffset", &field_address) &&
                 open_table(library, "Type", "EntryTypeNameOffset", "EntrySizeOffset", &types) &&
                 open_table(library, "IntConstant", "EntryNameOffset", "EntryValueOffset", &ints) &&
                 open_table(library, "LongConstant", "EntryNameOffset", "EntryValueOffset", &longs) &&
                 open_table(library, "Struct", "EntryTypeNameOffset", "EntryOffsetOffset", &structs);
    if (library) {
        dlclose(library);
    }
    return found || error_set(err, "this JVM does not export HotSpot's tables");
}

static const char *text_at(vm_addr at) {
    return vm_pointer(vm_load64(at));
}

static vm_addr find_entry(const struct table *table, const char *name, const char *field) {
    vm_addr entry = table->entries;
    for (int i = 0; entry && i < MAX_TABLE_ENTRIES && text_at(entry + table->name); i++, entry += table->stride) {
        const char *own = text_at(entry + table->name);
        if (*own == *name && !strcmp(own, name) && (!field || !strcmp(text_at(entry + field_name), field))) {
            return entry;
        }
    }
    return 0;
}

static bool find_spelling(enum vm_kind kind, char *name, uintptr_t *value) {
    vm_addr entry;
    if (kind == VM_FIELD) {
        char *colon = strrchr(name, ':');
        colon[-1] = '\0';
        entry = find_entry(&structs, name, colon + 1);
        *value = entry ? vm_load64(entry + (vm_load32(entry + field_is_static) ? field_address : structs.value)) : 0;
    } else if (kind == VM_SIZE) {
        entry = find_entry(&types, name, NULL);
        *value = entry ? vm_load64(entry + types.value) : 0;
    } else {
        entry = find_entry(&ints, name, NULL);
        *value = entry ? vm_load32(entry + ints.value) : 0;
        if (!entry) {
            entry = find_entry(&longs, name, NULL);
            *value = entry ? vm_load64(entry + longs.value) : 0;
        }
    }
    return entry != 0;
}

bool vm_find(enum vm_kind kind, const char *name, uintptr_t *value) {
    char spellings[256], *rest = spellings;
    snprintf(spellings, sizeof spellings, "%s", name);
    while (rest) {
        if (find_spelling(kind, strsep(&rest, "|"), value)) {
            return true;
        }
    }
    return false;
}

bool vm_resolve(const struct vm_spec *specs, size_t count, struct error *err) {
    for (const struct vm_spec *spec = specs; spec < specs + count; spec++) {
        if (!vm_find(spec->kind, spec->name, spec->value) && !spec->optional) {
            return error_set(err, "the JVM does not export %.*s", (int)strcspn(spec->name, "|"), spec->name);
        }
    }
    return true;
}

static uint64_t try_number(vm_addr at, size_t size) {
    uint64_t value = 0;
    vm_try_read(at, &value, size);
    return value;
}

static bool is_text(vm_addr at, const char *text) {
    char found[96];
    size_t size = strlen(text) + 1;
    return size <= sizeof found && vm_try_read(at, found, size) && !memcmp(found, text, size);
}

/* The number of flags, or 0 unless every name in the table points into libjvm, which makes it safe to compare. */
static size_t open_flags(vm_addr *flags, size_t stride, size_t name) {
    uintptr_t table, count;
    if (!vm_find(VM_FIELD, "JVMFlag::flags", &table) || !vm_find(VM_FIELD, "JVMFlag::numFlags", &count)) {
        return 0;
    }
    *flags = try_number(table, sizeof table);
    count = try_number(count, sizeof count) - 1; /* The last entry is empty. */
    Dl_info library, own;
    if (count > MAX_TABLE_ENTRIES || stride > 256 || name + sizeof(vm_addr) > stride || !dladdr(*host_vm(), &library)) {
        return 0;
    }
    for (size_t i = 0; i < count; i += count / 8 + 1) {
        vm_addr text = try_number(*flags + i * stride + name, sizeof text);
        if (!dladdr(vm_pointer(text), &own) || own.dli_fbase != library.dli_fbase) {
            return 0;
        }
    }
    return count && try_number(*flags + (count - 1) * stride + name, sizeof(vm_addr)) ? count : 0;
}

vm_addr vm_flag(const char *name) {
    static uintptr_t flags, stride, name_offset, address_offset;
    static _Atomic size_t count;
    if (!count && vm_find(VM_SIZE, "JVMFlag", &stride) && vm_find(VM_FIELD, "JVMFlag::_name", &name_offset) &&
        vm_find(VM_FIELD, "JVMFlag::_addr", &address_offset)) {
        count = open_flags(&flags, stride, name_offset);
    }
    for (vm_addr flag = flags, end = flags + count * stride; flag < end; flag += stride) {
        const char *own = text_at(flag + name_offset);
        if (own && !strcmp(own, name)) {
            vm_addr value = try_number(flag + address_offset, sizeof value);
            char probe;
            return vm_try_read(value, &probe, 1) ? value : 0;
        }
    }
    return 0;
}

bool vm_flag_is_on(const char *name) {
    return try_number(vm_flag(name), 1) == 1;
}

vm_addr vm_counter(const char *name) {
    uintptr_t prologue = 0, first = 0, count = 0, length = 0, name_offset = 0, data_offset = 0;
    const struct vm_spec specs[] = {
        {VM_FIELD, false, "PerfMemory::_prologue", &prologue},
        {VM_FIELD, false, "PerfDataPrologue::entry_offset", &first},
        {VM_FIELD, false, "PerfDataPrologue::num_entries", &count},
        {VM_FIELD, false, "PerfDataEntry::entry_length", &length},
        {VM_FIELD, false, "PerfDataEntry::name_offset", &name_offset},
        {VM_FIELD, false, "PerfDataEntry::data_offset", &data_offset},
    };
    struct error ignored;
    if (!vm_resolve(specs, COUNT_OF(specs), &ignored)) {
        return 0;
    }
    prologue = try_number(prologue, sizeof prologue);
    count = try_number(prologue + count, 4);
    vm_addr entry = prologue + try_number(prologue + first, 4);
    for (size_t i = 0; i < count && count < MAX_TABLE_ENTRIES; i++, entry += try_number(entry + length, 4)) {
        if (is_text(entry + try_number(entry + name_offset, 4), name)) {
            return entry + try_number(entry + data_offset, 4);
        }
    }
    return 0;
}

int vm_release(void) {
    return (version & JVMTI_VERSION_MASK_MAJOR) >> JVMTI_VERSION_SHIFT_MAJOR;
}
