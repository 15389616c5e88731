/* The threads of an HPROF file, with their names and stacks, and its roots. */
#include "analyzer/readers/hprof_parts.h"

#include "common/text.h"

#include <inttypes.h>

#define MAX_NAME_LENGTH 200
#define THREAD_CLASS "java/lang/Thread"

static bool read_frame(struct hprof *hprof, uint64_t id, struct graph_frame *frame) {
    size_t id_size = hprof->id_size;
    const uint8_t *body = hprof_record(hprof, &hprof->frames, id);
    *frame = (struct graph_frame){.method = "", .signature = "", .file = "", .line = GRAPH_LINE_UNKNOWN};
    if (!body) {
        return true;
    }
    const uint8_t *load = hprof_record(hprof, &hprof->class_serials, hprof_u4(body + 4 * id_size) + UINT64_C(1));
    uint32_t class = load ? hprof_find_class(hprof, hprof_id(load + 4, id_size)) : GRAPH_NONE;
    frame->type = class == GRAPH_NONE ? NULL : &hprof->graph.classes[class];
    frame->method = hprof_text(hprof, hprof_id(body + id_size, id_size), "");
    frame->signature = hprof_text(hprof, hprof_id(body + 2 * id_size, id_size), "");
    frame->file = hprof_text(hprof, hprof_id(body + 3 * id_size, id_size), "");
    frame->line = (int32_t)hprof_u4(body + 4 * id_size + 4);
    return frame->method && frame->signature && frame->file;
}

/* Threads that name the same trace share its frames. `first_threads` leads from a trace to the first of them. */
static bool read_stack(struct hprof *hprof, uint64_t trace_key, struct map *first_threads,
                       struct graph_thread *thread) {
    const uint8_t *trace = hprof_record(hprof, &hprof->traces, trace_key);
    if (!trace) {
        return true;
    }
    thread->frame_count = hprof_u4(trace + 8);
    uint64_t *first = map_insert(first_threads, trace_key);
    if (first && *first) {
        thread->frames = hprof->threads.items[*first - 1].frames;
        return true;
    }
    struct graph_frame *frames = first ? hprof_allocate(hprof, thread->frame_count, sizeof *frames) : NULL;
    if (!frames) {
        return false;
    }
    *first = hprof->threads.count + 1;
    thread->frames = frames;
    for (size_t i = 0; i < thread->frame_count; i++) {
        if (!read_frame(hprof, hprof_id(trace + 12 + i * hprof->id_size, hprof->id_size), &frames[i])) {
            return false;
        }
    }
    return true;
}

/* Fills `indexes`, from one more than a thread's serial number to its index. */
static bool list_threads(struct hprof *hprof, struct map *indexes) {
    struct map first_threads = {0};
    bool ok = true;
    VEC_EACH (offset, &hprof->root_offsets) {
        const uint8_t *item = hprof->input->data + *offset;
        if (!ok || item[0] != HPROF_ROOT_THREAD_OBJECT) {
            continue;
        }
        const uint8_t *serials = item + 1 + hprof->id_size;
        struct graph_thread thread = {.id = hprof_id(item + 1, hprof->id_size), .name = ""};
        uint64_t *index = map_insert(indexes, hprof_u4(serials) + UINT64_C(1));
        if (index) {
            *index = hprof->threads.count;
        }
        ok = index && read_stack(hprof, hprof_u4(serials + 4) + UINT64_C(1), &first_threads, &thread) &&
             vec_push(&hprof->threads, thread);
    }
    map_finish(&first_threads);
    return ok;
}

static enum graph_root_kind root_kind(uint8_t tag) {
    switch (tag) {
    case HPROF_ROOT_JAVA_FRAME:
        return GRAPH_ROOT_LOCAL;
    case HPROF_ROOT_JNI_LOCAL:
    case HPROF_ROOT_NATIVE_STACK:
    case HPROF_ROOT_THREAD_BLOCK:
        return GRAPH_ROOT_JNI_LOCAL;
    case HPROF_ROOT_JNI_GLOBAL:
        return GRAPH_ROOT_JNI_GLOBAL;
    case HPROF_ROOT_STICKY_CLASS:
        return GRAPH_ROOT_SYSTEM_CLASS;
    case HPROF_ROOT_MONITOR_USED:
        return GRAPH_ROOT_MONITOR;
    default:
        return GRAPH_ROOT_VM;
    }
}

static bool list_roots(struct hprof *hprof, const struct map *thread_indexes) {
    VEC_EACH (offset, &hprof->root_offsets) {
        const uint8_t *item = hprof->input->data + *offset;
        const uint8_t *serials = item + 1 + hprof->id_size;
        struct graph_root root = {hprof_id(item + 1, hprof->id_size), root_kind(item[0]), GRAPH_NONE, GRAPH_NONE};
        if (item[0] == HPROF_ROOT_THREAD_OBJECT || root.id == 0) {
            continue;
        }
        bool has_thread = root.kind == GRAPH_ROOT_LOCAL || root.kind == GRAPH_ROOT_JNI_LOCAL;
        const uint64_t *thread = has_thread ? map_find(thread_indexes, hprof_u4(serials) + UINT64_C(1)) : NULL;
        if (thread) {
            root.thread = (uint32_t)*thread;
            bool has_frame = item[0] == HPROF_ROOT_JAVA_FRAME || item[0] == HPROF_ROOT_JNI_LOCAL;
            if (has_frame && hprof_u4(serials + 4) < hprof->threads.items[*thread].frame_count) {
                root.frame = hprof_u4(serials + 4);
            }
        } else if (has_thread) {
            root.kind = GRAPH_ROOT_VM;
        }
        if (!vec_push(&hprof->roots, root)) {
            return false;
        }
    }
    return true;
}

/* Goes by way of modified UTF-8, in which each half of a surrogate pair stands alone. */
static const char *keep_text(struct hprof *hprof, struct graph_text text) {
    char bytes[3 * MAX_NAME_LENGTH];
    size_t size = 0;
    const struct graph_encoding encoding = {.big_endian = text.coding == GRAPH_UTF16_BIG_ENDIAN};
    unsigned width = text.coding == GRAPH_LATIN1 ? 1 : 2;
    for (size_t i = 0; i < text.length && i < MAX_NAME_LENGTH; i++) {
        uint64_t unit = graph_load(&encoding, (const uint8_t *)text.data + i * width, width);
        if (unit >= 0x800) {
            bytes[size++] = (char)(0xE0 | unit >> 12);
        }
        if (unit >= 0x80) {
            bytes[size++] = (char)(unit >= 0x800 ? 0x80 | (unit >> 6 & 0x3F) : 0xC0 | unit >> 6);
        }
        bytes[size++] = (char)(unit >= 0x80 ? 0x80 | (unit & 0x3F) : unit);
    }
    char *name = text_create_utf8(size ? bytes : "", size);
    const char *kept = name ? names_keep(&hprof->texts, name) : NULL;
    free(name);
    return kept;
}

struct thread_places {
    struct map threads, strings, arrays;
};

/* A thread without a name, as virtual ones are by default, goes by its number. */
static const char *read_name(struct hprof *hprof, const struct thread_places *places,
                             const struct hprof_object *thread) {
    struct hprof_object name;
    struct graph_text text = {0};
    if (hprof_located(hprof, &places->strings, hprof_field(hprof, thread, THREAD_CLASS, "name"), &name)) {
        /* Early updates of JDK 8 keep the characters without a string. */
        text = name.element_type == GRAPH_CHAR ? (struct graph_text){name.data, name.length, GRAPH_UTF16_BIG_ENDIAN}
                                               : hprof_string(hprof, &name, &places->arrays);
    }
    uint64_t number = text.length ? 0 : hprof_field(hprof, thread, THREAD_CLASS, "tid");
    if (number == 0) {
        return keep_text(hprof, text);
    }
    char numbered[24];
    snprintf(numbered, sizeof numbered, "#%" PRIu64, number);
    return names_keep(&hprof->texts, numbered);
}

static bool name_threads(struct hprof *hprof, struct thread_places *places, struct error *err) {
    bool ok = true;
    struct hprof_object object;
    VEC_EACH (thread, &hprof->threads) {
        ok = ok && hprof_want(&places->threads, thread->id, err);
    }
    ok = ok && hprof_locate(hprof, &places->threads, err);
    VEC_EACH (thread, &hprof->threads) {
        if (ok && hprof_located(hprof, &places->threads, thread->id, &object)) {
            ok = hprof_want(&places->strings, hprof_field(hprof, &object, THREAD_CLASS, "name"), err);
        }
    }
    ok = ok && hprof_locate_strings(hprof, &places->strings, &places->arrays, err);
    VEC_EACH (thread, &hprof->threads) {
        if (ok && hprof_located(hprof, &places->threads, thread->id, &object)) {
            const struct graph_class *type = &hprof->graph.classes[hprof_class_of(hprof, &object)];
            thread->is_virtual = hprof_extends(type, "java/lang/VirtualThread");
            thread->name = read_name(hprof, places, &object);
            ok = thread->name || error_no_memory(err);
        }
    }
    return ok;
}

bool hprof_read_threads(struct hprof *hprof, struct error *err) {
    struct map indexes = {0};
    struct thread_places places = {0};
    bool ok = list_threads(hprof, &indexes) && list_roots(hprof, &indexes) ? name_threads(hprof, &places, err)
                                                                           : error_no_memory(err);
    map_finish(&indexes);
    map_finish(&places.threads);
    map_finish(&places.strings);
    map_finish(&places.arrays);
    input_release(hprof->input, 0, hprof->input->size);
    hprof->graph.threads = hprof->threads.items;
    hprof->graph.thread_count = hprof->threads.count;
    hprof->graph.roots = hprof->roots.items;
    hprof->graph.root_count = hprof->roots.count;
    return ok;
}
