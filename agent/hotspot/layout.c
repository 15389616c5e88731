#include "agent/hotspot/layout.h"

#include "common/vec.h"

#define LOCKING_MODE_LEGACY 1

struct layout layout;

static bool read_offsets(struct error *err) {
    const struct vm_spec specs[] = {
        {VM_FIELD, false, "Klass::_layout_helper", &layout.klass.layout_helper},
        {VM_FIELD, false, "Klass::_name", &layout.klass.name},
        {VM_FIELD, false, "Klass::_super", &layout.klass.super},
        {VM_FIELD, false, "Klass::_java_mirror", &layout.klass.mirror},
        {VM_FIELD, false, "Klass::_class_loader_data", &layout.klass.loader_data},
        {VM_FIELD, false, "Klass::_next_link", &layout.klass.next},
        {VM_FIELD, false, "Klass::_vtable_len", &layout.klass.vtable_length},
        {VM_SIZE, false, "InstanceKlass", &layout.klass.size},
        {VM_FIELD, false, "InstanceKlass::_itable_len", &layout.klass.itable_length},
        {VM_FIELD, false, "InstanceKlass::_nonstatic_oop_map_size", &layout.klass.oop_map_count},
        {VM_FIELD, false, "InstanceKlass::_constants", &layout.klass.constants},
        {VM_FIELD, false, "InstanceKlass::_fieldinfo_stream|InstanceKlass::_fields", &layout.klass.fields},
        {VM_FIELD, true, "MetaspaceObj::_shared_metaspace_base", &layout.klass.shared_base},
        {VM_FIELD, true, "MetaspaceObj::_shared_metaspace_top", &layout.klass.shared_top},
        {VM_FIELD, false, "ClassLoaderDataGraph::_head", &layout.loader_data.head},
        {VM_FIELD, false, "ClassLoaderData::_next", &layout.loader_data.next},
        {VM_FIELD, false, "ClassLoaderData::_klasses", &layout.loader_data.klasses},
        {VM_FIELD, false, "ClassLoaderData::_class_loader", &layout.loader_data.loader},
        {VM_FIELD, false, "ClassLoaderData::_has_class_mirror_holder", &layout.loader_data.is_for_hidden_class},
        {VM_FIELD, false, "Symbol::_length", &layout.symbol.length},
        {VM_FIELD, false, "Symbol::_body", &layout.symbol.body},
        {VM_FIELD, false, "Symbol::_vm_symbols[0]", &layout.symbol.well_known},
        {VM_FIELD, false, "Method::_constMethod", &layout.method.const_method},
        {VM_FIELD, false, "ConstMethod::_constants", &layout.method.constants},
        {VM_FIELD, false, "ConstantPool::_pool_holder", &layout.method.holder},
        {VM_SIZE, false, "ConstantPool", &layout.method.constants_size},
        {VM_FIELD, false, "java_lang_Class::_klass_offset", &layout.mirror.klass},
        {VM_FIELD, false, "java_lang_Class::_oop_size_offset", &layout.mirror.size},
        {VM_FIELD, false, "java_lang_Class::_static_oop_field_count_offset", &layout.mirror.static_count},
        {VM_FIELD, false, "CompressedOops::_base|CompressedOops::_narrow_oop._base", &layout.reference_base},
        {VM_FIELD, false, "CompressedOops::_shift|CompressedOops::_narrow_oop._shift", &layout.reference_shift},
        {VM_FIELD, false, "CompressedKlassPointers::_base|CompressedKlassPointers::_narrow_klass._base",
         &layout.klass_base},
        {VM_FIELD, false, "CompressedKlassPointers::_shift|CompressedKlassPointers::_narrow_klass._shift",
         &layout.klass_shift},
        {VM_CONSTANT, true, "markWord::klass_shift", &layout.key_shift},
    };
    if (!vm_resolve(specs, COUNT_OF(specs), err)) {
        return false;
    }
    /* These are static variables: so far only their addresses are known. */
    layout.mirror.klass = vm_u32(layout.mirror.klass);
    layout.mirror.size = vm_u32(layout.mirror.size);
    layout.mirror.static_count = vm_u32(layout.mirror.static_count);
    layout.reference_base = vm_word(layout.reference_base);
    layout.reference_shift = vm_u32(layout.reference_shift) & 63;
    layout.klass_base = vm_word(layout.klass_base);
    layout.klass_shift = vm_u32(layout.klass_shift) & 63;
    layout.klass.shared_base = layout.klass.shared_base ? vm_word(layout.klass.shared_base) : 0;
    layout.klass.shared_top = layout.klass.shared_top ? vm_word(layout.klass.shared_top) : 0;
    return true;
}

static void read_header_format(void) {
    if (vm_flag_is_on("UseCompactObjectHeaders")) {
        layout.key_shift &= 63;
        layout.key_mask = UINT32_MAX;
        layout.length_offset = 8;
        return;
    }
    bool narrow = vm_flag_is_on("UseCompressedClassPointers");
    layout.key_offset = 8;
    layout.key_shift = 0;
    layout.key_mask = narrow ? UINT32_MAX : UINT64_MAX;
    layout.length_offset = narrow ? 12 : 16;
    if (!narrow) {
        layout.klass_base = layout.klass_shift = 0;
    }
}

bool layout_read(struct error *err) {
    layout = (struct layout){.release = vm_release()};
    if (!read_offsets(err)) {
        return false;
    }
    read_header_format();
    layout.reference_size = vm_flag_is_on("UseCompressedOops") ? 4 : 8;
    if (layout.reference_size == 8) {
        layout.reference_base = layout.reference_shift = 0;
    }
    vm_addr locking = vm_flag("LockingMode");
    layout.mark_moves_to_stack = !locking || vm_u32(locking) == LOCKING_MODE_LEGACY;
    layout.mark_moves_to_monitor = !vm_flag_is_on("UseObjectMonitorTable");
    uint32_t alignment = vm_u32(vm_flag("ObjectAlignmentInBytes"));
    if (alignment < 8 || alignment > 256 || (alignment & (alignment - 1))) {
        return error_set(err, "the objects' alignment is unreadable");
    }
    layout.align_shift = (unsigned)__builtin_ctz(alignment);
    layout.align_mask = alignment - 1;
    return true;
}

vm_addr layout_handle(vm_addr handle) {
    vm_addr slot = vm_word(handle);
    return slot ? vm_word(slot) : 0;
}

/* The boot loader's data was made first, so it ends the list. */
vm_addr layout_boot_classes(void) {
    vm_addr data = vm_word(layout.loader_data.head);
    for (int i = 0; i < LAYOUT_MAX_LIST_LENGTH && vm_word(data + layout.loader_data.next); i++) {
        data = vm_word(data + layout.loader_data.next);
    }
    return vm_word(data + layout.loader_data.klasses);
}
