#include "agent/jvmti/graph_walk.h"

#include "agent/host.h"
#include "agent/jvmti/graph_classes.h"
#include "common/disclosure.h"

/* What the objects of a class need beyond their fields, by its index in the graph. */
struct traits {
    const struct graph_field *name, *value, *coder;
    bool is_thread;
};

struct replay {
    const struct walk_rider *rider;
    struct stacks stacks;
    struct record record;
    struct walked_classes classes;
    struct graph graph;
    VEC(struct traits) traits;
    /* Where an object is put together. All zeros between two objects. */
    VEC(uint64_t) scratch;
    uint64_t objects, bytes;
};

static const struct node *node_at(const struct replay *replay, uint32_t number) {
    return &replay->record.nodes.items[number];
}

static jlong rider_tag(const struct node *node) {
    return (jlong)((uint64_t)node->high_half << GRAPH_WALK_TAG_BITS);
}

static void count_objects(struct replay *replay, bool classes) {
    VEC_EACH (node, &replay->record.nodes) {
        if (!node->is_reached || node->is_class != classes) {
            continue;
        }
        jlong size = (jlong)node->size_in_words * 8, tag = rider_tag(node);
        replay->objects++;
        replay->bytes += (uint64_t)size;
        if (replay->rider) {
            replay->rider->meet(rider_tag(node_at(replay, node->type)), size, &tag, replay->rider->data);
            node->high_half = (uint32_t)((uint64_t)tag >> GRAPH_WALK_TAG_BITS);
        }
    }
}

/* What the walk found in an instance's field: an object's number, or a small primitive. */
static uint32_t field_value(const struct replay *replay, const struct node *node, const struct graph_field *field) {
    uint32_t index = (uint32_t)walked_class_find(&replay->classes, node->type)->first_index + field->offset / SLOT_SIZE;
    for (size_t i = 0; i < node->link_count; i++) {
        const struct link *link = &replay->record.links.items[node->first + i];
        if (link_index(link) == index) {
            return link->value;
        }
    }
    return 0;
}

static const struct traits *traits_of(const struct replay *replay, const struct node *node) {
    return &replay->traits.items[walked_class_find(&replay->classes, node->type)->described - replay->graph.classes];
}

static struct graph_text text_of(const struct replay *replay, const struct node *string) {
    const struct traits *traits = string->is_reached ? traits_of(replay, string) : NULL;
    const struct node *array =
        traits && traits->coder ? node_at(replay, field_value(replay, string, traits->value)) : NULL;
    if (!array || !array->has_content) {
        return (struct graph_text){0};
    }
    bool wide = field_value(replay, string, traits->coder);
    return (struct graph_text){replay->record.contents.items + array->first, array->length >> wide,
                               wide ? GRAPH_UTF16 : GRAPH_LATIN1};
}

/* Puts an object's fields or elements into the scratch space, or with `clear` takes them out again. */
static void fill_scratch(struct replay *replay, const struct node *node, const struct walked_class *type, bool clear) {
    for (size_t i = 0; i < node->link_count; i++) {
        const struct link *link = &replay->record.links.items[node->first + i];
        unsigned kind = node->is_array ? JVMTI_HEAP_REFERENCE_FIELD : link_kind(link);
        size_t slot = link_index(link) - (uint32_t)type->first_index;
        size_t offset = node->is_array ? link->key * sizeof(uint32_t)
                                       : slot * SLOT_SIZE + (kind == LINK_HIGH_HALF ? sizeof(uint32_t) : 0);
        bool shown =
            kind == JVMTI_HEAP_REFERENCE_FIELD ? node_at(replay, link->value)->is_reached : kind >= LINK_PRIMITIVE;
        if (shown && (node->is_array || slot < type->slot_count)) {
            memcpy((char *)replay->scratch.items + offset, &(uint32_t){clear ? 0 : link->value}, sizeof(uint32_t));
        }
    }
}

typedef bool object_consumer(struct replay *replay, const struct graph_object *object, void *context);

static bool pass_object(struct replay *replay, uint32_t number, object_consumer *consume, void *context) {
    const struct node *node = node_at(replay, number);
    const struct walked_class *type = walked_class_find(&replay->classes, node->type);
    const struct walk_rider *rider = replay->rider;
    struct graph_object object = {
        .id = (uint64_t)number << NODE_ID_SHIFT,
        .size = node->size_in_words * UINT64_C(8),
        .type = type->described,
        .data = replay->scratch.items,
        .length = node->length,
        .age = rider && rider->age ? rider->age(rider_tag(node), rider->data) : GRAPH_NONE,
        .is_name = node->is_name,
    };
    if (node->is_array && object.type->element_type != GRAPH_REFERENCE) {
        object.data = node->has_content ? replay->record.contents.items + node->first : NULL;
    } else if (disclosure_shows_content(&object, replay->record.values)) {
        object.text = text_of(replay, node);
    }
    fill_scratch(replay, node, type, false);
    bool consumed = consume(replay, &object, context);
    fill_scratch(replay, node, type, true);
    return consumed;
}

static bool add_thread(struct replay *replay, const struct graph_object *thread, void *name) {
    return root_table_add_thread(&replay->record.roots, &replay->graph.encoding, thread, name);
}

static bool find_traits(struct replay *replay) {
    for (size_t i = 0; i < replay->graph.class_count; i++) {
        const struct graph_class *type = &replay->graph.classes[i];
        struct traits traits = {disclosure_name_field(type), graph_find_field(type, "java/lang/String", "value"),
                                graph_find_field(type, "java/lang/String", "coder"),
                                graph_find_field(type, "java/lang/Thread", "tid") != NULL};
        if (!vec_push(&replay->traits, traits)) {
            return false;
        }
    }
    size_t words = 1;
    VEC_EACH (type, &replay->classes.list) {
        words = type->slot_count > words ? type->slot_count : words;
    }
    VEC_EACH (node, &replay->record.nodes) {
        if (node->is_reached && node->length / 2 >= words &&
            walked_class_find(&replay->classes, node->type)->described->element_type == GRAPH_REFERENCE) {
            words = node->length / 2 + 1;
        }
    }
    return vec_extend(&replay->scratch, words);
}

static bool find_names_and_threads(struct replay *replay) {
    struct node *nodes = replay->record.nodes.items;
    for (uint32_t number = 1; number < replay->record.nodes.count; number++) {
        const struct traits *traits = nodes[number].is_reached ? traits_of(replay, &nodes[number]) : NULL;
        if (!traits || !traits->name) {
            continue;
        }
        struct node *string = &nodes[field_value(replay, &nodes[number], traits->name)];
        struct graph_text name = text_of(replay, string);
        if (name.data) {
            string->is_name = true;
            nodes[field_value(replay, string, traits_of(replay, string)->value)].is_name = true;
        }
        if (traits->is_thread && !pass_object(replay, number, add_thread, &name)) {
            return false;
        }
    }
    return true;
}

struct output {
    struct graph_sink *sink;
    struct graph_lane *lane;
};

static bool write_object(struct replay *replay, const struct graph_object *object, void *context) {
    (void)replay;
    const struct output *output = context;
    return output->sink->object(output->lane, object);
}

static bool write_graph(struct replay *replay, struct dump *dump, struct census_orphans orphans, struct error *err) {
    struct graph_sink *sink = dump_open(dump, &replay->graph, replay->objects, replay->bytes, err);
    if (!sink) {
        return false;
    }
    struct output output = {sink, NULL};
    bool begun =
        sink->begin(sink, &replay->graph, err) && ((output.lane = sink->lane_create(sink)) || error_no_memory(err));
    for (uint32_t number = 1; begun && number < replay->record.nodes.count; number++) {
        const struct node *node = node_at(replay, number);
        if (node->is_reached && !node->is_class && !pass_object(replay, number, write_object, &output)) {
            break;
        }
    }
    sink->lane_destroy(output.lane);
    bool written = begun && dump_end(dump, sink, orphans, err);
    sink->destroy(sink);
    return written;
}

/* The classes are held by local references meanwhile, so this is kept apart from the slower writing. */
static bool walk_and_describe(struct replay *replay, JNIEnv *jni, struct census_orphans *orphans, struct error *err) {
    stacks_init(&replay->stacks, jni);
    bool marked =
        record_walk(&replay->record, jni, err) && (walked_classes_mark(&replay->classes) || error_no_memory(err));
    if (marked) {
        count_objects(replay, true);
        count_objects(replay, false);
    }
    bool described = marked && ((walked_classes_describe(&replay->classes, &replay->graph) && find_traits(replay) &&
                                 find_names_and_threads(replay) &&
                                 root_table_build(&replay->record.roots, &replay->stacks, walked_classes_describe_frame,
                                                  &replay->classes, &replay->graph)) ||
                                error_no_memory(err));
    const struct walk_rider *rider = replay->rider;
    if (rider) {
        record_restore_tags(&replay->record, marked);
    }
    if (rider && marked && rider->walked) {
        *orphans = rider->walked(jni, rider->data);
    }
    return described;
}

/* Clears `by_address` if that is why it failed. */
static bool attempt(JNIEnv *jni, struct dump *dump, const struct walk_rider *rider, bool *by_address,
                    struct error *err) {
    const jvmtiCapabilities wanted = {.can_tag_objects = 1, .can_get_source_file_name = 1, .can_get_line_numbers = 1};
    jvmtiEnv *jvmti = host_environment(&wanted, err);
    if (!jvmti) {
        return false;
    }
    struct replay replay = {
        .rider = rider,
        .record = {.jvmti = rider ? rider->jvmti : jvmti, .values = dump_has_values(dump), .by_address = *by_address},
        .classes = {.record = &replay.record, .jni = jni, .jvmti = jvmti},
        .graph = {.encoding = {.shift = NODE_ID_SHIFT, .reference_size = sizeof(uint32_t)}},
    };
    struct census_orphans orphans = {.is = QUALITY_UNKNOWN};
    bool done = (*jni)->PushLocalFrame(jni, 64) == JNI_OK || error_no_memory(err);
    if (done) {
        done = walk_and_describe(&replay, jni, &orphans, err);
        (*jni)->PopLocalFrame(jni, NULL);
    }
    (*jni)->ExceptionClear(jni);
    (*jvmti)->DisposeEnvironment(jvmti);
    done = done && write_graph(&replay, dump, orphans, err);
    *by_address &= !replay.record.addresses_failed;
    stacks_finish(&replay.stacks);
    record_finish(&replay.record);
    walked_classes_finish(&replay.classes);
    vec_finish(&replay.traits);
    vec_finish(&replay.scratch);
    return done;
}

bool graph_walk(JNIEnv *jni, struct dump *dump, const struct walk_rider *rider, struct error *err) {
    bool may_use_addresses = !(rider && rider->tags_all), by_address = may_use_addresses;
    return attempt(jni, dump, rider, &by_address, err) ||
           (by_address != may_use_addresses && attempt(jni, dump, rider, &by_address, err));
}
