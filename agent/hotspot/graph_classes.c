#include "agent/hotspot/graph_classes.h"

#include "agent/hotspot/fields.h"
#include "agent/hotspot/objects.h"
#include "common/disclosure.h"

#include <classfile_constants.h>

#define HAS_LINE_TABLE 1
#define LINE_TABLE_ESCAPE 0xFF
/* The jmethodID of an unloaded method holds null or a small number. */
#define LOWEST_ADDRESS 4096

/* Only dumps read these, so a JVM that lacks one still gets its summaries. */
static struct {
    uintptr_t cache, resolved_references, source_file;
    uintptr_t access_flags, name, signature, flags, code_size, code;
} offsets;

static bool find_offsets(struct error *err) {
    const struct vm_spec specs[] = {
        {VM_FIELD, false, "ConstantPool::_cache", &offsets.cache},
        {VM_FIELD, false, "ConstantPoolCache::_resolved_references", &offsets.resolved_references},
        {VM_FIELD, false, "ConstantPool::_source_file_name_index", &offsets.source_file},
        {VM_FIELD, false, "Method::_access_flags", &offsets.access_flags},
        {VM_FIELD, false, "ConstMethod::_name_index", &offsets.name},
        {VM_FIELD, false, "ConstMethod::_signature_index", &offsets.signature},
        {VM_FIELD, false, "ConstMethod::_flags|ConstMethod::_flags._flags", &offsets.flags},
        {VM_FIELD, false, "ConstMethod::_code_size", &offsets.code_size},
        {VM_SIZE, false, "ConstMethod", &offsets.code},
    };
    return vm_resolve(specs, COUNT_OF(specs), err);
}

static const char *keep(struct swept_classes *classes, struct symbol symbol) {
    char *text = symbol_copy(symbol);
    const char *kept = text ? names_keep(&classes->table.names, text) : NULL;
    free(text);
    return kept;
}

static enum graph_type type_of(const struct field *field) {
    return field->signature.length ? graph_type_of((char)vm_u8(field->signature.text)) : 0;
}

/* A loader lists a class before the class has a mirror. */
static vm_addr mirror_of(vm_addr klass, mark_bitmap reached) {
    vm_addr mirror = klass ? layout_handle(klass + layout.klass.mirror) : 0;
    return is_reached(reached, mirror) && vm_load64(mirror + layout.mirror.klass) == klass ? mirror : 0;
}

static bool add_fields(struct swept_classes *classes, vm_addr klass, vm_addr mirror, const struct graph *graph) {
    struct field field;
    for (struct field_cursor cursor = fields_of(klass); field_next(&cursor, &field);) {
        enum graph_type type = type_of(&field);
        /* The JVM's own primitive fields are addresses and flags. */
        if (!type || (field.is_injected && type != GRAPH_REFERENCE)) {
            continue;
        }
        const char *name = keep(classes, field.name);
        uint64_t bits = !field.is_static          ? 0
                        : type == GRAPH_REFERENCE ? reference_at(mirror + field.offset)
                                                  : graph_load(&graph->encoding, vm_pointer(mirror + field.offset),
                                                               graph_primitive_size(type));
        if (!name || !(field.is_static
                           ? class_table_add_static(&classes->table, (struct graph_static){name, type, bits})
                           : class_table_add_field(&classes->table, (struct graph_field){name, type, field.offset}))) {
            return false;
        }
    }
    vm_addr cache = vm_word(vm_word(klass + layout.klass.constants) + offsets.cache);
    vm_addr constants = cache ? layout_handle(cache + offsets.resolved_references) : 0;
    return class_table_add_class_field(&classes->table, "resolved_references", constants);
}

static bool list_class_fields(struct swept_classes *classes, vm_addr klass) {
    struct field field;
    for (struct field_cursor cursor = fields_of(klass); field_next(&cursor, &field);) {
        struct graph_field listed = {keep(classes, field.name), type_of(&field), field.offset};
        if (!listed.name ||
            (!field.is_static && listed.type == GRAPH_REFERENCE && !vec_push(&classes->class_fields, listed))) {
            return false;
        }
    }
    return true;
}

static bool add_class_fields(struct swept_classes *classes, vm_addr mirror, const struct shape *shape) {
    bool added = classes->class_fields.count || list_class_fields(classes, shape_klass(shape));
    VEC_EACH (field, &classes->class_fields) {
        vm_addr held = reference_at(mirror + field->offset);
        added = added && (!held || class_table_add_class_field(&classes->table, field->name, held));
    }
    return added;
}

static bool add_class(struct swept_classes *classes, vm_addr klass, vm_addr mirror, mark_bitmap reached,
                      const struct graph *graph) {
    const struct shape *shape = shape_of(mirror);
    struct graph_class type = {.id = mirror, .name = keep(classes, klass_name(klass))};
    if (!shape || !type.name) {
        return false;
    }
    type.size = object_size(mirror, shape);
    type.element_type = type.name[0] == '[' ? graph_type_of(type.name[1]) : 0;
    /* Inside the JVM String[] extends Object[], but to Java and to HPROF every array class extends Object. */
    vm_addr super = vm_word(klass + layout.klass.super);
    while (type.element_type && super && vm_word(super + layout.klass.super)) {
        super = vm_word(super + layout.klass.super);
    }
    return class_table_add(&classes->table, &type, mirror_of(super, reached)) &&
           (type.element_type || add_fields(classes, klass, mirror, graph)) && add_class_fields(classes, mirror, shape);
}

static struct swept_class describe(struct swept_classes *classes, const struct graph_class *type) {
    const struct graph_field *name = disclosure_name_field(type);
    const struct graph_field *value = graph_find_field(type, "java/lang/String", "value");
    const struct graph_field *coder = graph_find_field(type, "java/lang/String", "coder");
    if (value && coder) {
        classes->string_value = value->offset;
        classes->string_coder = coder->offset;
    }
    return (struct swept_class){type, name ? name->offset : 0, graph_find_field(type, "java/lang/Thread", "tid"),
                                value && coder};
}

bool swept_classes_init(struct swept_classes *classes, mark_bitmap reached, struct graph *graph, struct error *err) {
    if (!find_offsets(err)) {
        return false;
    }
    uint32_t limit = classes_slot_limit();
    for (uint32_t slot = 1; slot < limit; slot++) {
        vm_addr klass = class_standing(slot) != CLASS_DORMANT ? class_klass(slot) : 0,
                mirror = mirror_of(klass, reached);
        if (mirror && !add_class(classes, klass, mirror, reached, graph)) {
            return error_no_memory(err);
        }
    }
    if (!class_table_link(&classes->table, graph) || !vec_extend(&classes->by_slot, limit)) {
        return error_no_memory(err);
    }
    VEC_EACH (type, &classes->table.classes) {
        classes->by_slot.items[class_slot(vm_load64(type->id + layout.mirror.klass))] = describe(classes, type);
    }
    return true;
}

void swept_classes_finish(struct swept_classes *classes) {
    class_table_finish(&classes->table);
    vec_finish(&classes->by_slot);
    vec_finish(&classes->class_fields);
}

static int32_t read_signed(vm_addr *at) {
    uint32_t folded = read_unsigned5(at);
    return (int32_t)(folded >> 1 ^ -(folded & 1));
}

/* The table follows the bytecodes, and ends with a zero. An entry is one byte, with a step in the code in its upper
 * five bits and a step in lines in the rest, or an escape and two signed numbers. */
static int32_t find_line(vm_addr code, jlocation location) {
    int32_t found = GRAPH_LINE_UNKNOWN, line = 0, position = 0, best = -1;
    vm_addr at = code + offsets.code + vm_u16(code + offsets.code_size);
    for (uint8_t entry; vm_u8(code + offsets.flags) & HAS_LINE_TABLE && (entry = vm_u8(at++));) {
        position += entry == LINE_TABLE_ESCAPE ? read_signed(&at) : entry >> 3;
        line += entry == LINE_TABLE_ESCAPE ? read_signed(&at) : entry & 7;
        if (position <= location && position > best) {
            best = position;
            found = line;
        }
    }
    return found;
}

static const char *keep_constant(struct swept_classes *classes, vm_addr constants, uint16_t index) {
    const char *text = index ? keep(classes, constant_symbol(constants, index)) : NULL;
    return text ? text : "";
}

void swept_classes_describe_frame(void *source, jmethodID method, jlocation location, struct graph_frame *frame) {
    struct swept_classes *classes = source;
    vm_addr address = method ? vm_word((vm_addr)method) : 0;
    if (address < LOWEST_ADDRESS) {
        return;
    }
    vm_addr code = vm_word(address + layout.method.const_method), constants = vm_word(code + layout.method.constants);
    uint32_t slot = class_slot(vm_word(constants + layout.method.holder));
    frame->type = slot < classes->by_slot.count ? classes->by_slot.items[slot].type : NULL;
    frame->method = keep_constant(classes, constants, vm_u16(code + offsets.name));
    frame->signature = keep_constant(classes, constants, vm_u16(code + offsets.signature));
    frame->file = keep_constant(classes, constants, vm_u16(constants + offsets.source_file));
    frame->line =
        vm_u16(address + offsets.access_flags) & JVM_ACC_NATIVE ? GRAPH_LINE_NATIVE : find_line(code, location);
}
