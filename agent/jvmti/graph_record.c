#include "agent/jvmti/graph_record.h"

#include "agent/headroom.h"
#include "agent/host.h"
#include "agent/hotspot/callback.h"
#include "agent/jvmti/fields.h"

/* Without `values`, a byte[] up to this long is kept in case it turns out to be a thread's or a constant's name. */
#define NAME_BYTES_MAX 1024
#define MEMORY_CHECK_BYTES (UINT64_C(8) << 20)
/* What the JVM's table of tags may take per object. */
#define TAG_BYTES 64
/* Enough to write the dump and for the application to go on. */
#define MEMORY_RESERVE (UINT64_C(64) << 20)
#define NO_MEMORY "too little memory is left to walk the heap"

static jint fail(struct record *record, const char *failure) {
    record->failure = record->failure ? record->failure : failure;
    return JVMTI_VISIT_ABORT;
}

/* Where the system does not say how much is left, only a failed allocation stops the walk. */
static bool can_spare(uint64_t bytes) {
    uint64_t headroom = headroom_bytes();
    return headroom == 0 || headroom > bytes + MEMORY_RESERVE;
}

static bool has_memory(struct record *record) {
    size_t used = record->nodes.count * (sizeof(struct node) + TAG_BYTES) + record->links.count * sizeof(struct link) +
                  record->contents.count * sizeof(uint64_t) + record->addresses.numbers.count * sizeof(uint32_t);
    if (used < record->next_memory_check) {
        return true;
    }
    record->next_memory_check = used + MEMORY_CHECK_BYTES;
    return can_spare(used / 8 + 2 * record->addresses.blocks.capacity * sizeof(struct map_entry));
}

/* These three return 0 on failure. */
static uint32_t new_number(struct record *record) {
    bool added = record->nodes.count < UINT32_MAX && has_memory(record) && vec_push(&record->nodes, (struct node){0});
    return added ? (uint32_t)record->nodes.count - 1 : 0;
}

static uint32_t give_number(struct record *record, jlong *tag) {
    *tag |= (uint32_t)*tag ? 0 : new_number(record);
    return (uint32_t)*tag;
}

static uint32_t number_by_address(struct record *record, const jlong *tag, jlong size) {
    record->addresses_failed |= !callback_has_address(tag, size);
    uint32_t *number = record->addresses_failed ? NULL : address_table_at(&record->addresses, callback_address(tag));
    if (number && !*number) {
        *number = new_number(record);
    }
    return number ? *number : 0;
}

/* Of the object that is being visited, which has been met before. `address` is used only if it has no tag. */
static uint32_t owner_number(struct record *record, jlong tag, uintptr_t address) {
    const uint32_t *known = tag ? NULL : address_table_at(&record->addresses, address);
    uint32_t number = known ? *known : (uint32_t)tag;
    record->addresses_failed |= !number;
    return number;
}

/* HotSpot reports all that one object holds before it turns to the next. */
static bool add_link(struct record *record, uint32_t owner, uint32_t key, uint32_t value) {
    struct node *node = &record->nodes.items[owner];
    if (owner != record->current) {
        if (node->link_count) {
            fail(record, "the JVM reported an object's references in pieces");
            return false;
        }
        record->current = owner;
        node->first = record->links.count;
    }
    node->link_count++;
    return has_memory(record) && vec_push(&record->links, (struct link){key, value});
}

static bool add_root(struct record *record, jvmtiHeapReferenceKind kind, const jvmtiHeapReferenceInfo *info,
                     uint32_t number) {
    bool may_be_pin = kind == JVMTI_HEAP_REFERENCE_JNI_LOCAL && info->jni_local.depth == 0;
    uint64_t *pins = may_be_pin ? map_find(&record->pins, number) : NULL;
    if (pins && *pins) {
        --*pins;
        return true;
    }
    return vec_push(&record->roots.reported_roots, root_table_convert(kind, info, (uint64_t)number << NODE_ID_SHIFT));
}

static bool add_reference(struct record *record, jvmtiHeapReferenceKind kind, const jvmtiHeapReferenceInfo *info,
                          uint32_t owner, uint32_t target) {
    if (kind == JVMTI_HEAP_REFERENCE_CLASS) {
        record->nodes.items[owner].type = target;
        return true;
    }
    if (kind == JVMTI_HEAP_REFERENCE_ARRAY_ELEMENT) {
        return add_link(record, owner, (uint32_t)info->array.index, target);
    }
    bool is_field = kind == JVMTI_HEAP_REFERENCE_FIELD || kind == JVMTI_HEAP_REFERENCE_STATIC_FIELD;
    return add_link(record, owner, kind << LINK_KIND_SHIFT | (is_field ? (uint32_t)info->field.index : 0), target);
}

static uint32_t meet(struct record *record, jlong class_tag, jlong size, jlong *tag, jint length) {
    uint32_t number = record->by_address && !*tag ? number_by_address(record, tag, size) : give_number(record, tag);
    struct node *node = &record->nodes.items[number];
    if (number && !node->is_met) {
        node->is_met = true;
        node->is_array = length >= 0;
        node->length = node->is_array ? (uint32_t)length : node->length;
        node->size_in_words = (uint32_t)(size / 8);
        node->type = (uint32_t)class_tag;
        node->high_half = (uint32_t)((uint64_t)*tag >> 32);
    }
    return number;
}

static jint JNICALL on_reference(jvmtiHeapReferenceKind kind, const jvmtiHeapReferenceInfo *info, jlong class_tag,
                                 jlong referrer_class_tag, jlong size, jlong *tag, jlong *referrer_tag, jint length,
                                 void *data) {
    (void)referrer_class_tag;
    struct record *record = data;
    uint32_t number = meet(record, class_tag, size, tag, length);
    uint32_t owner =
        referrer_tag ? owner_number(record, *referrer_tag, callback_referrer_address(referrer_tag, tag)) : 0;
    bool added = number && (referrer_tag ? owner && add_reference(record, kind, info, owner, number)
                                         : add_root(record, kind, info, number));
    if (!added) {
        return fail(record, NO_MEMORY);
    }
    bool is_unborn = class_tag && class_tag == record->unborn.class_tag && unborn_is(&record->unborn, size, tag);
    return is_unborn ? 0 : JVMTI_VISIT_OBJECTS;
}

static jint JNICALL on_field(jvmtiHeapReferenceKind kind, const jvmtiHeapReferenceInfo *info, jlong class_tag,
                             jlong *tag, jvalue value, jvmtiPrimitiveType type, void *data) {
    (void)kind, (void)class_tag;
    uint64_t bits = graph_load(&(struct graph_encoding){0}, &value, graph_primitive_size(graph_type_of((char)type)));
    uint32_t owner = owner_number(data, *tag, callback_address(tag)), index = (uint32_t)info->field.index;
    bool added =
        !bits ||
        (add_link(data, owner, (uint32_t)LINK_PRIMITIVE << LINK_KIND_SHIFT | index, (uint32_t)bits) &&
         (bits >> 32 == 0 || add_link(data, owner, (uint32_t)LINK_HIGH_HALF << LINK_KIND_SHIFT | index, bits >> 32)));
    return added ? 0 : fail(data, NO_MEMORY);
}

static jint JNICALL on_array(jlong class_tag, jlong size, jlong *tag, jint count, jvmtiPrimitiveType type,
                             const void *elements, void *data) {
    (void)class_tag, (void)size;
    struct record *record = data;
    if (!record->values && (type != JVMTI_PRIMITIVE_TYPE_BYTE || count > NAME_BYTES_MAX)) {
        return 0;
    }
    size_t bytes = (size_t)count * graph_primitive_size(graph_type_of((char)type)), first = record->contents.count;
    if ((bytes > MEMORY_CHECK_BYTES && !can_spare(bytes)) || !has_memory(record) ||
        !vec_extend(&record->contents, first + (bytes + 7) / 8)) {
        return fail(record, NO_MEMORY);
    }
    if (bytes) {
        memcpy(record->contents.items + first, elements, bytes);
    }
    struct node *node = &record->nodes.items[owner_number(record, *tag, callback_address(tag))];
    node->first = first;
    node->has_content = true;
    return 0;
}

static uint32_t number_object(struct record *record, jobject object) {
    jlong tag = 0;
    (*record->jvmti)->GetTag(record->jvmti, object, &tag);
    return give_number(record, &tag) && !(*record->jvmti)->SetTag(record->jvmti, object, tag) ? (uint32_t)tag : 0;
}

/* A walk passes over the fields of a java.lang.Class. Local references make it visit what they hold all the same. */
static bool pin_field(struct record *record, JNIEnv *jni, jclass type, uint32_t owner, jfieldID field,
                      const char *name) {
    jobject held = (*jni)->GetObjectField(jni, type, field);
    if (!held) {
        return true;
    }
    uint32_t target = number_object(record, held);
    uint64_t *pins = target ? map_insert(&record->pins, target) : NULL;
    if (pins && *pins) {
        (*jni)->DeleteLocalRef(jni, held);
    }
    return pins && (*pins = 1) && vec_push(&record->class_fields, (struct class_field){owner, target, name});
}

static bool number_classes(struct record *record, JNIEnv *jni) {
    jvmtiEnv *jvmti = record->jvmti;
    jfieldID fields[FIELDS_OF_CLASS_OBJECTS_MAX];
    const char *names[FIELDS_OF_CLASS_OBJECTS_MAX];
    size_t field_count = fields_of_class_objects(jni, fields);
    jclass *classes = NULL;
    jint count = 0;
    bool done = !(*jvmti)->GetLoadedClasses(jvmti, &count, &classes) && count > 0;
    host_expect_references(jni, (size_t)count * 4);
    jclass class_type = done ? (*jni)->GetObjectClass(jni, classes[0]) : NULL;
    for (size_t i = 0; done && i < field_count; i++) {
        char *name = NULL;
        done = !(*jvmti)->GetFieldName(jvmti, class_type, fields[i], &name, NULL, NULL) &&
               (names[i] = names_keep(&record->roots.names, name));
        (*jvmti)->Deallocate(jvmti, (unsigned char *)name);
    }
    (*jni)->DeleteLocalRef(jni, class_type);
    for (jint i = 0; i < count; i++) {
        uint32_t owner = done ? number_object(record, classes[i]) : 0;
        done = owner != 0;
        for (size_t field = 0; done && field < field_count; field++) {
            done = pin_field(record, jni, classes[i], owner, fields[field], names[field]);
        }
        (*jni)->DeleteLocalRef(jni, classes[i]);
    }
    (*jvmti)->Deallocate(jvmti, (unsigned char *)classes);
    return done;
}

bool record_walk(struct record *record, JNIEnv *jni, struct error *err) {
    static const jvmtiHeapCallbacks callbacks = {
        .heap_reference_callback = on_reference,
        .primitive_field_callback = on_field,
        .array_primitive_value_callback = on_array,
    };
    if (!vec_extend(&record->nodes, 1) || !vec_extend(&record->links, 1) || !vec_extend(&record->contents, 1) ||
        !number_classes(record, jni)) {
        return error_no_memory(err);
    }
    record->unborn = unborn_prepare(jni, record->jvmti);
    jvmtiError status = (*record->jvmti)->FollowReferences(record->jvmti, 0, NULL, NULL, &callbacks, record);
    address_table_finish(&record->addresses);
    record->by_address = false;
    return host_check(status, "FollowReferences", err) &&
           (!record->addresses_failed || error_set(err, "the JVM does not show where objects are")) &&
           (!record->failure || error_set(err, "%s", record->failure));
}

static jint JNICALL on_object(jlong class_tag, jlong size, jlong *tag, jint length, void *data) {
    struct record *record = data;
    if (record->nodes.items[(uint32_t)class_tag].is_sought) {
        uint32_t number = meet(record, class_tag, size, tag, length);
        record->nodes.items[(uint32_t)class_tag].length = number;
    } else if (record->nodes.items[(uint32_t)*tag].is_sought) {
        meet(record, class_tag, size, tag, length);
    }
    return 0;
}

void record_seek(struct record *record) {
    static const jvmtiHeapCallbacks callbacks = {.heap_iteration_callback = on_object};
    (*record->jvmti)->IterateThroughHeap(record->jvmti, 0, NULL, &callbacks, record);
}

uint32_t record_number(const struct record *record, jobject object) {
    jlong tag = 0;
    if (object) {
        (*record->jvmti)->GetTag(record->jvmti, object, &tag);
    }
    return (uint32_t)tag;
}

static jint JNICALL restore_tag(jlong class_tag, jlong size, jlong *tag, jint length, void *data) {
    (void)class_tag, (void)size, (void)length;
    const struct record *record = data;
    const struct node *node = record && (uint32_t)*tag ? &record->nodes.items[(uint32_t)*tag] : NULL;
    *tag = (jlong)((node && node->is_reached ? node->high_half : (uint64_t)*tag >> 32) << 32);
    return 0;
}

void record_restore_tags(struct record *record, bool keep_changes) {
    static const jvmtiHeapCallbacks callbacks = {.heap_iteration_callback = restore_tag};
    (*record->jvmti)
        ->IterateThroughHeap(record->jvmti, JVMTI_HEAP_FILTER_UNTAGGED, NULL, &callbacks, keep_changes ? record : NULL);
}

void record_finish(struct record *record) {
    vec_finish(&record->nodes);
    vec_finish(&record->links);
    vec_finish(&record->contents);
    vec_finish(&record->class_fields);
    map_finish(&record->pins);
    root_table_finish(&record->roots);
}
