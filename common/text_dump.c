#include "common/text_dump.h"

#include "common/disclosure.h"
#include "common/text_head.h"
#include "common/text_values.h"

#include <stdio.h>

/* A lane writes when less than this is left, so that few objects spill and hold up the other lanes. */
#define FLUSH_MARGIN (16 * (size_t)1024)

struct label {
    const char *text;
    size_t length;
};

/* One field that may get a line. */
struct line {
    struct label name;
    const char *strength; /* Only for a referent. */
    enum graph_type type;
    uint32_t offset;
};

struct plan {
    struct label name;
    size_t first, count;
};

struct writer {
    struct graph_sink sink;
    struct outlet *outlet;
    bool values;
    const struct graph *graph;
    struct names names;
    VEC(const char *) class_names;
    VEC(struct plan) plans; /* By the index of the class. */
    VEC(struct line) lines;
    _Atomic uint64_t objects, bytes;
};

struct graph_lane {
    struct outlet_buffer buffer;
    struct writer *writer;
    struct graph_encoding encoding;
    uint64_t objects, bytes;
};

static struct label label_of(const char *text) {
    return (struct label){text, text ? strlen(text) : 0};
}

static bool is_shadowed(const struct graph_class *type, size_t field) {
    for (size_t i = 0; field >= type->own_field_count && i < field; i++) {
        if (strcmp(type->fields[i].name, type->fields[field].name) == 0) {
            return true;
        }
    }
    return false;
}

/* A field that a subclass hides has the name of its class before its own. */
static const char *keep_field_name(struct writer *writer, const struct graph_class *type, size_t field) {
    const char *name = text_keep_member(&writer->names, type->fields[field].name);
    if (!name || !is_shadowed(type, field)) {
        return name;
    }
    char *qualified;
    const char *owner = writer->class_names.items[graph_field_owner(type, field) - writer->graph->classes];
    if (asprintf(&qualified, "%s.%s", owner, name) < 0) {
        return NULL;
    }
    name = names_keep(&writer->names, qualified);
    free(qualified);
    return name;
}

static bool add_plan(struct writer *writer, const struct graph_class *type) {
    struct plan plan = {label_of(writer->class_names.items[writer->plans.count]), writer->lines.count, 0};
    const struct graph_field *referent = graph_find_field(type, "java/lang/ref/Reference", "referent");
    for (size_t i = 0; i < type->field_count; i++) {
        const struct graph_field *field = &type->fields[i];
        if (field->type != GRAPH_REFERENCE && !writer->values) {
            continue;
        }
        struct line line = {label_of(keep_field_name(writer, type, i)), field == referent ? graph_strength(type) : NULL,
                            field->type, field->offset};
        if (!line.name.text || !vec_push(&writer->lines, line)) {
            return false;
        }
        plan.count++;
    }
    return vec_push(&writer->plans, plan);
}

static bool begin(struct graph_sink *sink, const struct graph *graph, struct error *err) {
    struct writer *writer = (struct writer *)sink;
    writer->graph = graph;
    bool ready = true;
    for (size_t i = 0; ready && i < graph->class_count; i++) {
        const char *name = text_keep_class(&writer->names, graph->classes[i].name);
        ready = name && vec_push(&writer->class_names, name);
        writer->objects++;
        writer->bytes += graph->classes[i].size;
    }
    for (size_t i = 0; ready && i < graph->class_count; i++) {
        ready = add_plan(writer, &graph->classes[i]);
    }
    struct outlet_buffer buffer = {0};
    ready = ready && outlet_buffer_init(&buffer, writer->outlet, 0) &&
            text_put_head(&buffer, graph, writer->class_names.items, writer->values);
    outlet_buffer_finish(&buffer);
    return (ready || error_no_memory(err)) && outlet_check(writer->outlet, err);
}

static struct graph_lane *lane_create(struct graph_sink *sink) {
    struct writer *writer = (struct writer *)sink;
    struct graph_lane *lane = calloc(1, sizeof *lane);
    if (!lane || !outlet_buffer_init(&lane->buffer, writer->outlet, 0)) {
        free(lane);
        return NULL;
    }
    lane->writer = writer;
    lane->encoding = writer->graph->encoding;
    return lane;
}

static inline void put_fields(struct graph_lane *lane, const struct plan *plan, const char *data) {
    struct outlet_buffer *buffer = &lane->buffer;
    for (size_t i = plan->first; i < plan->first + plan->count; i++) {
        const struct line *line = &lane->writer->lines.items[i];
        uint64_t id = line->type == GRAPH_REFERENCE ? graph_load_id(&lane->encoding, data + line->offset) : 0;
        if (line->type == GRAPH_REFERENCE && !id) {
            continue;
        }
        outlet_put_text(buffer, "\n  ");
        outlet_put(buffer, line->name.text, line->name.length);
        if (id) {
            outlet_put_text(buffer, " -> ");
            text_put_id(buffer, id);
        } else {
            outlet_put_text(buffer, " = ");
            text_put_value(buffer, line->type,
                           graph_load(&lane->encoding, data + line->offset, graph_primitive_size(line->type)));
        }
        if (line->strength) {
            outlet_put_text(buffer, " (");
            outlet_put_text(buffer, line->strength);
            outlet_put_text(buffer, ")");
        }
    }
}

static inline void put_array(struct graph_lane *lane, const struct graph_object *array) {
    struct outlet_buffer *buffer = &lane->buffer;
    outlet_put_text(buffer, " length ");
    text_put_number(buffer, array->length);
    if (array->type->element_type != GRAPH_REFERENCE) {
        if (lane->writer->values && array->data) {
            outlet_put_text(buffer, " ");
            text_put_elements(buffer, &lane->encoding, array);
        }
        return;
    }
    for (size_t i = 0; i < array->length; i++) {
        uint64_t id = graph_load_id(&lane->encoding, (const char *)array->data + i * lane->encoding.reference_size);
        if (id) {
            outlet_put_text(buffer, "\n  [");
            text_put_number(buffer, i);
            outlet_put_text(buffer, "] -> ");
            text_put_id(buffer, id);
        }
    }
}

static bool put_object(struct graph_lane *lane, const struct graph_object *object) {
    struct outlet_buffer *buffer = &lane->buffer;
    const struct writer *writer = lane->writer;
    const struct plan *plan = &writer->plans.items[object->type - writer->graph->classes];
    text_put_id(buffer, object->id);
    outlet_put_text(buffer, " ");
    outlet_put(buffer, plan->name.text, plan->name.length);
    outlet_put_text(buffer, " size ");
    text_put_number(buffer, object->size);
    if (object->age != GRAPH_NONE) {
        outlet_put_text(buffer, " age ");
        text_put_number(buffer, object->age);
    }
    if (object->text.data && disclosure_shows_content(object, writer->values)) {
        outlet_put_text(buffer, " ");
        text_put_string(buffer, &object->text);
    }
    if (object->type->element_type) {
        put_array(lane, object);
    } else {
        put_fields(lane, plan, object->data);
    }
    outlet_put_text(buffer, "\n");
    if (buffer->holds_lock || outlet_left(buffer) < FLUSH_MARGIN) {
        outlet_flush(buffer);
    }
    lane->objects++;
    lane->bytes += object->size;
    return outlet_is_sound(buffer);
}

static void lane_destroy(struct graph_lane *lane) {
    if (lane) {
        lane->writer->objects += lane->objects;
        lane->writer->bytes += lane->bytes;
        outlet_buffer_finish(&lane->buffer);
    }
    free(lane);
}

static bool end(struct graph_sink *sink, const struct graph_ending *ending, struct error *err) {
    struct writer *writer = (struct writer *)sink;
    struct graph_lane *lane = lane_create(sink);
    if (!lane) {
        return error_no_memory(err);
    }
    text_put_ending(&lane->buffer, ending, writer->objects, writer->bytes);
    lane_destroy(lane);
    return outlet_check(writer->outlet, err);
}

static void destroy(struct graph_sink *sink) {
    struct writer *writer = (struct writer *)sink;
    names_finish(&writer->names);
    vec_finish(&writer->class_names);
    vec_finish(&writer->plans);
    vec_finish(&writer->lines);
    free(writer);
}

struct graph_sink *text_dump_create(struct outlet *outlet, bool values) {
    struct writer *writer = calloc(1, sizeof *writer);
    if (!writer) {
        return NULL;
    }
    writer->sink = (struct graph_sink){begin, lane_create, put_object, lane_destroy, end, destroy};
    writer->outlet = outlet;
    writer->values = values;
    return &writer->sink;
}
