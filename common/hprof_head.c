/* Records of one kind are kept together, since VisualVM looks for each kind in one stretch of the file. */
#include "common/hprof_head.h"

#include "common/disclosure.h"
#include "common/names.h"

#define QUOTE(number) #number
#define QUOTED(number) QUOTE(number)

struct head {
    struct hprof_stream stream;
    const struct graph *graph;
    struct names names;
    bool values;
};

size_t hprof_body_size(const struct graph_class *type) {
    size_t size = 0;
    for (size_t i = 0; i < type->field_count; i++) {
        size += hprof_size_of(type->fields[i].type);
    }
    return size;
}

static void put(struct head *head, uint64_t value, unsigned size) {
    hprof_put(&head->stream, value, size);
}

static void put_id(struct head *head, uint64_t id) {
    put(head, id, HPROF_ID_SIZE);
}

static void put_name(struct head *head, const char *name) {
    size_t number = 0;
    names_find(&head->names, name, &number);
    put_id(head, number + 1);
}

static uint64_t class_serial(const struct head *head, const struct graph_class *type) {
    return type ? (uint64_t)(type - head->graph->classes) + 1 : 0;
}

static bool gather_names(struct head *head) {
    const struct graph *graph = head->graph;
    struct names *names = &head->names;
    bool kept = true;
    for (const struct graph_class *type = graph->classes; type < graph->classes + graph->class_count; type++) {
        kept = kept && names_keep(names, type->name);
        for (size_t i = 0; i < type->own_field_count; i++) {
            kept = kept && names_keep(names, type->fields[i].name);
        }
        for (size_t i = 0; i < type->static_count; i++) {
            kept = kept && names_keep(names, type->statics[i].name);
        }
    }
    for (size_t i = 0; i < graph->thread_count; i++) {
        for (size_t depth = 0; depth < graph->threads[i].frame_count; depth++) {
            const struct graph_frame *frame = &graph->threads[i].frames[depth];
            kept = kept && names_keep(names, frame->method) && names_keep(names, frame->signature) &&
                   names_keep(names, frame->file);
        }
    }
    return kept;
}

static void put_names(struct head *head) {
    for (size_t i = 0; i < head->names.texts.count; i++) {
        const char *text = head->names.texts.items[i];
        hprof_put_record(&head->stream, HPROF_UTF8, HPROF_ID_SIZE + strlen(text));
        put_id(head, i + 1);
        outlet_put_text(&head->stream.buffer, text);
    }
}

static void put_loaded_class(struct head *head, const struct graph_class *type) {
    hprof_put_record(&head->stream, HPROF_LOAD_CLASS, 2 * HPROF_ID_SIZE + 8);
    put(head, class_serial(head, type), 4);
    put_id(head, type->id);
    put(head, HPROF_NO_TRACE, 4);
    put_name(head, type->name);
}

static void put_frames(struct head *head) {
    uint64_t id = 0;
    for (size_t i = 0; i < head->graph->thread_count; i++) {
        const struct graph_thread *thread = &head->graph->threads[i];
        for (const struct graph_frame *frame = thread->frames; frame < thread->frames + thread->frame_count; frame++) {
            hprof_put_record(&head->stream, HPROF_FRAME, 4 * HPROF_ID_SIZE + 8);
            put_id(head, ++id);
            put_name(head, frame->method);
            put_name(head, frame->signature);
            put_name(head, frame->file);
            put(head, class_serial(head, frame->type), 4);
            put(head, (uint32_t)frame->line, 4);
        }
    }
}

/* A thread's serial is its index plus one. Serial 0 has the empty trace. */
static void put_traces(struct head *head) {
    uint64_t id = 0;
    for (size_t serial = 0; serial <= head->graph->thread_count; serial++) {
        size_t depth = serial ? head->graph->threads[serial - 1].frame_count : 0;
        hprof_put_record(&head->stream, HPROF_TRACE, 12 + depth * HPROF_ID_SIZE);
        put(head, HPROF_NO_TRACE + serial, 4);
        put(head, serial, 4);
        put(head, depth, 4);
        while (depth--) {
            put_id(head, ++id);
        }
    }
}

static void put_class(struct head *head, const struct graph_class *type) {
    size_t static_count = type->static_count < UINT16_MAX ? type->static_count : UINT16_MAX;
    uint64_t size = 1 + 7 * HPROF_ID_SIZE + 8 + 6 + (static_count + type->own_field_count) * (HPROF_ID_SIZE + 1);
    for (size_t i = 0; i < static_count; i++) {
        size += hprof_size_of(type->statics[i].type);
    }
    hprof_begin_item(&head->stream, size);
    put(head, HPROF_CLASS_DUMP, 1);
    put_id(head, type->id);
    put(head, HPROF_NO_TRACE, 4);
    const uint64_t ids[] = {
        type->super ? type->super->id : 0, type->loader, type->signers, type->protection_domain, 0, 0};
    for (size_t i = 0; i < COUNT_OF(ids); i++) {
        put_id(head, ids[i]);
    }
    put(head, hprof_body_size(type), 4);
    put(head, 0, 2);
    put(head, static_count, 2);
    for (size_t i = 0; i < static_count; i++) {
        const struct graph_static *field = &type->statics[i];
        bool shown = head->values || field->type == GRAPH_REFERENCE || disclosure_shows_static(type, field);
        put_name(head, field->name);
        put(head, field->type, 1);
        put(head, shown ? field->bits : 0, hprof_size_of(field->type));
    }
    put(head, type->own_field_count, 2);
    for (size_t i = 0; i < type->own_field_count; i++) {
        put_name(head, type->fields[i].name);
        put(head, type->fields[i].type, 1);
    }
}

/* Some kinds of root have eight more bytes, given here as two numbers. */
static void put_root(struct head *head, enum hprof_item tag, uint64_t id, const uint32_t *more) {
    hprof_begin_item(&head->stream, 1 + HPROF_ID_SIZE + (more ? 8 : 0));
    put(head, tag, 1);
    put_id(head, id);
    if (more) {
        put(head, more[0], 4);
        put(head, more[1], 4);
    }
}

static void put_roots(struct head *head) {
    static const enum hprof_item tags[] = {
        [GRAPH_ROOT_LOCAL] = HPROF_ROOT_JAVA_FRAME,      [GRAPH_ROOT_JNI_LOCAL] = HPROF_ROOT_JNI_LOCAL,
        [GRAPH_ROOT_JNI_GLOBAL] = HPROF_ROOT_JNI_GLOBAL, [GRAPH_ROOT_SYSTEM_CLASS] = HPROF_ROOT_STICKY_CLASS,
        [GRAPH_ROOT_MONITOR] = HPROF_ROOT_MONITOR_USED,  [GRAPH_ROOT_VM] = HPROF_ROOT_UNKNOWN,
    };
    const struct graph *graph = head->graph;
    for (uint32_t serial = 1; serial <= graph->thread_count; serial++) {
        const uint32_t place[] = {serial, HPROF_NO_TRACE + serial};
        put_root(head, HPROF_ROOT_THREAD_OBJECT, graph->threads[serial - 1].id, place);
    }
    for (size_t i = 0; i < graph->root_count; i++) {
        const struct graph_root *root = &graph->roots[i];
        if (root->kind == GRAPH_ROOT_JNI_GLOBAL) {
            put_root(head, tags[root->kind], root->id, (const uint32_t[]){0, 0});
        } else if (root->kind != GRAPH_ROOT_LOCAL && root->kind != GRAPH_ROOT_JNI_LOCAL) {
            put_root(head, tags[root->kind], root->id, NULL);
        } else if (root->thread < graph->thread_count) {
            put_root(head, tags[root->kind], root->id, (const uint32_t[]){root->thread + 1, root->frame});
        } else {
            put_root(head, HPROF_ROOT_UNKNOWN, root->id, NULL);
        }
    }
}

bool hprof_write_head(struct outlet *outlet, const struct graph *graph, bool values) {
    struct head head = {.graph = graph, .values = values};
    bool ready = gather_names(&head) && outlet_buffer_init(&head.stream.buffer, outlet, 0);
    if (ready) {
        /* As in the JVM's own dumps, this tells a viewer that it can seek in the compressed file. */
        head.stream.buffer.comment = "HPROF BLOCKSIZE=" QUOTED(OUTLET_MEMBER_MAX);
        outlet_put(&head.stream.buffer, HPROF_MAGIC, sizeof HPROF_MAGIC);
        put(&head, HPROF_ID_SIZE, 4);
        put(&head, (uint64_t)graph->wall_ms, 8);
        put_names(&head);
        for (size_t i = 0; i < graph->class_count; i++) {
            put_loaded_class(&head, &graph->classes[i]);
        }
        put_frames(&head);
        put_traces(&head);
        for (size_t i = 0; i < graph->class_count; i++) {
            put_class(&head, &graph->classes[i]);
        }
        put_roots(&head);
        hprof_flush(&head.stream);
        outlet_buffer_finish(&head.stream.buffer);
    }
    names_finish(&head.names);
    return ready;
}
