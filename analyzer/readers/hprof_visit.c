/* An HPROF file as a source of the reference graph. */
#include "analyzer/readers/hprof_parts.h"

#include "analyzer/terminal.h"

#include <unistd.h>

struct visit {
    struct hprof *hprof;
    bool values;
    uint32_t string_class;
    bool *is_named;                /* By class: a thread or an enum. */
    struct map names, name_arrays; /* The strings that are names, and their arrays. */
    struct map arrays;             /* With `values`, the array of every string. */
    struct graph_sink *sink;
    struct graph_lane *lane;
    struct error *err;
};

typedef bool object_action(struct visit *visit, const struct hprof_object *object, uint32_t class);

static bool each_object(struct visit *visit, object_action *action, const char *progress_label) {
    struct hprof *hprof = visit->hprof;
    VEC_EACH (chunk, &hprof->chunks) {
        for (size_t at = chunk->offset; at < chunk->end;) {
            struct hprof_object object;
            at += hprof_decode(hprof->input->data + at, hprof->id_size, &object);
            if (!action(visit, &object, hprof_class_of(hprof, &object))) {
                return false;
            }
        }
        hprof_pass_by(hprof, chunk->offset, chunk->end, progress_label);
    }
    return true;
}

static bool want_texts(struct visit *visit, const struct hprof_object *object, uint32_t class) {
    struct hprof *hprof = visit->hprof;
    if (visit->values && class == visit->string_class) {
        return hprof_want(&visit->arrays, hprof_field(hprof, object, "java/lang/String", "value"), visit->err);
    }
    return !visit->is_named[class] ||
           (hprof_want(&visit->names, hprof_field(hprof, object, "java/lang/Enum", "name"), visit->err) &&
            hprof_want(&visit->names, hprof_field(hprof, object, "java/lang/Thread", "name"), visit->err));
}

static bool find_texts(struct visit *visit) {
    struct hprof *hprof = visit->hprof;
    visit->is_named = hprof_allocate(hprof, hprof->graph.class_count, sizeof *visit->is_named);
    if (!visit->is_named) {
        return error_no_memory(visit->err);
    }
    for (uint32_t i = 0; i < hprof->graph.class_count; i++) {
        const struct graph_class *type = &hprof->graph.classes[i];
        visit->is_named[i] = hprof_extends(type, "java/lang/Enum") || hprof_extends(type, "java/lang/Thread");
        if (type->loader == 0 && strcmp(type->name, "java/lang/String") == 0) {
            visit->string_class = i;
        }
    }
    return each_object(visit, want_texts, "Looking up names") &&
           hprof_locate_strings(hprof, &visit->names, &visit->name_arrays, visit->err) &&
           hprof_locate(hprof, &visit->arrays, visit->err);
}

static bool pass_object(struct visit *visit, const struct hprof_object *object, uint32_t class) {
    struct hprof *hprof = visit->hprof;
    const struct graph_class *type = &hprof->graph.classes[class];
    struct graph_object passed = {
        .id = object->id,
        .size = hprof_object_size(hprof, class, object),
        .type = type,
        .data = object->data,
        .length = type->element_type ? object->length : 0,
        .age = GRAPH_NONE,
    };
    if (class == visit->string_class) {
        passed.is_name = map_find(&visit->names, object->id) != NULL;
        if (visit->values || passed.is_name) {
            passed.text = hprof_string(hprof, object, visit->values ? &visit->arrays : &visit->name_arrays);
        }
    } else if (object->tag == HPROF_PRIMITIVE_ARRAY_DUMP) {
        passed.is_name = map_find(&visit->name_arrays, object->id) != NULL;
    }
    return hprof->classes.items[class].is_filler || visit->sink->object(visit->lane, &passed);
}

static bool pass_graph(struct visit *visit) {
    struct graph_sink *sink = visit->sink;
    if (!sink->begin(sink, &visit->hprof->graph, visit->err)) {
        return false;
    }
    if (!(visit->lane = sink->lane_create(sink))) {
        return error_no_memory(visit->err);
    }
    /* If this stops early, `end` says why. */
    each_object(visit, pass_object, isatty(STDOUT_FILENO) ? NULL : "Writing");
    progress_clear();
    sink->lane_destroy(visit->lane);
    struct graph_ending ending = {.duration_ms = -1, .orphans.is = QUALITY_UNKNOWN, .partial = visit->hprof->partial};
    return sink->end(sink, &ending, visit->err);
}

bool hprof_visit(struct hprof *hprof, struct graph_sink *sink, bool values, struct error *err) {
    struct visit visit = {.hprof = hprof, .values = values, .string_class = GRAPH_NONE, .sink = sink, .err = err};
    bool ok = hprof_read_threads(hprof, err) && find_texts(&visit);
    progress_clear();
    ok = ok && pass_graph(&visit);
    map_finish(&visit.names);
    map_finish(&visit.name_arrays);
    map_finish(&visit.arrays);
    return ok;
}
