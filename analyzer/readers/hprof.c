#include "analyzer/readers/hprof_parts.h"

#include "analyzer/terminal.h"

#include <stdio.h>

/* The kernel maps the neighbours of a page that is read, and so brings back some that a pass has just let go. */
#define FAULT_AROUND ((size_t)2 << 20)

bool input_is_dump(const struct input *input) {
    static const char start[] = "JAVA PROFILE ";
    return input->size >= sizeof start - 1 && memcmp(input->data, start, sizeof start - 1) == 0;
}

struct hprof *hprof_create(const struct input *input, struct id_set *ids, struct error *err) {
    struct hprof *hprof = calloc(1, sizeof *hprof);
    if (!hprof) {
        error_no_memory(err);
        return NULL;
    }
    hprof->input = input;
    if (hprof_scan(hprof, ids, err) && hprof_link_classes(hprof, err)) {
        hprof_choose_layout(hprof);
        snprintf(hprof->remark, sizeof hprof->remark, "%ssizes are for %s",
                 hprof->partial ? HPROF_PARTIAL_REMARK "; " : "", hprof->layout.text);
        if (hprof_name_loaders(hprof, err)) {
            return hprof;
        }
    }
    hprof_destroy(hprof);
    return NULL;
}

void hprof_destroy(struct hprof *hprof) {
    if (!hprof) {
        return;
    }
    VEC_EACH (block, &hprof->owned) {
        free(*block);
    }
    struct map *maps[] = {&hprof->class_indexes, &hprof->strings, &hprof->class_names,
                          &hprof->class_serials, &hprof->frames,  &hprof->traces};
    for (size_t i = 0; i < COUNT_OF(maps); i++) {
        map_finish(maps[i]);
    }
    names_finish(&hprof->texts);
    vec_finish(&hprof->owned);
    vec_finish(&hprof->classes);
    vec_finish(&hprof->chunks);
    vec_finish(&hprof->root_offsets);
    vec_finish(&hprof->graph_classes);
    vec_finish(&hprof->threads);
    vec_finish(&hprof->roots);
    free(hprof);
}

void hprof_say_remark(const struct hprof *hprof) {
    say("%s: %s", hprof->input->name, hprof->remark);
}

void *hprof_allocate(struct hprof *hprof, size_t count, size_t item_size) {
    void *block = calloc(count ? count : 1, item_size);
    if (block && !vec_push(&hprof->owned, block)) {
        free(block);
        return NULL;
    }
    return block;
}

void hprof_pass_by(const struct hprof *hprof, size_t offset, size_t end, const char *progress_label) {
    if (offset / FAULT_AROUND != end / FAULT_AROUND || end - offset > FAULT_AROUND / 8) {
        offset -= offset < 2 * FAULT_AROUND ? offset : 2 * FAULT_AROUND;
        input_release(hprof->input, offset, end - offset);
        if (progress_label) {
            progress_show(progress_label, end, hprof->input->size);
        }
    }
}

const uint8_t *hprof_record(const struct hprof *hprof, const struct map *map, uint64_t key) {
    const uint64_t *offset = key ? map_find(map, key) : NULL;
    return offset && *offset ? hprof->input->data + *offset : NULL;
}

const char *hprof_text(struct hprof *hprof, uint64_t id, const char *missing) {
    const uint8_t *body = hprof_record(hprof, &hprof->strings, id);
    if (!body) {
        return missing;
    }
    size_t length = hprof_u4(body - 4) - hprof->id_size;
    char *copy = strndup((const char *)body + hprof->id_size, length < UINT16_MAX ? length : UINT16_MAX);
    const char *kept = copy ? names_keep(&hprof->texts, copy) : NULL;
    free(copy);
    return kept;
}

bool hprof_want(struct map *places, uint64_t id, struct error *err) {
    return id == 0 || map_insert(places, id) || error_no_memory(err);
}

static int compare_ids(const void *a, const void *b) {
    return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

static bool chunk_may_hold(const struct hprof_chunk *chunk, const uint64_t *sorted_ids, size_t count) {
    size_t low = 0;
    for (size_t high = count; low < high;) {
        size_t middle = (low + high) / 2;
        if (sorted_ids[middle] < chunk->min_id) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low < count && sorted_ids[low] <= chunk->max_id;
}

/* Most dumps are in the order of addresses, so that a few ids take a few chunks. */
bool hprof_locate(const struct hprof *hprof, struct map *places, struct error *err) {
    uint64_t *ids = malloc((places->count + 1) * sizeof *ids);
    if (!ids) {
        return error_no_memory(err);
    }
    size_t count = 0;
    MAP_EACH (entry, places) {
        ids[count++] = entry->key;
    }
    qsort(ids, count, sizeof *ids, compare_ids);
    size_t missing = count;
    VEC_EACH (chunk, &hprof->chunks) {
        if (missing == 0 || !chunk_may_hold(chunk, ids, count)) {
            continue;
        }
        struct hprof_object object;
        for (size_t at = chunk->offset, size; at < chunk->end; at += size) {
            size = hprof_decode(hprof->input->data + at, hprof->id_size, &object);
            uint64_t *place = map_find(places, object.id);
            if (place && *place == 0) {
                *place = at;
                missing--;
            }
        }
        hprof_pass_by(hprof, chunk->offset, chunk->end, "Looking up names");
    }
    free(ids);
    return true;
}

bool hprof_located(const struct hprof *hprof, const struct map *places, uint64_t id, struct hprof_object *object) {
    const uint8_t *at = hprof_record(hprof, places, id);
    return at && hprof_decode(at, hprof->id_size, object);
}

bool hprof_extends(const struct graph_class *type, const char *name) {
    while (type && strcmp(type->name, name) != 0) {
        type = type->super;
    }
    return type != NULL;
}

uint64_t hprof_field(struct hprof *hprof, const struct hprof_object *object, const char *owner, const char *name) {
    if (object->tag != HPROF_INSTANCE_DUMP) {
        return 0;
    }
    const struct graph_class *type = &hprof->graph.classes[hprof_class_of(hprof, object)];
    const struct graph_field *field = type->fields;
    for (; type && strcmp(type->name, owner) != 0; type = type->super) {
        field += type->own_field_count;
    }
    for (size_t i = 0; type && i < type->own_field_count; i++, field++) {
        if (strcmp(field->name, name) == 0) {
            unsigned size = field->type == GRAPH_REFERENCE ? hprof->id_size : graph_primitive_size(field->type);
            return hprof_number(object->data + field->offset, size);
        }
    }
    return 0;
}

struct graph_text hprof_string(struct hprof *hprof, const struct hprof_object *string, const struct map *arrays) {
    struct hprof_object array;
    if (!hprof_located(hprof, arrays, hprof_field(hprof, string, "java/lang/String", "value"), &array)) {
        return (struct graph_text){0};
    }
    if (array.element_type == GRAPH_CHAR) {
        return (struct graph_text){array.data, array.length, GRAPH_UTF16_BIG_ENDIAN};
    }
    if (array.element_type != GRAPH_BYTE) {
        return (struct graph_text){0};
    }
    if (hprof_field(hprof, string, "java/lang/String", "coder") != 0) {
        return (struct graph_text){array.data, array.length / 2, GRAPH_UTF16};
    }
    return (struct graph_text){array.data, array.length, GRAPH_LATIN1};
}

bool hprof_locate_strings(struct hprof *hprof, struct map *strings, struct map *arrays, struct error *err) {
    if (!hprof_locate(hprof, strings, err)) {
        return false;
    }
    MAP_EACH (entry, strings) {
        struct hprof_object string;
        if (hprof_located(hprof, strings, entry->key, &string) &&
            !hprof_want(arrays, hprof_field(hprof, &string, "java/lang/String", "value"), err)) {
            return false;
        }
    }
    return hprof_locate(hprof, arrays, err);
}
