#include "agent/jvmti/classes.h"

#include "agent/host.h"
#include "agent/jvmti/release.h"
#include "agent/jvmti/tags.h"
#include "agent/loader_label.h"
#include "common/clock.h"

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

#define CHUNK_SLOTS 1024
#define MAX_CHUNKS 4096
#define FIRST_RELEASE_WITH_FILLER_CLASSES 19

static struct {
    jvmtiEnv *jvmti, *loader_numbers;
    pthread_mutex_t lock;
    struct class_record *chunks[MAX_CHUNKS]; /* Records never move. */
    _Atomic uint32_t count;
    VEC(uint32_t) free_slots;
    jlong loader_count;
} classes = {.lock = PTHREAD_MUTEX_INITIALIZER};

bool classes_open(struct error *err) {
    static const jvmtiCapabilities tagging = {.can_tag_objects = 1};
    classes.jvmti = classes.jvmti ? classes.jvmti : host_environment(&tagging, err);
    classes.loader_numbers = classes.loader_numbers ? classes.loader_numbers : host_environment(&tagging, err);
    if (!classes.jvmti || !classes.loader_numbers) {
        return false;
    }
    for (uint32_t slot = 0; slot < classes.count; slot++) {
        classes_record(slot)->is_announced = false;
    }
    return true;
}

jvmtiEnv *classes_jvmti(void) {
    return classes.jvmti;
}

uint32_t classes_count(void) {
    return classes.count;
}

struct class_record *classes_record(uint32_t slot) {
    return &classes.chunks[slot / CHUNK_SLOTS][slot % CHUNK_SLOTS];
}

static char *create_signature(jclass type) {
    char *signature = NULL;
    (*classes.jvmti)->GetClassSignature(classes.jvmti, type, &signature, NULL);
    char *copy = signature ? strdup(signature) : NULL;
    (*classes.jvmti)->Deallocate(classes.jvmti, (unsigned char *)signature);
    return copy;
}

static char *create_loader_name(JNIEnv *jni, jclass type) {
    jvmtiEnv *jvmti = classes.loader_numbers;
    jobject loader = NULL;
    (*jvmti)->GetClassLoader(jvmti, type, &loader);
    if (!loader) {
        return strdup("boot");
    }
    jlong number = 0;
    (*jvmti)->GetTag(jvmti, loader, &number);
    jclass loader_type = (*jni)->GetObjectClass(jni, loader);
    char *signature = create_signature(loader_type);
    char *name =
        signature ? loader_label_create(signature, (uint64_t)(number ? number : classes.loader_count + 1)) : NULL;
    if (name && !number && strchr(name, '#')) {
        (*jvmti)->SetTag(jvmti, loader, ++classes.loader_count);
    }
    free(signature);
    (*jni)->DeleteLocalRef(jni, loader_type);
    (*jni)->DeleteLocalRef(jni, loader);
    return name;
}

static enum class_shape shape_of(const char *name) {
    if (name[0] == '[') {
        return name[1] == '[' || name[1] == 'L' ? SHAPE_VARYING : SHAPE_PRIMITIVE_ARRAY;
    }
    if (strcmp(name, "Ljava/lang/Class;") == 0) {
        return SHAPE_CLASS;
    }
    return strcmp(name, "Ljdk/internal/vm/StackChunk;") == 0 ? SHAPE_VARYING : SHAPE_FIXED;
}

static void record_finish(JNIEnv *jni, struct class_record *record) {
    free(record->name);
    free(record->loader);
    if (record->handle) {
        (*jni)->DeleteWeakGlobalRef(jni, record->handle);
    }
    *record = (struct class_record){0};
}

static bool record_init(JNIEnv *jni, struct class_record *record, jclass type, jlong old_tag) {
    *record = (struct class_record){
        .name = create_signature(type),
        .loader = create_loader_name(jni, type),
        .handle = (*jni)->NewWeakGlobalRef(jni, type),
        .has_birth = tag_kind(old_tag) == TAG_BIRTH,
        .birth = tag_value(old_tag),
        .referent = REFERENT_UNKNOWN,
    };
    if (!record->name || !record->loader || !record->handle) {
        record_finish(jni, record);
        return false;
    }
    const char *name = record->name;
    record->shape = shape_of(name);
    /* A hidden class, whose name ends in an address, can be unloaded before its loader. */
    record->is_permanent = !strchr(record->loader, '#') && !strstr(name, "0x");
    record->is_filler = strstr(name, "Ljdk/internal/vm/Filler") != NULL;
    record->may_be_filler = jvmti_release() < FIRST_RELEASE_WITH_FILLER_CLASSES &&
                            (!strcmp(name, "[I") || !strcmp(name, "Ljava/lang/Object;"));
    return true;
}

static bool add_record(JNIEnv *jni, jclass type, jlong old_tag, uint32_t *slot) {
    bool reuses = classes.free_slots.count > 0;
    *slot = reuses ? classes.free_slots.items[classes.free_slots.count - 1] : classes.count;
    if (*slot / CHUNK_SLOTS >= MAX_CHUNKS) {
        return false;
    }
    struct class_record **chunk = &classes.chunks[*slot / CHUNK_SLOTS];
    *chunk = *chunk ? *chunk : calloc(CHUNK_SLOTS, sizeof **chunk);
    if (!*chunk || !record_init(jni, classes_record(*slot), type, old_tag)) {
        return false;
    }
    classes.free_slots.count -= reuses;
    classes.count += !reuses;
    return (*classes.jvmti)->SetTag(classes.jvmti, type, tag_of(TAG_CLASS, 0, *slot)) == JVMTI_ERROR_NONE;
}

static bool find_slot(jclass type, jlong *tag, uint32_t *slot) {
    *tag = 0;
    (*classes.jvmti)->GetTag(classes.jvmti, type, tag);
    *slot = tag_value(*tag);
    return tag_kind(*tag) == TAG_CLASS;
}

bool classes_slot(JNIEnv *jni, jclass type, uint32_t *slot) {
    jlong tag;
    if (find_slot(type, &tag, slot)) {
        return true;
    }
    /* The lock's holder calls into the JVM, where a debugger or another agent's heap walk may suspend it. */
    struct timespec deadline = clock_timespec(clock_ns() + 5 * NS_PER_S);
    if (pthread_mutex_clocklock(&classes.lock, CLOCK_MONOTONIC, &deadline) != 0) {
        return false;
    }
    bool found = find_slot(type, &tag, slot) || add_record(jni, type, tag, slot);
    pthread_mutex_unlock(&classes.lock);
    return found;
}

bool classes_announce(struct update *update, uint32_t slot) {
    struct class_record *record = classes_record(slot);
    if (!record->name || record->is_filler) {
        return false;
    }
    if (!record->is_announced) {
        struct class_definition definition = {.slot = slot, .name = strdup(record->name), strdup(record->loader)};
        record->is_announced = definition.name && definition.loader && vec_push(&update->defined, definition);
        if (!record->is_announced) {
            free(definition.name);
            free(definition.loader);
        }
    }
    return record->is_announced;
}

void classes_find_gone(JNIEnv *jni) {
    pthread_mutex_lock(&classes.lock);
    for (uint32_t slot = 0; slot < classes.count; slot++) {
        struct class_record *record = classes_record(slot);
        record->is_gone = record->handle && !record->is_permanent && (*jni)->IsSameObject(jni, record->handle, NULL);
    }
    pthread_mutex_unlock(&classes.lock);
}

void classes_release_gone(JNIEnv *jni, struct update *update) {
    pthread_mutex_lock(&classes.lock);
    for (uint32_t slot = 0; slot < classes.count; slot++) {
        struct class_record *record = classes_record(slot);
        if (record->is_gone && vec_push(&update->gone, slot) && vec_push(&classes.free_slots, slot)) {
            record_finish(jni, record);
        }
    }
    pthread_mutex_unlock(&classes.lock);
}
