/* JDK 17 keeps six 16-bit numbers per field, and after the last field one more for each that has a generic signature.
 * From JDK 21 on it is a stream of variable-length numbers, which starts with the two counts of fields. */
#include "agent/hotspot/fields.h"

#include "common/vec.h"

#include <stdlib.h>

#define ARRAY_DATA 4 /* A metadata array is a 32-bit length and its items. */
#define ACCESS_STATIC 0x8

enum {
    RECORD_ACCESS,
    RECORD_NAME,
    RECORD_SIGNATURE,
    RECORD_OFFSET_LOW = 4,
    RECORD_OFFSET_HIGH,
    RECORD_LENGTH,
    RECORD_IS_INJECTED = 0x400,
    RECORD_IS_GENERIC = 0x800,
};

enum {
    STREAM_HAS_VALUE = 1,
    STREAM_IS_INJECTED = 2,
    STREAM_IS_GENERIC = 4,
    STREAM_IS_CONTENDED = 16,
};

struct symbol symbol_at(vm_addr symbol) {
    return (struct symbol){symbol + layout.symbol.body, symbol ? vm_u16(symbol + layout.symbol.length) : 0};
}

bool symbol_is(struct symbol symbol, const char *text) {
    char own[128];
    if (symbol.length != strlen(text) || symbol.length > sizeof own) {
        return false;
    }
    vm_read(symbol.text, own, symbol.length);
    return !memcmp(own, text, symbol.length);
}

char *symbol_copy(struct symbol symbol) {
    char *copy = malloc(symbol.length + 1);
    if (copy) {
        vm_read(symbol.text, copy, symbol.length);
        copy[symbol.length] = '\0';
    }
    return copy;
}

struct symbol constant_symbol(vm_addr constants, uint32_t index) {
    return symbol_at(vm_word(constants + layout.method.constants_size + index * sizeof(vm_addr)));
}

struct symbol klass_name(vm_addr klass) {
    return symbol_at(vm_word(klass + layout.klass.name));
}

vm_addr method_holder(const void *method_id) {
    vm_addr code = vm_word(vm_word((vm_addr)method_id) + layout.method.const_method);
    return vm_word(vm_word(code + layout.method.constants) + layout.method.holder);
}

uint32_t read_unsigned5(vm_addr *at) {
    uint32_t excluded = layout.release >= 21, sum = 0;
    for (unsigned i = 0; i < 5; i++) {
        uint32_t byte = vm_u8((*at)++);
        sum += (byte - excluded) << (6 * i);
        if (byte < 192) {
            break;
        }
    }
    return sum;
}

struct field_cursor fields_of(vm_addr klass) {
    vm_addr array = vm_word(klass + layout.klass.fields);
    struct field_cursor cursor = {.constants = vm_word(klass + layout.klass.constants), .at = array + ARRAY_DATA};
    if (!array) {
        return cursor;
    }
    cursor.end = cursor.at + (size_t)vm_u32(array) * (layout.release >= 21 ? 1 : 2);
    cursor.left = UINT16_MAX;
    if (layout.release >= 21) {
        cursor.left = read_unsigned5(&cursor.at);
        cursor.left = (cursor.left + read_unsigned5(&cursor.at)) & UINT16_MAX;
    }
    return cursor;
}

static struct symbol field_symbol(const struct field_cursor *cursor, const struct field *field, uint32_t index) {
    return field->is_injected ? symbol_at(vm_word(layout.symbol.well_known + index * sizeof(vm_addr)))
                              : constant_symbol(cursor->constants, index);
}

static void next_record(struct field_cursor *cursor, struct field *field) {
    uint16_t record[RECORD_LENGTH];
    vm_read(cursor->at, record, sizeof record);
    cursor->at += sizeof record;
    cursor->end -= record[RECORD_ACCESS] & RECORD_IS_GENERIC ? sizeof(uint16_t) : 0;
    field->is_static = record[RECORD_ACCESS] & ACCESS_STATIC;
    field->is_injected = record[RECORD_ACCESS] & RECORD_IS_INJECTED;
    field->offset = ((uint32_t)record[RECORD_OFFSET_HIGH] << 16 | record[RECORD_OFFSET_LOW]) >> 2;
    field->name = field_symbol(cursor, field, record[RECORD_NAME]);
    field->signature = field_symbol(cursor, field, record[RECORD_SIGNATURE]);
}

static void next_in_stream(struct field_cursor *cursor, struct field *field) {
    uint32_t name = read_unsigned5(&cursor->at), signature = read_unsigned5(&cursor->at);
    field->offset = read_unsigned5(&cursor->at);
    field->is_static = read_unsigned5(&cursor->at) & ACCESS_STATIC;
    uint32_t flags = read_unsigned5(&cursor->at);
    for (int extras = __builtin_popcount(flags & (STREAM_HAS_VALUE | STREAM_IS_GENERIC | STREAM_IS_CONTENDED)); extras;
         extras--) {
        read_unsigned5(&cursor->at);
    }
    field->is_injected = flags & STREAM_IS_INJECTED;
    field->name = field_symbol(cursor, field, name);
    field->signature = field_symbol(cursor, field, signature);
}

bool field_next(struct field_cursor *cursor, struct field *field) {
    if (!cursor->left || cursor->at >= cursor->end) {
        return false;
    }
    cursor->left--;
    (layout.release >= 21 ? next_in_stream : next_record)(cursor, field);
    return true;
}

uint32_t field_offset(vm_addr klass, const char *name) {
    struct field field;
    for (struct field_cursor cursor = fields_of(klass); field_next(&cursor, &field);) {
        if (symbol_is(field.name, name)) {
            return field.offset;
        }
    }
    return 0;
}

bool fields_complete_layout(struct error *err) {
    const struct {
        const char *type, *field;
        uintptr_t *offset;
        int since;
    } wanted[] = {
        {"java/lang/ref/Reference", "referent", &layout.reference.referent, 17},
        {"java/lang/ref/Reference", "discovered", &layout.reference.discovered, 17},
        {"java/lang/ClassLoader", "loader_data", &layout.loader.loader_data, 17},
        {"jdk/internal/vm/StackChunk", "size", &layout.chunk.size, 21},
        {"jdk/internal/vm/StackChunk", "sp", &layout.chunk.sp, 21},
        {"jdk/internal/vm/StackChunk", "flags", &layout.chunk.flags, 21},
        {"jdk/internal/vm/StackChunk", "lockStackSize", &layout.chunk.lock_count, 25},
    };
    vm_addr klass = layout_boot_classes();
    for (int count = 0; klass && count < LAYOUT_MAX_LIST_LENGTH; count++, klass = vm_word(klass + layout.klass.next)) {
        struct symbol name = klass_name(klass);
        for (size_t i = 0; i < COUNT_OF(wanted); i++) {
            if (symbol_is(name, wanted[i].type)) {
                *wanted[i].offset = field_offset(klass, wanted[i].field);
            }
        }
    }
    for (size_t i = 0; i < COUNT_OF(wanted); i++) {
        if (!*wanted[i].offset && layout.release >= wanted[i].since) {
            return error_set(err, "cannot find the field %s of %s", wanted[i].field, wanted[i].type);
        }
    }
    return true;
}
