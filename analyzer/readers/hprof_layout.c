/* Works out the sizes of objects, which an HPROF file leaves out.
 *
 * The JVM describes its own layout in the static fields of Unsafe. Where a dump lacks them, ids are usually addresses,
 * and the layout that best explains the distances between neighbours is taken. */
#include "analyzer/readers/hprof_parts.h"

#include <stdio.h>

/* The JVM adds a reference and these bytes to the fields of a StackChunk, and dumps leave them out. */
#define STACK_CHUNK_HIDDEN_BYTES 14
#define SAMPLED_OBJECTS 20000
#define MIN_OBJECTS_FOR_ALIGNMENT 100

/* The reference, header and array header of each 64-bit layout, most common first. */
static const uint32_t candidates[][3] = {
    {4, 12, 16}, {8, 12, 16}, {4, 8, 12}, {8, 8, 12}, {8, 16, 24}, {4, 16, 24}, {8, 16, 20}, {4, 16, 20},
};

static const struct graph_class *find_boot_class(const struct hprof *hprof, const char *name) {
    VEC_EACH (type, &hprof->graph_classes) {
        if (type->loader == 0 && strcmp(type->name, name) == 0) {
            return type;
        }
    }
    return NULL;
}

static uint64_t static_value(const struct graph_class *type, const char *name) {
    for (size_t i = 0; type && i < type->static_count; i++) {
        if (strcmp(type->statics[i].name, name) == 0) {
            return type->statics[i].bits;
        }
    }
    return 0;
}

static const struct graph_field *find_field(const struct graph_class *type, const char *name) {
    for (size_t i = 0; type && i < type->own_field_count; i++) {
        if (strcmp(type->fields[i].name, name) == 0) {
            return &type->fields[i];
        }
    }
    return NULL;
}

/* Up to JDK 14, each class's fields follow those of its superclass, widest first and references last. Smaller fields
 * fill the four bytes that aligning a long may leave, but only within the class. */
static uint64_t end_of_fields(const struct hprof_layout *layout, const struct graph_class *type, uint64_t start) {
    uint64_t wide = 0;
    uint64_t narrow = 0;
    uint64_t references = 0;
    for (size_t i = 0; i < type->own_field_count; i++) {
        uint32_t size = hprof_element_size(layout, type->fields[i].type);
        *(type->fields[i].type == GRAPH_REFERENCE ? &references : size == 8 ? &wide : &narrow) += size;
    }
    if (wide > 0 && start % 8 != 0) {
        uint64_t *filler = narrow == 0 && layout->reference_size == 4 ? &references : &narrow;
        *filler -= *filler < 4 ? *filler : 4;
        start += 4;
    }
    return align_up(start + wide + narrow, layout->reference_size) + references;
}

static uint64_t end_of_class(const struct hprof_layout *layout, const struct graph_class *type) {
    const struct graph_class *chain[HPROF_MAX_DEPTH];
    size_t depth = 0;
    for (; type; type = type->super) {
        chain[depth++] = type;
    }
    uint64_t end = layout->header_size;
    while (depth-- > 0) {
        end = chain[depth]->own_field_count ? end_of_fields(layout, chain[depth], end) : end;
    }
    return end;
}

static uint64_t packed_size(const struct hprof_layout *layout, const struct graph_class *type) {
    uint64_t size = layout->header_size;
    for (size_t i = 0; i < type->field_count; i++) {
        size += hprof_element_size(layout, type->fields[i].type);
    }
    return size;
}

static uint64_t instance_size(const struct hprof_layout *layout, const struct graph_class *type) {
    return align_up(layout->fills_gaps ? packed_size(layout, type) : end_of_class(layout, type), layout->alignment);
}

uint64_t hprof_object_size(const struct hprof *hprof, uint32_t class, const struct hprof_object *object) {
    const struct hprof_layout *layout = &hprof->layout;
    const struct graph_class *type = &hprof->graph.classes[class];
    const struct graph_field *stack_size = hprof->classes.items[class].stack_size;
    if (type->element_type) {
        return hprof_array_size(layout, type->element_type, object->length);
    }
    if (!stack_size) {
        return type->instance_size;
    }
    /* The frames are followed by a bit for each place that could hold a reference. */
    uint64_t stack_bytes = (uint64_t)hprof_u4(object->data + stack_size->offset) * hprof->id_size;
    uint64_t bitmap_bytes = align_up(stack_bytes / layout->reference_size, 64) / 8;
    uint64_t fields = align_up(packed_size(layout, type) + layout->reference_size + STACK_CHUNK_HIDDEN_BYTES, 8);
    return align_up(fields + stack_bytes + bitmap_bytes, layout->alignment);
}

static void take_candidate(struct hprof *hprof, size_t index) {
    hprof->layout.reference_size = candidates[index][0];
    hprof->layout.header_size = candidates[index][1];
    hprof->layout.array_header_size = candidates[index][2];
}

static void size_instances(struct hprof *hprof) {
    VEC_EACH (type, &hprof->graph_classes) {
        type->instance_size = type->element_type ? 0 : (uint32_t)instance_size(&hprof->layout, type);
    }
}

static bool take_from_unsafe(struct hprof *hprof) {
    const struct graph_class *unsafe = find_boot_class(hprof, "jdk/internal/misc/Unsafe");
    unsafe = unsafe ? unsafe : find_boot_class(hprof, "sun/misc/Unsafe");
    for (size_t i = 0; i < COUNT_OF(candidates); i++) {
        if (static_value(unsafe, "ARRAY_OBJECT_INDEX_SCALE") == candidates[i][0] &&
            static_value(unsafe, "ARRAY_BYTE_BASE_OFFSET") == candidates[i][2]) {
            take_candidate(hprof, i);
            return true;
        }
    }
    return false;
}

/* How many of the first objects end where the next one starts. */
static size_t count_fitting_neighbours(struct hprof *hprof) {
    size_t fits = 0;
    size_t seen = 0;
    uint64_t expected_id = 0;
    VEC_EACH (chunk, &hprof->chunks) {
        for (size_t at = chunk->offset; at < chunk->end && seen < SAMPLED_OBJECTS; seen++) {
            struct hprof_object object;
            at += hprof_decode(hprof->input->data + at, hprof->id_size, &object);

            fits += object.id == expected_id;
            expected_id = object.id + hprof_object_size(hprof, hprof_class_of(hprof, &object), &object);
        }
    }
    return fits;
}

static bool take_from_addresses(struct hprof *hprof) {
    size_t best = 0;
    size_t best_fits = 0;
    for (size_t i = 0; i < COUNT_OF(candidates); i++) {
        take_candidate(hprof, i);
        size_instances(hprof);
        size_t fits = count_fitting_neighbours(hprof);
        if (fits > best_fits) {
            best = i;
            best_fits = fits;
        }
    }
    bool is_convincing = best_fits * 4 > (hprof->objects < SAMPLED_OBJECTS ? hprof->objects : SAMPLED_OBJECTS);
    take_candidate(hprof, is_convincing ? best : 0);
    return is_convincing;
}

static uint64_t bytes_of_arrays(const struct hprof_layout *layout, const struct hprof_class *class,
                                enum graph_type element) {
    uint64_t bytes = 0;
    uint64_t elements = class->elements;
    for (uint64_t length = 0; length < HPROF_MAX_ALIGNMENT; length++) {
        bytes += class->length_counts[length] * hprof_array_size(layout, element, length);
        elements -= class->length_counts[length] * length;
    }
    return bytes + elements * hprof_element_size(layout, element);
}

static void size_stack_chunks(struct hprof *hprof) {
    const struct graph_class *type = find_boot_class(hprof, "jdk/internal/vm/StackChunk");
    const struct graph_field *field = find_field(type, "size");
    uint32_t index = type ? (uint32_t)(type - hprof->graph.classes) : 0;
    if (!field || field->type != GRAPH_INT || hprof->classes.items[index].count == 0) {
        return;
    }
    struct hprof_class *class = &hprof->classes.items[index];
    class->stack_size = field;
    hprof->bytes -= class->bytes;
    class->bytes = 0;
    VEC_EACH (chunk, &hprof->chunks) {
        for (size_t at = chunk->offset; at < chunk->end;) {
            struct hprof_object object;
            at += hprof_decode(hprof->input->data + at, hprof->id_size, &object);
            class->bytes += object.class_id == class->id ? hprof_object_size(hprof, index, &object) : 0;
        }
        hprof_pass_by(hprof, chunk->offset, chunk->end, "Sizing virtual threads");
    }
    hprof->bytes += class->bytes;
}

static void describe(struct hprof *hprof, bool is_known) {
    struct hprof_layout *layout = &hprof->layout;
    const char *references = layout->reference_size == 4 ? "compressed references" : "8-byte references";
    bool is_compact = layout->header_size == 8 && hprof->id_size == 8;
    snprintf(layout->text, sizeof layout->text, "%s, %s%u-byte headers, %u-byte alignment%s",
             hprof->id_size == 4 ? "32-bit JVM" : references, is_compact ? "compact " : "", layout->header_size,
             layout->alignment, is_known ? "" : " (assumed)");
}

void hprof_choose_layout(struct hprof *hprof) {
    struct hprof_layout *layout = &hprof->layout;
    VEC_EACH (class, &hprof->classes) {
        class->is_filler = strncmp(class->name, "jdk.internal.vm.Filler", strlen("jdk.internal.vm.Filler")) == 0;
        hprof->objects += class->is_filler ? 0 : class->count;
    }
    const struct graph_class *class_class = find_boot_class(hprof, "java/lang/Class");
    /* Class.classData came in the same release as the present way of placing fields. */
    layout->fills_gaps = !class_class || find_field(class_class, "classData");
    layout->alignment = 8;
    while (hprof->objects >= MIN_OBJECTS_FOR_ALIGNMENT && layout->alignment < HPROF_MAX_ALIGNMENT &&
           hprof->id_bits % (2 * (uint64_t)layout->alignment) == 0) {
        layout->alignment *= 2;
    }
    if (hprof->id_size == 4) {
        layout->reference_size = 4;
        layout->header_size = 8;
        layout->array_header_size = 12;
    }
    describe(hprof, hprof->id_size == 4 || take_from_unsafe(hprof) || take_from_addresses(hprof));
    size_instances(hprof);

    for (size_t i = 0; i < hprof->classes.count; i++) {
        struct hprof_class *class = &hprof->classes.items[i];
        struct graph_class *type = &hprof->graph_classes.items[i];
        type->size = class_class && class->offset ? class_class->instance_size : 0;
        class->bytes = class->length_counts ? bytes_of_arrays(layout, class, type->element_type)
                                            : class->count * type->instance_size;
        hprof->bytes += class->is_filler ? 0 : class->bytes;
    }
    size_stack_chunks(hprof);
}
