#include "agent/root_table.h"

#include <inttypes.h>
#include <stdio.h>

struct builder {
    struct root_table *table;
    const struct stacks *stacks;
    frame_describer *describe;
    void *source;
    struct map classes; /* A set of ids. */
    struct map running; /* A set of ids. */
};

struct reported_root root_table_convert(jvmtiHeapReferenceKind kind, const jvmtiHeapReferenceInfo *info, uint64_t id) {
    if (kind == JVMTI_HEAP_REFERENCE_STACK_LOCAL) {
        const jvmtiHeapReferenceInfoStackLocal *local = &info->stack_local;
        return (struct reported_root){id, local->thread_id, local->method, local->location, local->depth, kind};
    }
    if (kind == JVMTI_HEAP_REFERENCE_JNI_LOCAL) {
        const jvmtiHeapReferenceInfoJniLocal *local = &info->jni_local;
        return (struct reported_root){id, local->thread_id, local->method, -1, local->depth, kind};
    }
    return (struct reported_root){.id = id, .kind = kind};
}

bool root_table_add_thread(struct root_table *table, const struct graph_encoding *encoding,
                           const struct graph_object *thread, const struct graph_text *name) {
    const struct graph_field *tid = graph_find_field(thread->type, "java/lang/Thread", "tid");
    if (!tid) {
        return true;
    }
    int64_t number = (int64_t)graph_load(encoding, (const char *)thread->data + tid->offset, sizeof(jlong));
    char *text = graph_text_create_utf8(name), nameless[24];
    snprintf(nameless, sizeof nameless, "#%" PRId64, number);
    struct reported_thread reported = {
        .id = thread->id,
        .tid = number,
        .name = text ? names_keep(&table->names, *text ? text : nameless) : NULL,
        .is_virtual = graph_class_is(thread->type, "java/lang/VirtualThread"),
    };
    free(text);
    return reported.name && vec_push(&table->reported_threads, reported);
}

/* In one frame, those that know where it stands come first. */
static int compare_roots(const void *left, const void *right) {
    const struct reported_root *a = left, *b = right;
    return a->tid != b->tid             ? COMPARE(a->tid, b->tid)
           : !a->method != !b->method   ? COMPARE(!a->method, !b->method)
           : a->depth != b->depth       ? COMPARE(a->depth, b->depth)
           : a->location != b->location ? COMPARE(b->location, a->location)
                                        : COMPARE(a->id, b->id);
}

static int compare_threads(const void *left, const void *right) {
    return COMPARE(((const struct reported_thread *)left)->tid, ((const struct reported_thread *)right)->tid);
}

static bool add_frame(struct builder *builder, jmethodID method, jlocation location) {
    struct graph_frame frame = {NULL, "", "", "", GRAPH_LINE_UNKNOWN};
    builder->describe(builder->source, method, location, &frame);
    return !frame.type || vec_push(&builder->table->frames, frame);
}

static bool add_root(struct builder *builder, const struct reported_root *root, uint32_t thread, uint32_t frame) {
    bool is_class = root->kind == JVMTI_HEAP_REFERENCE_SYSTEM_CLASS && map_find(&builder->classes, root->id);
    enum graph_root_kind kind = root->kind == JVMTI_HEAP_REFERENCE_STACK_LOCAL  ? GRAPH_ROOT_LOCAL
                                : root->kind == JVMTI_HEAP_REFERENCE_JNI_LOCAL  ? GRAPH_ROOT_JNI_LOCAL
                                : root->kind == JVMTI_HEAP_REFERENCE_JNI_GLOBAL ? GRAPH_ROOT_JNI_GLOBAL
                                : root->kind == JVMTI_HEAP_REFERENCE_MONITOR    ? GRAPH_ROOT_MONITOR
                                : is_class                                      ? GRAPH_ROOT_SYSTEM_CLASS
                                                                                : GRAPH_ROOT_VM;
    /* A source clears the id of an object that is not in the dump, such as a class that is still being defined. */
    return !root->id || vec_push(&builder->table->roots, (struct graph_root){root->id, kind, thread, frame});
}

/* How many of the roots, counted from the outermost, lie in the frames that the stack has `shift` places further. */
static size_t count_fitting(const struct reported_root *roots, size_t count, const jvmtiFrameInfo *stack, size_t depth,
                            int64_t shift) {
    size_t fitting = 0;
    for (; fitting < count; fitting++) {
        const struct reported_root *root = &roots[count - 1 - fitting];
        uint64_t index = (uint64_t)(root->depth + shift);
        if (index >= depth || stack[index].method != root->method ||
            (root->location >= 0 && stack[index].location != root->location)) {
            break;
        }
    }
    /* A frame fits as a whole or not at all. */
    while (fitting > 0 && fitting < count && roots[count - fitting].depth == roots[count - fitting - 1].depth) {
        fitting--;
    }
    return fitting;
}

/* A thread that ran on after its stack was taken still has the outer part of it. Above that, only the frames with
 * roots are known. `roots` are those that have a frame. */
static bool add_stack(struct builder *builder, int64_t tid, const struct reported_root *roots, size_t count) {
    struct root_table *table = builder->table;
    size_t depth, first_frame = table->frames.count;
    const jvmtiFrameInfo *stack = stacks_find(builder->stacks, tid, &depth);
    int64_t shift = 0;
    size_t fitting = count_fitting(roots, count, stack, depth, 0);
    for (size_t index = depth; fitting < count && index-- > 0;) {
        size_t here = count_fitting(roots, count, stack, depth, (int64_t)index - roots[count - 1].depth);
        shift = here > fitting ? (int64_t)index - roots[count - 1].depth : shift;
        fitting = here > fitting ? here : fitting;
    }
    size_t unfit = count - fitting, next = 0;
    size_t index = unfit == 0 && shift == 0 ? 0 : fitting ? (size_t)(roots[unfit].depth + shift) : depth;
    while (next < unfit || index < depth) {
        size_t before = table->frames.count;
        int64_t at = next < unfit ? roots[next].depth : (int64_t)index - shift;
        jvmtiFrameInfo frame =
            next < unfit ? (jvmtiFrameInfo){roots[next].method, roots[next].location} : stack[index++];
        if (!add_frame(builder, frame.method, frame.location)) {
            return false;
        }
        uint32_t number = table->frames.count > before ? (uint32_t)(before - first_frame) : GRAPH_NONE;
        for (; next < count && roots[next].depth == at; next++) {
            if (!add_root(builder, &roots[next], (uint32_t)table->threads.count, number)) {
                return false;
            }
        }
    }
    return true;
}

static bool add_thread(struct builder *builder, const struct reported_thread *reported,
                       const struct reported_root *roots, size_t count) {
    struct root_table *table = builder->table;
    size_t framed = 0, first_frame = table->frames.count;
    while (framed < count && roots[framed].method) {
        framed++;
    }
    bool added = add_stack(builder, reported->tid, roots, framed);
    for (size_t i = framed; added && i < count; i++) {
        added = add_root(builder, &roots[i], (uint32_t)table->threads.count, GRAPH_NONE);
    }
    struct graph_thread thread = {reported->id, reported->name, reported->is_virtual, NULL,
                                  table->frames.count - first_frame};
    uint64_t *listed = added ? map_insert(&builder->running, thread.id) : NULL;
    return listed && (*listed = true) && vec_push(&table->threads, thread);
}

/* Both lists are in the order of the threads' ids. A root that gets a thread has its id cleared. */
static bool add_threads(struct builder *builder) {
    struct root_table *table = builder->table;
    struct reported_root *roots = table->reported_roots.items;
    size_t first = 0, count = table->reported_roots.count;
    VEC_EACH (thread, &table->reported_threads) {
        while (first < count && (roots[first].tid < thread->tid || roots[first].tid == 0)) {
            first++;
        }
        size_t end = first;
        while (end < count && roots[end].tid == thread->tid) {
            end++;
        }
        if ((end > first || map_find(&builder->running, thread->id)) &&
            !add_thread(builder, thread, roots + first, end - first)) {
            return false;
        }
        for (; first < end; first++) {
            roots[first].id = 0;
        }
    }
    return true;
}

static bool build(struct builder *builder, const struct graph *graph) {
    struct root_table *table = builder->table;
    bool built = true;
    for (size_t i = 0; i < graph->class_count; i++) {
        built = built && map_insert(&builder->classes, graph->classes[i].id);
    }
    VEC_EACH (root, &table->reported_roots) {
        built = built && (root->kind != JVMTI_HEAP_REFERENCE_THREAD || map_insert(&builder->running, root->id));
    }
    vec_sort(&table->reported_roots, compare_roots);
    vec_sort(&table->reported_threads, compare_threads);
    built = built && add_threads(builder);
    VEC_EACH (root, &table->reported_roots) {
        const uint64_t *listed = root->id ? map_find(&builder->running, root->id) : NULL;
        bool is_thread = root->kind == JVMTI_HEAP_REFERENCE_THREAD && listed && *listed;
        built = built && (!root->id || is_thread || add_root(builder, root, GRAPH_NONE, GRAPH_NONE));
    }
    return built;
}

bool root_table_build(struct root_table *table, const struct stacks *stacks, frame_describer *describe, void *source,
                      struct graph *graph) {
    struct builder builder = {.table = table, .stacks = stacks, .describe = describe, .source = source};
    bool built = vec_reserve(&table->frames, 1) && build(&builder, graph);
    map_finish(&builder.classes);
    map_finish(&builder.running);
    const struct graph_frame *frames = table->frames.items;
    VEC_EACH (thread, &table->threads) {
        thread->frames = frames;
        frames += thread->frame_count;
    }
    graph->threads = table->threads.items;
    graph->thread_count = table->threads.count;
    graph->roots = table->roots.items;
    graph->root_count = table->roots.count;
    return built;
}

void root_table_finish(struct root_table *table) {
    vec_finish(&table->reported_roots);
    vec_finish(&table->reported_threads);
    names_finish(&table->names);
    vec_finish(&table->threads);
    vec_finish(&table->frames);
    vec_finish(&table->roots);
}
