#include "common/text_head.h"

#include "common/class_name.h"
#include "common/format.h"
#include "common/text_values.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

struct head {
    struct outlet_buffer *buffer;
    const struct graph *graph;
    const char *const *class_names;
    bool values, out_of_memory;
    VEC(struct graph_root) roots; /* In the order in which they are shown. */
    size_t next_root;
};

static const char *keep_printable(struct names *names, char *utf8) {
    char *printable = utf8 ? text_create_printable(utf8) : NULL;
    const char *kept = printable ? names_keep(names, printable) : NULL;
    free(utf8);
    free(printable);
    return kept;
}

const char *text_keep_member(struct names *names, const char *name) {
    return keep_printable(names, text_create_utf8(name, strlen(name)));
}

const char *text_keep_class(struct names *names, const char *name) {
    return keep_printable(names, class_name_create(name));
}

PRINTF_LIKE(2) static void put_format(struct outlet_buffer *buffer, const char *format, ...) {
    char text[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    outlet_put_text(buffer, text);
}

static void put(struct head *head, const char *text) {
    outlet_put_text(head->buffer, text);
}

static void put_name(struct head *head, const char *name) {
    char *utf8 = text_create_utf8(name, strlen(name));
    char *printable = utf8 ? text_create_printable(utf8) : NULL;
    head->out_of_memory |= !printable;
    put(head, printable ? printable : "");
    free(utf8);
    free(printable);
}

static void put_class_name(struct head *head, const struct graph_class *type) {
    put(head, head->class_names[type - head->graph->classes]);
}

static void put_reference(struct head *head, const char *label, uint64_t id) {
    if (id) {
        put(head, label);
        put(head, " -> ");
        text_put_id(head->buffer, id);
        put(head, "\n");
    }
}

/* gmtime takes a lock that another thread may have held at a fork. Years here start in March, so that a leap day
 * comes last, and repeat every 400. */
static void put_time(struct outlet_buffer *buffer, uint64_t seconds) {
    uint64_t days = seconds / 86400 + 719468;
    uint64_t century = (4 * days + 3) / 146097, in_century = (4 * days + 3) % 146097 | 3;
    uint64_t year = 100 * century + in_century / 1461, in_year = in_century % 1461 / 4;
    unsigned month = (unsigned)(5 * in_year + 2) / 153, day = (unsigned)(5 * in_year + 2) % 153 / 5 + 1;
    unsigned time = seconds % 86400;
    put_format(buffer, "%" PRIu64 "-%02u-%02uT%02u:%02u:%02uZ", year + (month >= 10), (month + 2) % 12 + 1, day,
               time / 3600, time / 60 % 60, time % 60);
}

static void put_heading(struct head *head) {
    const struct graph *graph = head->graph;
    put(head, "Heap dump");
    if (graph->has_gen) {
        put_format(head->buffer, " after GC %" PRIu64 " (%s)", graph->gen, kind_names[graph->kind]);
    }
    if (graph->wall_ms > 0) {
        put(head, " at ");
        put_time(head->buffer, (uint64_t)graph->wall_ms / 1000);
    }
    if (graph->skipped) {
        put_format(head->buffer, "   Skipped collections: %s", format_count(graph->skipped).text);
    }
    put(head, "\n\nRoots\n");
}

static int compare_roots(const void *left, const void *right) {
    const struct graph_root *a = left, *b = right;
    return a->thread != b->thread ? COMPARE(a->thread, b->thread)
           : a->frame != b->frame ? COMPARE(a->frame, b->frame)
           : a->kind != b->kind   ? COMPARE(a->kind, b->kind)
                                  : COMPARE(a->id, b->id);
}

static bool sort_roots(struct head *head) {
    const struct graph *graph = head->graph;
    for (size_t i = 0; i < graph->root_count; i++) {
        struct graph_root root = graph->roots[i];
        root.thread = root.thread < graph->thread_count ? root.thread : GRAPH_NONE;
        bool has_frame = root.thread != GRAPH_NONE && root.frame < graph->threads[root.thread].frame_count;
        root.frame = has_frame ? root.frame : GRAPH_NONE;
        if (!vec_push(&head->roots, root)) {
            return false;
        }
    }
    vec_sort(&head->roots, compare_roots);
    return true;
}

static void put_root(struct head *head, const char *indent, const struct graph_root *root) {
    static const char *const labels[] = {
        [GRAPH_ROOT_LOCAL] = "local",           [GRAPH_ROOT_JNI_LOCAL] = "JNI local",
        [GRAPH_ROOT_JNI_GLOBAL] = "JNI global", [GRAPH_ROOT_SYSTEM_CLASS] = "system class",
        [GRAPH_ROOT_MONITOR] = "monitor",       [GRAPH_ROOT_VM] = "internal",
    };
    put(head, root->id ? indent : "");
    put_reference(head, labels[root->kind], root->id);
}

static void put_roots_of(struct head *head, size_t thread, size_t frame) {
    for (; head->next_root < head->roots.count; head->next_root++) {
        const struct graph_root *root = &head->roots.items[head->next_root];
        if (root->thread != thread || root->frame != frame) {
            break;
        }
        if (head->next_root > 0 && compare_roots(root - 1, root) == 0) {
            continue;
        }
        /* The JVM reports the constants in a frame's machine code as JNI locals. */
        if (root->kind == GRAPH_ROOT_JNI_LOCAL && frame != GRAPH_NONE &&
            head->graph->threads[thread].frames[frame].line != GRAPH_LINE_NATIVE) {
            put_reference(head, "    compiled code", root->id);
        } else {
            put_root(head, frame == GRAPH_NONE ? "  " : "    ", root);
        }
    }
}

static void put_frame(struct head *head, const struct graph_frame *frame) {
    put(head, "  at ");
    if (frame->type) {
        put_class_name(head, frame->type);
        put(head, ".");
    }
    put_name(head, *frame->method ? frame->method : "?");
    put(head, "(");
    put_name(head, frame->line == GRAPH_LINE_NATIVE ? "Native Method" : *frame->file ? frame->file : "Unknown Source");
    if (frame->line > 0 && *frame->file) {
        put_format(head->buffer, ":%" PRId32, frame->line);
    }
    put(head, ")\n");
}

static void put_thread(struct head *head, size_t index) {
    const struct graph_thread *thread = &head->graph->threads[index];
    put(head, thread->is_virtual ? "virtual thread \"" : "thread \"");
    put_name(head, thread->name);
    put(head, "\"\n");
    put_reference(head, "  thread", thread->id);
    for (size_t depth = 0; depth < thread->frame_count; depth++) {
        put_frame(head, &thread->frames[depth]);
        put_roots_of(head, index, depth);
    }
    put_roots_of(head, index, GRAPH_NONE);
}

static bool is_own_field(const struct graph_static *field) {
    return field->name[0] == '<';
}

/* A class's static fields go with the roots, and what its java.lang.Class holds besides goes with that object. */
static void put_statics(struct head *head, const struct graph_class *type, bool own_fields) {
    bool titled = own_fields;
    for (size_t i = 0; i < type->static_count; i++) {
        const struct graph_static *field = &type->statics[i];
        if (is_own_field(field) != own_fields || (field->type == GRAPH_REFERENCE ? !field->bits : !head->values)) {
            continue;
        }
        if (!titled) {
            put(head, "class ");
            put_class_name(head, type);
            put(head, " ");
            text_put_id(head->buffer, type->id);
            put(head, "\n");
            titled = true;
        }
        put(head, own_fields ? "  " : "  static ");
        put_name(head, field->name);
        if (field->type == GRAPH_REFERENCE) {
            put_reference(head, "", field->bits);
        } else {
            put(head, " = ");
            text_put_value(head->buffer, field->type, field->bits);
            put(head, "\n");
        }
    }
}

static void put_threadless_roots(struct head *head, const char *title, bool jni) {
    put(head, title);
    for (size_t i = head->next_root; i < head->roots.count; i++) {
        const struct graph_root *root = &head->roots.items[i];
        if ((root->kind == GRAPH_ROOT_JNI_GLOBAL || root->kind == GRAPH_ROOT_JNI_LOCAL) == jni) {
            put_root(head, "  ", root);
        }
    }
}

static void put_class_object(struct head *head, const struct graph_class *type) {
    text_put_id(head->buffer, type->id);
    put(head, " java.lang.Class");
    if (type->size) {
        put_format(head->buffer, " size %" PRIu64, type->size);
    }
    put(head, " class ");
    put_class_name(head, type);
    put(head, "\n");
    put_reference(head, "  <super>", type->super ? type->super->id : 0);
    put_reference(head, "  <loader>", type->loader);
    put_reference(head, "  <signers>", type->signers);
    put_reference(head, "  <protection_domain>", type->protection_domain);
    put_statics(head, type, true);
}

bool text_put_head(struct outlet_buffer *buffer, const struct graph *graph, const char *const *class_names,
                   bool values) {
    struct head head = {.buffer = buffer, .graph = graph, .class_names = class_names, .values = values};
    head.out_of_memory = !sort_roots(&head);
    put_heading(&head);
    for (size_t i = 0; i < graph->thread_count; i++) {
        put_thread(&head, i);
    }
    for (size_t i = 0; i < graph->class_count; i++) {
        put_statics(&head, &graph->classes[i], false);
    }
    put_threadless_roots(&head, "JNI references\n", true);
    put_threadless_roots(&head, "VM\n", false);
    put(&head, "\nObjects\n");
    for (size_t i = 0; i < graph->class_count; i++) {
        put_class_object(&head, &graph->classes[i]);
    }
    vec_finish(&head.roots);
    return !head.out_of_memory;
}

void text_put_ending(struct outlet_buffer *buffer, const struct graph_ending *ending, uint64_t objects,
                     uint64_t bytes) {
    outlet_put_text(buffer, ending->partial ? "\nEnd of a partial dump" : "\nEnd of dump");
    if (ending->duration_ms >= 0) {
        put_format(buffer, "   duration: %s", format_duration(ending->duration_ms / 1000).text);
    }
    put_format(buffer, "   Total objects: %s (%s)", format_count(objects).text, format_size(bytes).text);
    const struct census_orphans *orphans = &ending->orphans;
    put_format(buffer, "   Orphaned objects: %s", format_marked(format_count(orphans->objects), orphans->is).text);
    if (orphans->is != QUALITY_UNKNOWN) {
        put_format(buffer, " (%s)", format_size(orphans->bytes).text);
    }
    outlet_put_text(buffer, "\n");
}
