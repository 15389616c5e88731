/* Names and declared fields, from a class's metadata. At a safepoint or in a snapshot. */
#pragma once

#include "agent/hotspot/layout.h"

/* Modified UTF-8 in the JVM's memory, with no terminator. */
struct symbol {
    vm_addr text;
    size_t length;
};

struct symbol symbol_at(vm_addr symbol);
bool symbol_is(struct symbol symbol, const char *text);
/* Returns NULL when memory runs out. */
char *symbol_copy(struct symbol symbol);
/* Entry `index` of a ConstantPool. */
struct symbol constant_symbol(vm_addr constants, uint32_t index);
struct symbol klass_name(vm_addr klass);
/* The Klass that declares the method with this jmethodID. */
vm_addr method_holder(const void *method_id);

struct field {
    struct symbol name, signature;
    uint32_t offset; /* In the instance, or for a static field in the class's mirror. */
    bool is_static;
    bool is_injected; /* The JVM's own addition, which Java code cannot see. */
};

struct field_cursor {
    vm_addr constants, at, end;
    uint32_t left;
};

/* The fields that an instance class itself declares, in their order, and then the injected ones. */
struct field_cursor fields_of(vm_addr klass);
bool field_next(struct field_cursor *cursor, struct field *field);
/* 0 if the class itself declares no such field. */
uint32_t field_offset(vm_addr klass, const char *name);

/* Adds the fields of core classes to the layout. */
bool fields_complete_layout(struct error *err);

/* Reads one number in HotSpot's variable-length coding, as this JDK has it, and moves past it. */
uint32_t read_unsigned5(vm_addr *at);
