#include "agent/jvmti/graph_classes.h"

#include <classfile_constants.h>

static void release(jvmtiEnv *jvmti, void *memory) {
    (*jvmti)->Deallocate(jvmti, memory);
}

/* Turns a signature into the name that the JVM has inside, where a hidden class's suffix follows a plus sign. */
static const char *internal_name(char *signature) {
    for (char *dot = signature; (dot = strchr(dot, '.'));) {
        *dot = '+';
    }
    if (*signature == 'L') {
        /* JDK 11 adds a slash and a number to a lambda's name. */
        char *lambda = strstr(signature, "$$Lambda$"), *slash = lambda ? strchr(lambda, '/') : NULL;
        *(slash ? slash : strrchr(signature, ';')) = '\0';
        return signature + 1;
    }
    return signature;
}

static uint32_t count_inherited_slots(const struct walked_classes *classes, const struct walked_class *type) {
    jvmtiEnv *jvmti = classes->record->jvmti;
    uint32_t slots = 0;
    while ((type = walked_class_find(classes, type->super))) {
        jint count = 0;
        jfieldID *fields = NULL;
        (*jvmti)->GetClassFields(jvmti, type->type, &count, &fields);
        release(jvmti, fields);
        slots += (uint32_t)count;
    }
    return slots;
}

/* `values` has the value of each of the class's own fields that is static. */
static bool add_fields(struct walked_classes *classes, const struct walked_class *type, const jfieldID *fields,
                       const uint64_t *values, uint32_t count) {
    jvmtiEnv *jvmti = classes->record->jvmti;
    bool added = true;
    for (uint32_t i = 0; added && i < count; i++) {
        char *name = NULL, *signature = NULL;
        jint modifiers;
        added = !(*jvmti)->GetFieldName(jvmti, type->type, fields[i], &name, &signature, NULL) &&
                !(*jvmti)->GetFieldModifiers(jvmti, type->type, fields[i], &modifiers);
        if (added && modifiers & JVM_ACC_STATIC) {
            struct graph_static field = {name, graph_type_of(*signature), values[i]};
            added = class_table_add_static(&classes->table, field);
        } else if (added) {
            struct graph_field field = {name, graph_type_of(*signature), (type->slot_count - count + i) * SLOT_SIZE};
            added = class_table_add_field(&classes->table, field);
        }
        release(jvmti, name);
        release(jvmti, signature);
    }
    return added;
}

/* A class that is not linked yet has no fields that JVMTI would tell of, and no instances either. */
static bool describe_fields(struct walked_classes *classes, struct walked_class *type) {
    const struct record *record = classes->record;
    const struct node *node = &record->nodes.items[type->number];
    jint count = 0;
    jfieldID *fields = NULL;
    (*record->jvmti)->GetClassFields(record->jvmti, type->type, &count, &fields);
    uint32_t inherited = count_inherited_slots(classes, type);
    type->slot_count = inherited + (uint32_t)count;
    uint64_t *values = calloc((size_t)count + 1, sizeof *values);
    for (size_t i = 0; values && i < node->link_count; i++) {
        const struct link *link = &record->links.items[node->first + i];
        uint32_t own = link_index(link) - (uint32_t)type->first_index - inherited;
        if (own < (uint32_t)count && link_kind(link) == JVMTI_HEAP_REFERENCE_STATIC_FIELD) {
            values[own] = walked_id(record, link->value);
        } else if (own < (uint32_t)count && link_kind(link) >= LINK_PRIMITIVE) {
            values[own] |= (uint64_t)link->value << (link_kind(link) == LINK_HIGH_HALF ? 32 : 0);
        }
    }
    bool added = values && add_fields(classes, type, fields, values, (uint32_t)count);
    free(values);
    release(record->jvmti, fields);
    return added;
}

static bool describe_held(struct walked_classes *classes, const struct walked_class *type) {
    const struct record *record = classes->record;
    const struct node *node = &record->nodes.items[type->number];
    bool added = class_table_add_class_field(&classes->table, "call_site", walked_id(record, node->length));
    for (size_t i = 0; i < type->field_count; i++) {
        const struct class_field *field = &record->class_fields.items[type->first_field + i];
        added = added && class_table_add_class_field(&classes->table, field->name, walked_id(record, field->target));
    }
    for (size_t i = 0; i < node->link_count; i++) {
        const struct link *link = &record->links.items[node->first + i];
        const char *name = link_kind(link) == JVMTI_HEAP_REFERENCE_CONSTANT_POOL       ? "constant"
                           : link_kind(link) == JVMTI_HEAP_REFERENCE_SIGNERS           ? "signers"
                           : link_kind(link) == JVMTI_HEAP_REFERENCE_PROTECTION_DOMAIN ? "protectionDomain"
                                                                                       : NULL;
        if (name && !record->nodes.items[link->value].is_class) {
            added = added && class_table_add_class_field(&classes->table, name, walked_id(record, link->value));
        }
    }
    return added;
}

static bool describe_class(struct walked_classes *classes, struct walked_class *type) {
    const struct record *record = classes->record;
    char *signature = NULL;
    if ((*record->jvmti)->GetClassSignature(record->jvmti, type->type, &signature, NULL)) {
        return false;
    }
    struct graph_class described = {
        .id = walked_id(record, type->number),
        .size = record->nodes.items[type->number].size_in_words * UINT64_C(8),
        .element_type = *signature == '[' ? graph_type_of(signature[1]) : 0,
    };
    described.name = internal_name(signature);
    bool added = class_table_add(&classes->table, &described, walked_id(record, type->super)) &&
                 describe_fields(classes, type) && describe_held(classes, type);
    release(record->jvmti, signature);
    return added;
}

bool walked_classes_describe(struct walked_classes *classes, struct graph *graph) {
    VEC_EACH (type, &classes->list) {
        if (walked_id(classes->record, type->number) && !describe_class(classes, type)) {
            return false;
        }
    }
    if (!class_table_link(&classes->table, graph)) {
        return false;
    }
    VEC_EACH (type, &classes->list) {
        type->described = class_table_find(&classes->table, walked_id(classes->record, type->number));
    }
    return true;
}

static const char *keep(struct walked_classes *classes, char *text) {
    const char *kept = text ? names_keep(&classes->table.names, text) : NULL;
    release(classes->record->jvmti, text);
    return kept ? kept : "";
}

void walked_classes_describe_frame(void *source, jmethodID method, jlocation location, struct graph_frame *frame) {
    struct walked_classes *classes = source;
    jvmtiEnv *jvmti = classes->jvmti;
    jclass holder = NULL;
    if ((*jvmti)->GetMethodDeclaringClass(jvmti, method, &holder)) {
        return;
    }
    char *name = NULL, *signature = NULL, *file = NULL;
    (*jvmti)->GetMethodName(jvmti, method, &name, &signature, NULL);
    (*jvmti)->GetSourceFileName(jvmti, holder, &file);
    frame->type = class_table_find(&classes->table, walked_id(classes->record, record_number(classes->record, holder)));
    frame->method = keep(classes, name);
    frame->signature = keep(classes, signature);
    frame->file = keep(classes, file);
    jint count = 0;
    jvmtiLineNumberEntry *lines = NULL;
    if ((*jvmti)->GetLineNumberTable(jvmti, method, &count, &lines) == JVMTI_ERROR_NATIVE_METHOD) {
        frame->line = GRAPH_LINE_NATIVE;
    }
    for (jlocation best = -1; count-- > 0;) {
        if (lines[count].start_location <= location && lines[count].start_location > best) {
            best = lines[count].start_location;
            frame->line = lines[count].line_number;
        }
    }
    release(jvmti, lines);
    (*classes->jni)->DeleteLocalRef(classes->jni, holder);
}

void walked_classes_finish(struct walked_classes *classes) {
    vec_finish(&classes->list);
    map_finish(&classes->indexes);
    class_table_finish(&classes->table);
}
