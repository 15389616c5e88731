#include "analyzer/graph/labels.h"

#include "common/text.h"

#include <ctype.h>
#include <stdarg.h>

#define MAX_LABEL 1024

uint32_t labels_add(struct labels *labels, const char *format, ...) {
    char text[MAX_LABEL];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    /* Field and method names are still in modified UTF-8, and the limit may have split a character. */
    char *valid = text_create_utf8(text, strlen(text));
    size_t number = 0;
    if (!valid || !names_add(&labels->texts, valid, &number)) {
        labels->has_memory = false;
    }
    free(valid);
    return (uint32_t)number;
}

const char *short_class_name(const char *name) {
    const char *dot = strrchr(name, '.');
    return dot ? dot + 1 : name;
}

/* The class that declares the field with this index among those of `class`. */
static const struct graph_class *owner_of(const struct graph_class *class, size_t field) {
    for (; field >= class->own_field_count; class = class->super) {
        field -= class->own_field_count;
    }
    return class;
}

static void describe_type(struct labels *labels, size_t index) {
    const struct heap *heap = labels->heap;
    const struct node_type *type = &heap->types.items[index];
    const struct graph_class *class = &heap->hprof->graph.classes[type->class_index];
    const struct hprof_class *figures = &heap->hprof->classes.items[type->class_index];
    if (type->shape == SHAPE_CLASS) {
        labels->type_names[index] = labels_add(labels, "java.lang.Class");
        return;
    }
    if (figures->count == 0) {
        return;
    }
    labels->type_names[index] = labels_add(labels, "%s", figures->name);
    labels->roles[index] = role_of_class(class);
    labels->has_stack_chunks = labels->has_stack_chunks || figures->stack_size;
    for (uint32_t slot = type->first_slot; labels->roles[index] && slot < type->first_slot + type->slot_count; slot++) {
        uint32_t field = heap->slot_fields.items[slot];
        labels->field_roles[slot] = role_of_field(owner_of(class, field), class->fields[field].name);
    }
}

/* A dump of JDK 21 can have parked virtual threads without what their frames refer to. */
static const char *unrooted_text(const struct labels *labels) {
    if (labels->heap->hprof->partial) {
        return "root unknown: the dump is cut off";
    }
    return labels->has_stack_chunks ? "no root: garbage, or held by the JVM or a parked virtual thread"
                                    : "no root: garbage, or held inside the JVM";
}

bool labels_init(struct labels *labels, const struct heap *heap) {
    *labels = (struct labels){
        .heap = heap,
        .roles = calloc(heap->types.count + 1, sizeof *labels->roles),
        .type_names = calloc(heap->types.count + 1, sizeof *labels->type_names),
        .field_roles = calloc(heap->slot_fields.count + 1, sizeof *labels->field_roles),
        .fields = calloc(heap->slot_fields.count + 1, sizeof *labels->fields),
    };
    labels->has_memory = labels->roles && labels->type_names && labels->field_roles && labels->fields;
    labels_add(labels, "element");
    for (size_t i = 0; labels->has_memory && i < heap->types.count; i++) {
        describe_type(labels, i);
    }
    labels->weak = labels_add(labels, "no strong path: only weak references lead here");
    labels->unrooted = labels_add(labels, "%s", unrooted_text(labels));
    return labels->has_memory;
}

void labels_finish(struct labels *labels) {
    names_finish(&labels->texts);
    free(labels->roles);
    free(labels->type_names);
    free(labels->field_roles);
    free(labels->fields);
    *labels = (struct labels){0};
}

static const char *name_of(const struct labels *labels, const struct graph_class *class) {
    const struct hprof *hprof = labels->heap->hprof;
    return short_class_name(hprof->classes.items[class - hprof->graph.classes].name);
}

static uint32_t describe_field(struct labels *labels, const struct node_type *type, uint32_t slot) {
    static const char *const class_slots[CLASS_SLOTS] = {"superclass", "loader", "signers", "protection domain"};
    const struct graph_class *class = &labels->heap->hprof->graph.classes[type->class_index];
    uint32_t index = labels->heap->slot_fields.items[type->first_slot + slot];
    if (type->shape == SHAPE_CLASS && slot < CLASS_SLOTS) {
        return labels_add(labels, "%s of class %s", class_slots[slot], name_of(labels, class));
    }
    if (type->shape == SHAPE_CLASS) {
        return labels_add(labels, "static %s.%s", name_of(labels, class), class->statics[index].name);
    }
    const struct graph_class *owner = owner_of(class, index);
    /* The subclass of Reference says how strong the reference is. */
    for (const struct graph_class *kind = class; slot == type->referent_slot && kind != owner; kind = kind->super) {
        if (kind->super == owner) {
            return labels_add(labels, "%s.referent", name_of(labels, kind));
        }
    }
    return labels_add(labels, "%s.%s", name_of(labels, owner), class->fields[index].name);
}

uint32_t labels_field(struct labels *labels, uint32_t holder_type, uint32_t slot) {
    const struct node_type *type = &labels->heap->types.items[holder_type];
    if (slot == NO_SLOT) {
        return labels_add(labels, "class of %s",
                          name_of(labels, &labels->heap->hprof->graph.classes[type->class_index]));
    }
    uint32_t *label = &labels->fields[type->first_slot + slot];
    if (*label == 0) {
        *label = describe_field(labels, type, slot);
    }
    return *label;
}

static void describe_thread(char *text, size_t size, const struct graph_thread *thread, bool merge) {
    char name[MAX_LABEL / 2];
    size_t length = 0;
    bool is_merged = false;
    for (const char *at = thread->name; *at && length < sizeof name - 1; at++) {
        bool is_hidden = merge && isdigit((unsigned char)*at);
        if (!is_hidden || length == 0 || name[length - 1] != '*') {
            name[length++] = (char)(is_hidden ? '*' : *at);
        }
        is_merged = is_merged || is_hidden;
    }
    snprintf(text, size, "%sthread%s \"%.*s\"", thread->is_virtual ? "virtual " : "", is_merged ? "s" : "", (int)length,
             name);
}

static uint32_t describe_thread_root(struct labels *labels, const struct heap_root *root, bool merge) {
    const struct graph_thread *thread = &labels->heap->hprof->graph.threads[root->thread];
    char who[MAX_LABEL];
    describe_thread(who, sizeof who, thread, merge);
    if (root->is_thread) {
        return labels_add(labels, "%s", who);
    }
    const char *what = root->kind == GRAPH_ROOT_LOCAL ? "local" : "JNI local";
    if (root->frame == GRAPH_NONE) {
        return labels_add(labels, "%s, %s", who, what);
    }
    const struct graph_frame *frame = &thread->frames[root->frame];
    char place[MAX_LABEL / 4] = "";
    if (frame->file[0] && frame->line > 0) {
        snprintf(place, sizeof place, " (%.200s:%d)", frame->file, frame->line);
    }
    return labels_add(labels, "%s, %s in %s.%s%s", who, what, frame->type ? name_of(labels, frame->type) : "?",
                      frame->method, place);
}

uint32_t labels_root(struct labels *labels, uint32_t node, bool merge_threads) {
    const struct heap *heap = labels->heap;
    uint32_t via = heap_node(heap, node)->via;
    if (via != VIA_ROOT) {
        return via == VIA_WEAK ? labels->weak : labels->unrooted;
    }
    const struct heap_root *root = &heap->roots.items[*map_find(&heap->root_indexes, node)];
    if (root->thread != GRAPH_NONE) {
        return describe_thread_root(labels, root, merge_threads);
    }
    static const char *const kinds[] = {
        [GRAPH_ROOT_JNI_GLOBAL] = "JNI global reference",
        [GRAPH_ROOT_SYSTEM_CLASS] = "loaded class",
        [GRAPH_ROOT_MONITOR] = "monitor in use",
        [GRAPH_ROOT_VM] = "the JVM itself",
    };
    return labels_add(labels, "%s", kinds[root->kind]);
}
