#include "common/hprof_writer.h"

#include "common/disclosure.h"
#include "common/hprof_head.h"
#include "common/vec.h"

#define INSTANCE_HEADER_SIZE (1 + 2 * HPROF_ID_SIZE + 8)
#define OBJECT_ARRAY_HEADER_SIZE (1 + 2 * HPROF_ID_SIZE + 8)
#define PRIMITIVE_ARRAY_HEADER_SIZE (1 + HPROF_ID_SIZE + 9)
/* Zeros are written in blocks of this size, which may reach past the item into room that the next one will take. */
#define BLOCK 32

/* Moves one field from an object into its record. */
struct step {
    uint32_t from, to, size;
};

/* A class's steps: first those for references, then those for the primitive fields that are shown. */
struct plan {
    uint64_t id;
    uint32_t first, references, count, body_size;
};

struct writer {
    struct graph_sink sink;
    struct outlet *outlet;
    bool values;
    const struct graph *graph;
    VEC(struct plan) plans; /* By the index of the class. */
    VEC(struct step) steps;
    size_t largest_body;
};

struct graph_lane {
    struct hprof_stream stream;
    const struct writer *writer;
    const struct graph_class *classes;
    struct graph_encoding encoding;
};

static bool add_steps(struct writer *writer, const struct graph_class *type, bool references) {
    uint32_t to = 0;
    for (size_t i = 0; i < type->field_count; i++) {
        const struct graph_field *field = &type->fields[i];
        struct step step = {field->offset, to, hprof_size_of(field->type)};
        bool wanted = field->type == GRAPH_REFERENCE
                          ? references
                          : !references && (writer->values || disclosure_shows_field(type, i));
        if (wanted && !vec_push(&writer->steps, step)) {
            return false;
        }
        to += step.size;
    }
    return true;
}

static bool add_plan(struct writer *writer, const struct graph_class *type) {
    struct plan plan = {.id = type->id, .first = writer->steps.count, .body_size = hprof_body_size(type)};
    bool added = add_steps(writer, type, true);
    plan.references = writer->steps.count - plan.first;
    added = added && add_steps(writer, type, false);
    plan.count = writer->steps.count - plan.first;
    writer->largest_body = plan.body_size > writer->largest_body ? plan.body_size : writer->largest_body;
    return added && vec_push(&writer->plans, plan);
}

static bool begin(struct graph_sink *sink, const struct graph *graph, struct error *err) {
    struct writer *writer = (struct writer *)sink;
    writer->graph = graph;
    for (size_t i = 0; i < graph->class_count; i++) {
        if (!add_plan(writer, &graph->classes[i])) {
            return error_no_memory(err);
        }
    }
    return (hprof_write_head(writer->outlet, graph, writer->values) || error_no_memory(err)) &&
           outlet_check(writer->outlet, err);
}

static struct graph_lane *lane_create(struct graph_sink *sink) {
    const struct writer *writer = (struct writer *)sink;
    struct graph_lane *lane = malloc(sizeof *lane);
    if (!lane) {
        return NULL;
    }
    *lane =
        (struct graph_lane){.writer = writer, .classes = writer->graph->classes, .encoding = writer->graph->encoding};
    size_t largest = HPROF_RECORD_HEADER_SIZE + INSTANCE_HEADER_SIZE + writer->largest_body + BLOCK;
    if (!outlet_buffer_init(&lane->stream.buffer, writer->outlet, largest)) {
        free(lane);
        return NULL;
    }
    return lane;
}

static inline char *store_start(char *at, enum hprof_item tag, uint64_t id) {
    return hprof_store(hprof_store(hprof_store(at, tag, 1), id, HPROF_ID_SIZE), HPROF_NO_TRACE, 4);
}

/* A size that the compiler knows makes each case two instructions. */
static inline void store_value(char *to, const struct graph_encoding *encoding, const char *from, unsigned size) {
    if (size == 4) {
        hprof_store(to, graph_load(encoding, from, 4), 4);
    } else if (size == 8) {
        hprof_store(to, graph_load(encoding, from, 8), 8);
    } else if (size == 2) {
        hprof_store(to, graph_load(encoding, from, 2), 2);
    } else {
        *to = *from;
    }
}

static inline void put_instance(struct graph_lane *lane, const struct graph_object *object) {
    const struct plan plan = lane->writer->plans.items[object->type - lane->classes];
    const struct step *steps = lane->writer->steps.items;
    const struct graph_encoding encoding = lane->encoding;
    const char *data = object->data;
    hprof_begin_item(&lane->stream, INSTANCE_HEADER_SIZE + plan.body_size + BLOCK);
    char *body = store_start(lane->stream.buffer.at, HPROF_INSTANCE_DUMP, object->id);
    body = hprof_store(hprof_store(body, plan.id, HPROF_ID_SIZE), plan.body_size, 4);
    lane->stream.buffer.at = body + plan.body_size;
    memset(body, 0, BLOCK);
    if (plan.body_size > BLOCK) {
        memset(body + BLOCK, 0, plan.body_size - BLOCK);
    }
    size_t i = plan.first;
    for (; i < plan.first + plan.references; i++) {
        hprof_store(body + steps[i].to, graph_load_id(&encoding, data + steps[i].from), HPROF_ID_SIZE);
    }
    for (; i < plan.first + plan.count; i++) {
        store_value(body + steps[i].to, &encoding, data + steps[i].from, steps[i].size);
    }
}

/* A record's length has 32 bits, so a longer array is cut short, as in the JVM's own dumps. */
static inline uint32_t fitting_length(const struct graph_object *object, unsigned header_size, unsigned element_size) {
    bool fits = (uint64_t)object->length * element_size <= UINT32_MAX - header_size;
    return fits ? object->length : (UINT32_MAX - header_size) / element_size;
}

static void put_object_array(struct graph_lane *lane, const struct graph_object *object) {
    const struct graph_encoding encoding = lane->encoding;
    uint32_t length = fitting_length(object, OBJECT_ARRAY_HEADER_SIZE, HPROF_ID_SIZE);
    hprof_begin_item(&lane->stream, OBJECT_ARRAY_HEADER_SIZE + (uint64_t)length * HPROF_ID_SIZE);
    char *at = store_start(lane->stream.buffer.at, HPROF_OBJECT_ARRAY_DUMP, object->id);
    lane->stream.buffer.at = hprof_store(hprof_store(at, length, 4), object->type->id, HPROF_ID_SIZE);
    const char *data = object->data;
    for (size_t i = 0; i < length; i++) {
        hprof_put(&lane->stream, graph_load_id(&encoding, data + i * encoding.reference_size), HPROF_ID_SIZE);
    }
}

static void put_primitive_array(struct graph_lane *lane, const struct graph_object *object) {
    struct outlet_buffer *buffer = &lane->stream.buffer;
    unsigned size = graph_primitive_size(object->type->element_type);
    uint32_t length = fitting_length(object, PRIMITIVE_ARRAY_HEADER_SIZE, size);
    uint64_t bytes = (uint64_t)length * size;
    hprof_begin_item(&lane->stream, PRIMITIVE_ARRAY_HEADER_SIZE + bytes);
    char *at = store_start(buffer->at, HPROF_PRIMITIVE_ARRAY_DUMP, object->id);
    buffer->at = hprof_store(hprof_store(at, length, 4), object->type->element_type, 1);
    if (!object->data || !disclosure_shows_content(object, lane->writer->values)) {
        if (bytes <= BLOCK && outlet_left(buffer) >= BLOCK) {
            memset(buffer->at, 0, BLOCK);
            buffer->at += bytes;
        } else {
            outlet_put_zeros(buffer, bytes);
        }
    } else if (size == 1) {
        outlet_put(buffer, object->data, bytes);
    } else {
        for (uint64_t done = 0; done < bytes; done += size) {
            store_value(outlet_room(buffer, size), &lane->encoding, (const char *)object->data + done, size);
            buffer->at += size;
        }
    }
}

static bool put_object(struct graph_lane *lane, const struct graph_object *object) {
    if (!object->type->element_type) {
        put_instance(lane, object);
    } else if (object->type->element_type == GRAPH_REFERENCE) {
        put_object_array(lane, object);
    } else {
        put_primitive_array(lane, object);
    }
    if (!lane->stream.in_segment) {
        hprof_flush(&lane->stream);
    }
    return outlet_is_sound(&lane->stream.buffer);
}

static void lane_destroy(struct graph_lane *lane) {
    if (lane) {
        hprof_flush(&lane->stream);
        outlet_buffer_finish(&lane->stream.buffer);
    }
    free(lane);
}

static bool end(struct graph_sink *sink, const struct graph_ending *ending, struct error *err) {
    (void)ending;
    struct graph_lane *lane = lane_create(sink);
    if (!lane) {
        return error_no_memory(err);
    }
    hprof_put_record(&lane->stream, HPROF_HEAP_DUMP_END, 0);
    lane_destroy(lane);
    return outlet_check(((struct writer *)sink)->outlet, err);
}

static void destroy(struct graph_sink *sink) {
    struct writer *writer = (struct writer *)sink;
    vec_finish(&writer->plans);
    vec_finish(&writer->steps);
    free(writer);
}

struct graph_sink *hprof_writer_create(struct outlet *outlet, bool values) {
    struct writer *writer = malloc(sizeof *writer);
    if (!writer) {
        return NULL;
    }
    *writer = (struct writer){
        .sink = {begin, lane_create, put_object, lane_destroy, end, destroy},
        .outlet = outlet,
        .values = values,
    };
    return &writer->sink;
}
