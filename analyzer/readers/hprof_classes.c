/* Turns CLASS_DUMP items into the graph's classes, and checks the objects that the scan counted against them. */
#include "analyzer/readers/hprof_parts.h"

#include "common/class_name.h"

#include <inttypes.h>

/* Each class lists its inherited fields again. Real dumps need under a hundredth of this. */
#define MAX_FIELDS(file_size) (((size_t)1 << 20) + (file_size) / 8)

enum class_list {
    LIST_CONSTANTS,
    LIST_STATICS,
    LIST_FIELDS,
};

static const char *const primitive_array_names[GRAPH_LONG + 1] = {
    [GRAPH_BOOLEAN] = "[Z", [GRAPH_CHAR] = "[C",  [GRAPH_FLOAT] = "[F", [GRAPH_DOUBLE] = "[D",
    [GRAPH_BYTE] = "[B",    [GRAPH_SHORT] = "[S", [GRAPH_INT] = "[I",   [GRAPH_LONG] = "[J",
};

static size_t fixed_size(const struct hprof *hprof) {
    return 9 + 7 * (size_t)hprof->id_size;
}

static unsigned value_size(const struct hprof *hprof, uint8_t type) {
    return type == GRAPH_REFERENCE ? hprof->id_size : graph_primitive_size(type);
}

static size_t key_size(const struct hprof *hprof, enum class_list list) {
    return list == LIST_CONSTANTS ? 2 : hprof->id_size;
}

size_t hprof_measure_class(const struct hprof *hprof, size_t offset, size_t left, struct error *err) {
    const uint8_t *item = hprof->input->data + offset;
    size_t size = fixed_size(hprof);
    for (enum class_list list = LIST_CONSTANTS; list <= LIST_FIELDS; list++) {
        if ((size += 2) > left) {
            return size;
        }
        for (size_t count = hprof_number(item + size - 2, 2); count > 0; count--) {
            if ((size += key_size(hprof, list) + 1) > left) {
                return size;
            }
            uint8_t type = item[size - 1];
            if (type != GRAPH_REFERENCE && (type < GRAPH_BOOLEAN || type > GRAPH_LONG)) {
                return hprof_damaged(err, offset + size - 1, "a field has the unknown type %d", type);
            }
            size += list == LIST_FIELDS ? 0 : value_size(hprof, type);
        }
    }
    return size;
}

/* Reads one list into `values`, which may be NULL, and returns what follows it. */
static const uint8_t *read_list(struct hprof *hprof, const uint8_t *at, enum class_list list,
                                struct graph_static *values, bool *has_memory) {
    size_t count = hprof_number(at, 2);
    at += 2;
    for (size_t i = 0; i < count; i++) {
        uint8_t type = at[key_size(hprof, list)];
        const uint8_t *value = at + key_size(hprof, list) + 1;
        if (values) {
            values[i].type = type;
            values[i].name =
                list == LIST_CONSTANTS ? "<constant>" : hprof_text(hprof, hprof_id(at, hprof->id_size), "?");
            values[i].bits = list == LIST_FIELDS ? 0 : hprof_number(value, value_size(hprof, type));
            *has_memory = *has_memory && values[i].name;
        }
        at = value + (list == LIST_FIELDS ? 0 : value_size(hprof, type));
    }
    return at;
}

/* Returns the list of the class's own fields, or NULL when memory runs out. */
static const uint8_t *read_statics(struct hprof *hprof, const uint8_t *constants, struct graph_class *type) {
    bool has_memory = true;
    const uint8_t *statics = read_list(hprof, constants, LIST_CONSTANTS, NULL, &has_memory);
    size_t own = hprof_number(statics, 2);
    type->static_count = own + hprof_number(constants, 2);
    struct graph_static *values = hprof_allocate(hprof, type->static_count, sizeof *values);
    if (!values) {
        return NULL;
    }
    type->statics = values;
    read_list(hprof, constants, LIST_CONSTANTS, values + own, &has_memory);
    const uint8_t *fields = read_list(hprof, statics, LIST_STATICS, values, &has_memory);
    return has_memory ? fields : NULL;
}

static bool read_name(struct hprof *hprof, const struct hprof_class *class, struct graph_class *type) {
    const uint8_t *record = hprof_record(hprof, &hprof->class_names, class->id);
    char unnamed[40];
    snprintf(unnamed, sizeof unnamed, "%sunnamed_0x%" PRIx64 "%s", class->length_counts ? "[L" : "", class->id,
             class->length_counts ? ";" : "");
    const char *name = hprof_text(hprof, record ? hprof_id(record + 8 + hprof->id_size, hprof->id_size) : 0, unnamed);
    type->name = name == unnamed ? names_keep(&hprof->texts, unnamed) : name;
    if (type->name && type->name[0] == '[') {
        enum graph_type element = graph_type_of(type->name[1]);
        type->element_type = element ? element : GRAPH_REFERENCE;
    }
    return type->name != NULL;
}

/* Sets all but `fields`, and leaves the list to read those from in `field_list`. */
static bool read_class(struct hprof *hprof, size_t index, const uint8_t **field_list, struct error *err) {
    const struct hprof_class *class = &hprof->classes.items[index];
    struct graph_class *type = &hprof->graph_classes.items[index];
    type->id = class->id;
    if (!read_name(hprof, class, type)) {
        return error_no_memory(err);
    }
    if (class->offset == 0) {
        return true;
    }
    size_t id_size = hprof->id_size;
    const uint8_t *item = hprof->input->data + class->offset;
    const uint8_t *ids = item + 5 + id_size;
    uint64_t super_id = hprof_id(ids, id_size);
    uint32_t super = hprof_find_class(hprof, super_id);
    if (super != GRAPH_NONE) {
        type->super = &hprof->graph_classes.items[super];
    } else if (super_id != 0 && !hprof->partial) {
        return hprof_damaged(err, class->offset, "the superclass 0x%" PRIx64 " is not in the dump", super_id);
    }
    type->loader = hprof_id(ids + id_size, id_size);
    type->signers = hprof_id(ids + 2 * id_size, id_size);
    type->protection_domain = hprof_id(ids + 3 * id_size, id_size);
    if (!(*field_list = read_statics(hprof, item + fixed_size(hprof), type))) {
        return error_no_memory(err);
    }
    type->own_field_count = hprof_number(*field_list, 2);
    return true;
}

/* `budget` counts down the fields that may still be listed. */
static bool list_fields(struct hprof *hprof, size_t index, const uint8_t *const *field_lists, size_t *budget,
                        struct error *err) {
    struct graph_class *type = &hprof->graph_classes.items[index];
    size_t offset = hprof->classes.items[index].offset;
    size_t depth = 1;
    type->field_count = type->own_field_count;
    for (const struct graph_class *owner = type->super; owner; owner = owner->super) {
        if (++depth > HPROF_MAX_DEPTH) {
            return hprof_damaged(err, offset, "a class has over %d superclasses, or is its own", HPROF_MAX_DEPTH);
        }
        type->field_count += owner->own_field_count;
    }
    if (type->field_count > *budget) {
        return hprof_damaged(err, offset, "the classes have more fields than a dump of this size can");
    }
    *budget -= type->field_count;
    struct graph_field *field = hprof_allocate(hprof, type->field_count, sizeof *field);
    if (!(type->fields = field)) {
        return error_no_memory(err);
    }
    for (size_t i = 0; field_lists[index] && i < type->own_field_count; i++) {
        const uint8_t *entry = field_lists[index] + 2 + i * (hprof->id_size + 1);
        field[i].type = entry[hprof->id_size];
        if (!(field[i].name = hprof_text(hprof, hprof_id(entry, hprof->id_size), "?"))) {
            return error_no_memory(err);
        }
    }
    return true;
}

/* Returns the size of an instance in the file. */
static uint64_t inherit_fields(const struct hprof *hprof, struct graph_class *type) {
    struct graph_field *field = (struct graph_field *)type->fields;
    uint64_t size = 0;
    for (const struct graph_class *owner = type; owner; owner = owner->super) {
        for (size_t i = 0; i < owner->own_field_count; i++, field++) {
            *field = (struct graph_field){owner->fields[i].name, owner->fields[i].type, (uint32_t)size};
            size += value_size(hprof, field->type);
        }
    }
    return size;
}

static bool check_objects(struct hprof *hprof, size_t index, struct error *err) {
    const struct hprof_class *class = &hprof->classes.items[index];
    struct graph_class *type = &hprof->graph_classes.items[index];
    uint64_t size = inherit_fields(hprof, type);
    if (class->tag == 0 || class->tag == HPROF_PRIMITIVE_ARRAY_DUMP) {
        return true;
    }
    bool is_array = class->tag == HPROF_OBJECT_ARRAY_DUMP;
    /* An array needs no more of its class than the name. */
    if (!class->offset && !hprof->partial && !(is_array && hprof_record(hprof, &hprof->class_names, class->id))) {
        return hprof_damaged(err, class->first_offset, "an object's class 0x%" PRIx64 " is not in the dump", class->id);
    }
    if (type->element_type != (is_array ? GRAPH_REFERENCE : 0)) {
        return hprof_damaged(err, class->first_offset, "an object is of the wrong kind for its class 0x%" PRIx64,
                             class->id);
    }
    /* Superclasses may have been cut off. */
    if (!is_array && (hprof->partial ? class->data_size < size : class->data_size != size)) {
        return hprof_damaged(err, class->first_offset,
                             "an object has %" PRIu32 " bytes of fields, and its class 0x%" PRIx64 " has %" PRIu64,
                             class->data_size, class->id, size);
    }
    return true;
}

/* A primitive array names a type, not a class. If the dump had not described that class yet, it got one with no id. */
static void name_primitive_arrays(struct hprof *hprof) {
    for (size_t element = GRAPH_BOOLEAN; element <= GRAPH_LONG; element++) {
        uint32_t index = hprof->primitive_classes[element];
        if (index != GRAPH_NONE) {
            hprof->graph_classes.items[index].name = primitive_array_names[element];
            hprof->graph_classes.items[index].element_type = element;
        }
    }
}

static bool link_all(struct hprof *hprof, const uint8_t **field_lists, struct error *err) {
    size_t count = hprof->classes.count;
    size_t budget = MAX_FIELDS(hprof->input->size);
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++) {
        ok = read_class(hprof, i, &field_lists[i], err);
    }
    for (size_t i = 0; ok && i < count; i++) {
        ok = list_fields(hprof, i, field_lists, &budget, err);
    }
    name_primitive_arrays(hprof);
    for (size_t i = 0; ok && i < count; i++) {
        ok = check_objects(hprof, i, err);
    }
    for (size_t i = 0; ok && i < count; i++) {
        char *name = class_name_create(hprof->graph_classes.items[i].name);
        hprof->classes.items[i].name = name ? names_keep(&hprof->texts, name) : NULL;
        free(name);
        ok = hprof->classes.items[i].name || error_no_memory(err);
    }
    return ok;
}

bool hprof_link_classes(struct hprof *hprof, struct error *err) {
    const uint8_t **field_lists = calloc(hprof->classes.count + 1, sizeof *field_lists);
    bool ok = field_lists && vec_extend(&hprof->graph_classes, hprof->classes.count) ? link_all(hprof, field_lists, err)
                                                                                     : error_no_memory(err);
    free(field_lists);
    hprof->graph.classes = hprof->graph_classes.items;
    hprof->graph.class_count = hprof->graph_classes.count;
    return ok;
}
