/* The walk has followed every reference, weak ones too, and has been led to the fields of every loaded class. */
#include "agent/host.h"
#include "agent/jvmti/fields.h"
#include "agent/jvmti/graph_classes.h"

struct reach {
    struct walked_classes *classes;
    VEC(uint32_t) stack;
    bool out_of_memory;
};

static bool list_classes(struct walked_classes *classes) {
    JNIEnv *jni = classes->jni;
    struct record *record = classes->record;
    jclass reference = (*jni)->FindClass(jni, "java/lang/ref/Reference");
    jclass weak = reference ? (*jni)->FindClass(jni, "java/lang/ref/WeakReference") : NULL;
    jclass phantom = weak ? (*jni)->FindClass(jni, "java/lang/ref/PhantomReference") : NULL;
    jclass *loaded = NULL;
    jint count = 0, referent = phantom ? fields_place(reference, "referent") : -1;
    (*jni)->ExceptionClear(jni);
    bool listed = referent >= 0 && !(*record->jvmti)->GetLoadedClasses(record->jvmti, &count, &loaded);
    host_expect_references(jni, (size_t)count * 2);
    for (jint i = 0; listed && i < count; i++) {
        jclass super = (*jni)->GetSuperclass(jni, loaded[i]);
        struct walked_class type = {.type = loaded[i], .number = record_number(record, loaded[i])};
        type.super = record_number(record, super);
        (*jni)->DeleteLocalRef(jni, super);
        if (!type.number) {
            continue;
        }
        type.first_index = fields_in_interfaces(jni, type.type);
        if ((*jni)->IsAssignableFrom(jni, type.type, weak) || (*jni)->IsAssignableFrom(jni, type.type, phantom)) {
            type.weak_key = JVMTI_HEAP_REFERENCE_FIELD << LINK_KIND_SHIFT | (uint32_t)(type.first_index + referent);
        }
        record->nodes.items[type.number].is_class = true;
        uint64_t *index = map_insert(&classes->indexes, type.number);
        if (index) {
            *index = classes->list.count;
        }
        listed = index && vec_push(&classes->list, type);
    }
    (*record->jvmti)->Deallocate(record->jvmti, (unsigned char *)loaded);
    for (size_t i = record->class_fields.count; listed && i-- > 0;) {
        struct walked_class *owner = walked_class_find(classes, record->class_fields.items[i].owner);
        if (owner) {
            owner->first_field = i;
            owner->field_count++;
        }
    }
    return listed;
}

/* An object whose class has been unloaded since the walk is dead by now, and can no longer be described. */
static void mark(struct reach *reach, uint32_t number) {
    struct node *nodes = reach->classes->record->nodes.items, *node = &nodes[number];
    if (node->is_met && !node->is_reached && nodes[node->type].is_class) {
        node->is_reached = true;
        nodes[node->type].has_instance = true;
        reach->out_of_memory |= !vec_push(&reach->stack, number);
    }
}

static void scan(struct reach *reach, uint32_t number) {
    const struct record *record = reach->classes->record;
    const struct node *node = &record->nodes.items[number];
    uint32_t weak_key = walked_class_find(reach->classes, node->type)->weak_key;
    mark(reach, node->type);
    for (size_t i = 0; i < node->link_count; i++) {
        const struct link *link = &record->links.items[node->first + i];
        if (node->is_array || (link_kind(link) < LINK_PRIMITIVE && link->key != weak_key)) {
            mark(reach, link->value);
        }
    }
    const struct walked_class *type = node->is_class ? walked_class_find(reach->classes, number) : NULL;
    if (type) {
        mark(reach, type->super);
        for (size_t i = 0; i < type->field_count; i++) {
            mark(reach, record->class_fields.items[type->first_field + i].target);
        }
    }
}

static void drain(struct reach *reach) {
    while (reach->stack.count) {
        scan(reach, reach->stack.items[--reach->stack.count]);
    }
}

static bool is_missed_lambda(const struct walked_classes *classes, const struct walked_class *type) {
    const struct record *record = classes->record;
    jvmtiEnv *jvmti = record->jvmti;
    char *signature = NULL;
    jfieldID *fields = NULL;
    jint count = 0;
    jobject loader = NULL;
    bool is_missed = !record->nodes.items[type->number].has_instance &&
                     !(*jvmti)->GetClassSignature(jvmti, type->type, &signature, NULL) &&
                     strstr(signature, "$$Lambda") && !(*jvmti)->GetClassFields(jvmti, type->type, &count, &fields) &&
                     count == 0 && !(*jvmti)->GetClassLoader(jvmti, type->type, &loader) &&
                     walked_id(record, record_number(record, loader));
    (*jvmti)->Deallocate(jvmti, (unsigned char *)signature);
    (*jvmti)->Deallocate(jvmti, (unsigned char *)fields);
    (*classes->jni)->DeleteLocalRef(classes->jni, loader);
    return is_missed;
}

/* A walk does not enter the call sites of classes outside the boot loader. The one instance of a lambda that captures
 * nothing is held only there, and lives as long as its loader. */
static void mark_lambdas(struct reach *reach) {
    struct record *record = reach->classes->record;
    bool any = false;
    VEC_EACH (type, &reach->classes->list) {
        any |= record->nodes.items[type->number].is_sought = is_missed_lambda(reach->classes, type);
    }
    if (any) {
        record_seek(record);
    }
    VEC_EACH (type, &reach->classes->list) {
        mark(reach, record->nodes.items[type->number].length);
    }
    drain(reach);
}

bool walked_classes_mark(struct walked_classes *classes) {
    if (!list_classes(classes)) {
        return false;
    }
    struct reach reach = {.classes = classes};
    VEC_EACH (root, &classes->record->roots.reported_roots) {
        uint32_t number = (uint32_t)(root->id >> NODE_ID_SHIFT);
        mark(&reach, number);
        root->id = walked_id(classes->record, number);
    }
    drain(&reach);
    mark_lambdas(&reach);
    vec_finish(&reach.stack);
    return !reach.out_of_memory;
}
