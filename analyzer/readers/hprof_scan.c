/* The first pass over an HPROF file. It checks every length, counts objects by class, and notes where the rest is. */
#include "analyzer/readers/hprof_parts.h"

#include <inttypes.h>

#define CHUNK_SIZE ((size_t)1 << 20)
#define FILE_HEADER_SIZE (sizeof HPROF_MAGIC + 12)
#define MAX_IDS (UINT32_MAX - 1)

struct scan {
    struct hprof *hprof;
    struct id_set *ids;
    struct error *err;
    size_t at;
    size_t end;  /* Of the segment, or of the file if that comes first. */
    bool is_cut; /* The file ends before the segment does. */
};

static uint32_t add_class(struct hprof *hprof, uint64_t id) {
    if (!vec_push(&hprof->classes, (struct hprof_class){.id = id})) {
        return GRAPH_NONE;
    }
    uint64_t *index = id ? map_insert(&hprof->class_indexes, id) : NULL;
    if (index) {
        *index = hprof->classes.count - 1;
    }
    return index || !id ? (uint32_t)hprof->classes.count - 1 : GRAPH_NONE;
}

static bool add_id(struct scan *scan, uint64_t id) {
    if (id == 0) {
        return hprof_damaged(scan->err, scan->at, "an object has the id 0");
    }
    enum id_added added = scan->ids ? id_set_add(scan->ids, id) : ID_ADDED;
    if (added == ID_REPEATED) {
        return hprof_damaged(scan->err, scan->at, "a second object has the id 0x%" PRIx64, id);
    }
    return added == ID_ADDED || error_no_memory(scan->err);
}

/* An item that does not fit is the end of a file that was cut off, or else damage. */
static bool stop_at_overlong_item(struct scan *scan) {
    if (!scan->is_cut) {
        return hprof_damaged(scan->err, scan->at, "an item runs past the end of its segment");
    }
    scan->at = scan->end;
    return true;
}

/* For a class's first object, and for any that differs from the first. Returns NULL on failure. */
static struct hprof_class *admit_object(struct scan *scan, const struct hprof_object *object, uint32_t index) {
    struct hprof *hprof = scan->hprof;
    if (object->class_id == 0 && object->tag != HPROF_PRIMITIVE_ARRAY_DUMP) {
        hprof_damaged(scan->err, scan->at, "object 0x%" PRIx64 " has no class", object->id);
        return NULL;
    }
    if (index == GRAPH_NONE && (index = add_class(hprof, object->class_id)) == GRAPH_NONE) {
        error_no_memory(scan->err);
        return NULL;
    }
    struct hprof_class *type = &hprof->classes.items[index];
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): an index implies items.
    if (type->tag) {
        hprof_damaged(scan->err, scan->at, "object 0x%" PRIx64 " does not match the one of its class at offset %zu",
                      object->id, type->first_offset);
        return NULL;
    }
    type->tag = object->tag;
    type->first_offset = scan->at;
    if (object->tag == HPROF_PRIMITIVE_ARRAY_DUMP) {
        hprof->primitive_classes[object->element_type] = index;
    }
    if (object->tag == HPROF_INSTANCE_DUMP) {
        type->data_size = object->length;
    } else if (!(type->length_counts = hprof_allocate(hprof, HPROF_MAX_ALIGNMENT, sizeof *type->length_counts))) {
        error_no_memory(scan->err);
        return NULL;
    }
    return type;
}

static inline bool count_object(struct scan *scan, const struct hprof_object *object) {
    uint32_t index = hprof_class_of(scan->hprof, object);
    struct hprof_class *type = index == GRAPH_NONE ? NULL : &scan->hprof->classes.items[index];
    bool is_instance = object->tag == HPROF_INSTANCE_DUMP;
    if (!type || type->tag != object->tag || (is_instance && type->data_size != object->length)) {
        if (!(type = admit_object(scan, object, index))) {
            return false;
        }
    }
    type->count++;
    if (!is_instance) {
        type->elements += object->length;
        type->length_counts[object->length % HPROF_MAX_ALIGNMENT]++;
    }
    return true;
}

static bool is_object(uint8_t tag) {
    return tag >= HPROF_INSTANCE_DUMP && tag <= HPROF_PRIMITIVE_ARRAY_DUMP;
}

static bool scan_chunk(struct scan *scan) {
    struct hprof *hprof = scan->hprof;
    const uint8_t *data = hprof->input->data;
    size_t id_size = hprof->id_size;
    struct hprof_chunk chunk = {.offset = scan->at, .end = scan->at, .min_id = UINT64_MAX};
    size_t limit = scan->end - scan->at < CHUNK_SIZE ? scan->end : scan->at + CHUNK_SIZE;
    uint64_t id_bits = 0;
    while (chunk.end < limit && is_object(data[chunk.end])) {
        scan->at = chunk.end;
        size_t left = scan->end - chunk.end;
        bool is_primitive = data[chunk.end] == HPROF_PRIMITIVE_ARRAY_DUMP;
        if (left < (is_primitive ? 10 + id_size : 9 + 2 * id_size)) {
            break;
        }
        struct hprof_object object;
        uint64_t size = hprof_decode(data + chunk.end, id_size, &object);
        if (is_primitive && (object.element_type < GRAPH_BOOLEAN || object.element_type > GRAPH_LONG)) {
            return hprof_damaged(scan->err, scan->at, "an array has the unknown type %d", object.element_type);
        }
        if (size > left) {
            break;
        }
        if (!count_object(scan, &object) || !add_id(scan, object.id)) {
            return false;
        }
        id_bits |= object.id;
        chunk.min_id = object.id < chunk.min_id ? object.id : chunk.min_id;
        chunk.max_id = object.id > chunk.max_id ? object.id : chunk.max_id;
        chunk.end += size;
    }
    if (chunk.end == chunk.offset) {
        return stop_at_overlong_item(scan);
    }
    scan->at = chunk.end;
    hprof->id_bits |= id_bits;
    return vec_push(&hprof->chunks, chunk) || error_no_memory(scan->err);
}

static void note_primitive_array_class(struct hprof *hprof, uint64_t id, uint32_t index) {
    size_t id_size = hprof->id_size;
    const uint8_t *load = hprof_record(hprof, &hprof->class_names, id);
    const uint8_t *name = load ? hprof_record(hprof, &hprof->strings, hprof_id(load + 8 + id_size, id_size)) : NULL;
    if (name && hprof_u4(name - 4) == id_size + 2 && name[id_size] == '[') {
        enum graph_type element = graph_type_of((char)name[id_size + 1]);
        if (element >= GRAPH_BOOLEAN && hprof->primitive_classes[element] == GRAPH_NONE) {
            hprof->primitive_classes[element] = index;
        }
    }
}

static bool scan_class(struct scan *scan) {
    struct hprof *hprof = scan->hprof;
    size_t size = hprof_measure_class(hprof, scan->at, scan->end - scan->at, scan->err);
    if (size == 0 || size > scan->end - scan->at) {
        return size != 0 && stop_at_overlong_item(scan);
    }
    uint64_t id = hprof_id(hprof->input->data + scan->at + 1, hprof->id_size);
    uint32_t index = hprof_find_class(hprof, id);
    if (index == GRAPH_NONE && (index = add_class(hprof, id)) == GRAPH_NONE) {
        return error_no_memory(scan->err);
    }
    /* HotSpot can write an array class twice. */
    if (hprof->classes.items[index].offset == 0) {
        if (!add_id(scan, id)) {
            return false;
        }
        hprof->classes.items[index].offset = scan->at;
        note_primitive_array_class(hprof, id, index);
    }
    scan->at += size;
    return true;
}

static size_t root_size(uint8_t tag, size_t id_size) {
    switch (tag) {
    case HPROF_ROOT_UNKNOWN:
    case HPROF_ROOT_STICKY_CLASS:
    case HPROF_ROOT_MONITOR_USED:
        return 1 + id_size;
    case HPROF_ROOT_NATIVE_STACK:
    case HPROF_ROOT_THREAD_BLOCK:
        return 1 + id_size + 4;
    case HPROF_ROOT_JNI_LOCAL:
    case HPROF_ROOT_JAVA_FRAME:
    case HPROF_ROOT_THREAD_OBJECT:
        return 1 + id_size + 8;
    case HPROF_ROOT_JNI_GLOBAL:
        return 1 + 2 * id_size;
    default:
        return 0;
    }
}

static bool scan_root(struct scan *scan, uint8_t tag) {
    size_t size = root_size(tag, scan->hprof->id_size);
    if (size == 0) {
        return hprof_damaged(scan->err, scan->at, "an item has the unknown tag 0x%02x", tag);
    }
    if (size > scan->end - scan->at) {
        return stop_at_overlong_item(scan);
    }
    scan->at += size;
    return vec_push(&scan->hprof->root_offsets, scan->at - size) || error_no_memory(scan->err);
}

static bool scan_segment(struct scan *scan) {
    while (scan->at < scan->end) {
        size_t start = scan->at;
        uint8_t tag = scan->hprof->input->data[start];
        if (!(is_object(tag) ? scan_chunk(scan) : tag == HPROF_CLASS_DUMP ? scan_class(scan) : scan_root(scan, tag))) {
            return false;
        }
        hprof_pass_by(scan->hprof, start, scan->at, "Reading");
    }
    return true;
}

static bool remember(struct scan *scan, struct map *map, uint64_t key) {
    uint64_t *offset = key ? map_insert(map, key) : NULL;
    if (offset) {
        *offset = scan->at;
    }
    return offset || !key || error_no_memory(scan->err);
}

/* Serial numbers may be 0, so their keys are one more. */
static bool scan_record(struct scan *scan, uint8_t tag, size_t length) {
    struct hprof *hprof = scan->hprof;
    const uint8_t *body = hprof->input->data + scan->at;
    size_t id_size = hprof->id_size;
    if (tag == HPROF_UTF8 && length >= id_size) {
        return remember(scan, &hprof->strings, hprof_id(body, id_size));
    }
    if (tag == HPROF_LOAD_CLASS && length == 8 + 2 * id_size) {
        return remember(scan, &hprof->class_names, hprof_id(body + 4, id_size)) &&
               remember(scan, &hprof->class_serials, hprof_u4(body) + UINT64_C(1));
    }
    if (tag == HPROF_FRAME && length == 8 + 4 * id_size) {
        return remember(scan, &hprof->frames, hprof_id(body, id_size));
    }
    if (tag == HPROF_TRACE && length >= 12 && length == 12 + (uint64_t)hprof_u4(body + 8) * id_size) {
        return remember(scan, &hprof->traces, hprof_u4(body) + UINT64_C(1));
    }
    if (tag == HPROF_UTF8 || tag == HPROF_LOAD_CLASS || tag == HPROF_FRAME || tag == HPROF_TRACE) {
        return hprof_damaged(scan->err, scan->at - HPROF_RECORD_HEADER_SIZE,
                             "a record with the tag 0x%02x cannot be %zu bytes long", tag, length);
    }
    return true;
}

static bool scan_file_header(struct hprof *hprof, struct error *err) {
    const struct input *input = hprof->input;
    if (!input_is_dump(input)) {
        return error_set(err, "not an HPROF heap dump");
    }
    if (input->size < FILE_HEADER_SIZE) {
        return error_set(err, "the dump is cut off at offset %zu, inside its header", input->size);
    }
    if (memcmp(input->data, HPROF_MAGIC, sizeof HPROF_MAGIC) != 0 &&
        memcmp(input->data, "JAVA PROFILE 1.0.1", sizeof HPROF_MAGIC) != 0) {
        return error_set(err, "the HPROF version at offset 13 is not 1.0.1 or 1.0.2");
    }
    hprof->id_size = hprof_u4(input->data + sizeof HPROF_MAGIC);
    if (hprof->id_size != 4 && hprof->id_size != 8) {
        return hprof_damaged(err, sizeof HPROF_MAGIC, "ids cannot be %u bytes long", hprof->id_size);
    }
    hprof->graph.wall_ms = (int64_t)(hprof_number(input->data + sizeof HPROF_MAGIC + 4, 8) & INT64_MAX);
    hprof->graph.encoding = (struct graph_encoding){.reference_size = hprof->id_size, .big_endian = true};
    return true;
}

/* The format has no other tags. Those that are skipped describe threads, and profiles of the old hprof agent. */
static bool is_record(uint8_t tag) {
    return (tag >= 0x01 && tag <= 0x07) || (tag >= 0x0A && tag <= 0x0E) || tag == HPROF_HEAP_DUMP_SEGMENT ||
           tag == HPROF_HEAP_DUMP_END;
}

/* A length that was damaged must not pass for a file that was cut off: a whole file ends with its closing record. */
static bool ends_whole(const struct input *input) {
    const uint8_t *last = input->data + input->size - HPROF_RECORD_HEADER_SIZE;
    return last[0] == HPROF_HEAP_DUMP_END && hprof_number(last + 1, 8) == 0;
}

bool hprof_scan(struct hprof *hprof, struct id_set *ids, struct error *err) {
    if (!scan_file_header(hprof, err)) {
        return false;
    }
    const struct input *input = hprof->input;
    memset(hprof->primitive_classes, 0xFF, sizeof hprof->primitive_classes);
    struct scan scan = {.hprof = hprof, .ids = ids, .err = err, .at = FILE_HEADER_SIZE};
    hprof->partial = true;
    while (hprof->partial && input->size - scan.at >= HPROF_RECORD_HEADER_SIZE) {
        size_t start = scan.at;
        uint8_t tag = input->data[start];
        size_t length = hprof_u4(input->data + start + 5);
        if (!is_record(tag)) {
            return hprof_damaged(err, start, "a record has the unknown tag 0x%02x", tag);
        }
        scan.at += HPROF_RECORD_HEADER_SIZE;
        size_t left = input->size - scan.at;
        bool is_heap = tag == HPROF_HEAP_DUMP || tag == HPROF_HEAP_DUMP_SEGMENT;
        /* JDK 8 and 11 go back to fill in a segment's length, so it is 0 if the JVM died first. */
        bool is_open = is_heap && length == 0 && left > 0 && input->data[scan.at] != HPROF_HEAP_DUMP_END &&
                       input->data[scan.at] >= HPROF_CLASS_DUMP;
        scan.is_cut = length > left || is_open;
        scan.end = scan.is_cut ? input->size : scan.at + length;
        if (!is_heap && scan.is_cut && length > UINT16_MAX && ends_whole(input)) {
            return hprof_damaged(err, start, "a record of %zu bytes runs past the end of the file", length);
        }
        if (is_heap ? !scan_segment(&scan) : !scan.is_cut && !scan_record(&scan, tag, length)) {
            return false;
        }
        scan.at = scan.end;
        hprof->partial = scan.is_cut || (tag != HPROF_HEAP_DUMP && tag != HPROF_HEAP_DUMP_END);
        hprof_pass_by(hprof, is_heap ? scan.at : start, scan.at, "Reading");
    }
    return !ids || ids->count <= MAX_IDS || error_set(err, "a dump can have at most 4,294,967,294 objects");
}
