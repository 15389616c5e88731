#include "agent/hotspot/proof.h"

#include "agent/host.h"
#include "agent/hotspot/fields.h"
#include "agent/hotspot/loaders.h"
#include "agent/hotspot/objects.h"
#include "agent/hotspot/safepoint.h"
#include "agent/hotspot/threads.h"
#include "agent/hotspot/walk.h"

#define BYTE_COUNT 37
#define MAX_CAUSE 64
#define MAX_LOADERS_CHECKED 64
#define WALKED_BYTES (UINT64_C(2) << 20)

enum witness {
    BYTES,     /* A byte[37]. */
    ARRAY,     /* An Object[] of the bytes, twice, and the thread. */
    REFERENCE, /* A WeakReference to the bytes. */
    THREAD,
    MIRROR, /* Thread.class, which has static fields. */
    WITNESSES,
};

struct proof {
    struct safepoint_task task;
    jobject handles[WITNESSES];
    jlong sizes[WITNESSES];
    jmethodID constructor;
    vm_addr objects[WITNESSES];
    struct shape shapes[WITNESSES];
    bool (*then)(struct error *err);
    bool passed;
    struct error *err;
};

/* Looks for one address among many that must all be objects. */
struct search {
    vm_addr wanted;
    bool found, saw_nonsense;
};

static bool is_object(vm_addr address) {
    uint64_t header[2];
    return heap_stretch_of(address) && !(address & layout.align_mask) && vm_try_read(address, header, sizeof header) &&
           shape_of(address);
}

static void search_object(void *context, vm_addr object) {
    struct search *search = context;
    search->found |= object == search->wanted;
    search->saw_nonsense |= object && !heap_stretch_of(object);
}

static void search_slot(void *context, vm_addr slot) {
    search_object(context, vm_word(slot));
}

static bool spaces_hold(struct proof *proof) {
    if (!heap_read()) {
        return false;
    }
    for (enum witness i = 0; i < WITNESSES; i++) {
        proof->objects[i] = *handle_slot(proof->handles[i]);
        if (!heap_stretch_of(proof->objects[i])) {
            return false;
        }
    }
    return true;
}

static bool classes_hold(struct proof *proof) {
    struct error ignored;
    if (!fields_complete_layout(&ignored) || !classes_begin() || !classes_refresh()) {
        return false;
    }
    for (enum witness i = 0; i < WITNESSES; i++) {
        const struct shape *shape = shape_if_known(proof->objects[i]);
        if (!shape) {
            return false;
        }
        memcpy(&proof->shapes[i], shape, sizeof *shape);
    }
    return symbol_is(klass_name(shape_klass(&proof->shapes[BYTES])), "[B") &&
           proof->shapes[ARRAY].kind == SHAPE_OBJECT_ARRAY && proof->shapes[REFERENCE].kind == SHAPE_WEAK_REFERENCE &&
           proof->shapes[MIRROR].kind == SHAPE_MIRROR &&
           method_holder(proof->constructor) == shape_klass(&proof->shapes[REFERENCE]);
}

static bool sizes_hold(struct proof *proof) {
    uint32_t fields_end = proof->shapes[MIRROR].base_size;
    if (layout.mirror.size >= fields_end || layout.mirror.klass >= fields_end ||
        layout.mirror.static_count >= fields_end) {
        return false;
    }
    for (enum witness i = 0; i < WITNESSES; i++) {
        if (object_size(proof->objects[i], &proof->shapes[i]) != (uint64_t)proof->sizes[i]) {
            return false;
        }
    }
    return array_length(proof->objects[BYTES]) == BYTE_COUNT;
}

/* Whether each of these references lies within the object and leads to another. Counts those that are not null. */
static bool run_holds(vm_addr object, uint64_t size, struct oop_map run, size_t *count) {
    if (run.offset < layout.key_offset + 4 || run.offset + (uint64_t)run.count * layout.reference_size > size) {
        return false;
    }
    for (size_t i = 0; i < run.count; i++) {
        vm_addr target = reference_at(object + run.offset + i * layout.reference_size);
        if (target && !is_object(target)) {
            return false;
        }
        *count += target != 0;
    }
    return true;
}

static bool references_hold(struct proof *proof) {
    const vm_addr *objects = proof->objects;
    vm_addr elements = objects[ARRAY] + proof->shapes[ARRAY].base_size;
    if (reference_at(elements) != objects[BYTES] ||
        reference_at(elements + 2 * layout.reference_size) != objects[THREAD] ||
        layout.reference.referent >= (uint64_t)proof->sizes[REFERENCE] ||
        reference_at(objects[REFERENCE] + layout.reference.referent) != objects[BYTES]) {
        return false;
    }
    for (enum witness witness = REFERENCE; witness < WITNESSES; witness++) {
        const struct shape *shape = &proof->shapes[witness];
        size_t count = 0;
        for (size_t i = 0; i < shape->map_count; i++) {
            struct oop_map run;
            vm_read((vm_addr)&shape->maps[i], &run, sizeof run);
            if (!run_holds(objects[witness], shape->base_size, run, &count)) {
                return false;
            }
        }
        if (!count) {
            return false;
        }
    }
    size_t count = 0;
    struct oop_map statics = {proof->shapes[MIRROR].base_size, vm_load32(objects[MIRROR] + layout.mirror.static_count)};
    return run_holds(objects[MIRROR], (uint64_t)proof->sizes[MIRROR], statics, &count) && count;
}

static bool loaders_hold(struct proof *proof) {
    vm_addr klass = vm_load64(proof->objects[MIRROR] + layout.mirror.klass);
    struct search search = {.wanted = proof->objects[MIRROR]};
    if (!class_slot(klass) || layout_handle(klass + layout.klass.mirror) != search.wanted) {
        return false;
    }
    vm_addr boot = vm_word(klass + layout.klass.loader_data), data = vm_word(layout.loader_data.head);
    for (int i = 0; data && i < MAX_LOADERS_CHECKED; i++, data = vm_word(data + layout.loader_data.next)) {
        vm_addr loader = layout_handle(data + layout.loader_data.loader);
        if (loader && (data == boot || !is_object(loader) || shape_of(loader)->kind != SHAPE_LOADER)) {
            return false;
        }
    }
    loader_data_visit(boot, search_slot, &search);
    return loader_data_is_known(boot) && search.found && !search.saw_nonsense;
}

static bool threads_hold(struct proof *proof) {
    struct search search = {.wanted = proof->objects[THREAD]};
    threads_visit_roots(search_object, &search);
    return search.found && !search.saw_nonsense;
}

/* Walks from the first witness to its thread's unused buffer, and on past that. */
static bool eden_holds(struct proof *proof) {
    const struct stretch *stretch = heap_stretch_of(proof->objects[BYTES]);
    hole_list holes = {0};
    struct walk walk = {0};
    struct error ignored;
    bool holds = threads_find_holes(&holes) && (holes.count || !vm_flag_is_on("UseTLAB") || heap_counters().all);
    vm_addr from = proof->objects[BYTES];
    if (holds && stretch->kind == STRETCH_EDEN && !heap.eden_has_unknown_holes) {
        VEC_EACH (hole, &holes) {
            if (hole->start >= from && hole->end <= stretch->top && hole->start - from < WALKED_BYTES) {
                walk_add(&walk, stretch, from, hole->start, FIRSTS_NONE, NULL);
                from = hole->end;
            }
        }
        if (stretch->top - from < WALKED_BYTES) {
            walk_add(&walk, stretch, from, stretch->top, FIRSTS_NONE, NULL);
        }
        char last;
        holds = vm_try_read(stretch->top - 1, &last, 1) && walk_run(&walk, NULL, 0, 1, &ignored);
    }
    vec_finish(&holes);
    walk_finish(&walk);
    return holds;
}

static bool counters_hold(struct proof *proof) {
    (void)proof;
    struct gc_counts counts = heap.collector->counts();
    vm_addr full = vm_counter("sun.gc.collector.1.invocations");
    return heap_cause() && heap_cause() < MAX_CAUSE && counts.full <= counts.all &&
           (!full || vm_word(full) == counts.full);
}

static bool check_all(struct proof *proof) {
    static const struct {
        const char *subject;
        bool (*holds)(struct proof *proof);
    } checks[] = {
        {"the heap's spaces", spaces_hold}, {"classes", classes_hold},
        {"object sizes", sizes_hold},       {"references", references_hold},
        {"class loaders", loaders_hold},    {"threads", threads_hold},
        {"allocation buffers", eden_holds}, {"the collection counters", counters_hold},
    };
    if (!layout_read(proof->err) || !heap_open(proof->err) || !threads_open(proof->err)) {
        return false;
    }
    for (size_t i = 0; i < COUNT_OF(checks); i++) {
        if (!checks[i].holds(proof)) {
            return error_set(proof->err, "the JVM's layout of %s is not as its tables say", checks[i].subject);
        }
    }
    return true;
}

static enum safepoint_plan arrive(struct safepoint_task *task) {
    struct proof *proof = (struct proof *)task;
    vm_guard_reads(true);
    proof->passed = check_all(proof);
    vm_guard_reads(false);
    proof->passed = proof->passed && proof->then(proof->err);
    return PLAN_LEAVE;
}

static bool make_witnesses(JNIEnv *jni, struct proof *proof, jobject *objects) {
    jclass object = (*jni)->FindClass(jni, "java/lang/Object");
    jclass reference = object ? (*jni)->FindClass(jni, "java/lang/ref/WeakReference") : NULL;
    proof->constructor = reference ? (*jni)->GetMethodID(jni, reference, "<init>", "(Ljava/lang/Object;)V") : NULL;
    if (!proof->constructor || (*host_jvmti())->GetCurrentThread(host_jvmti(), &objects[THREAD]) != JVMTI_ERROR_NONE ||
        !(objects[MIRROR] = (*jni)->FindClass(jni, "java/lang/Thread")) ||
        !(objects[BYTES] = (*jni)->NewByteArray(jni, BYTE_COUNT)) ||
        !(objects[ARRAY] = (*jni)->NewObjectArray(jni, 3, object, objects[BYTES]))) {
        return false;
    }
    (*jni)->SetObjectArrayElement(jni, objects[ARRAY], 2, objects[THREAD]);
    objects[REFERENCE] =
        (*jni)->ExceptionCheck(jni) ? NULL : (*jni)->NewObject(jni, reference, proof->constructor, objects[BYTES]);
    for (enum witness i = 0; i < WITNESSES && objects[REFERENCE]; i++) {
        proof->handles[i] = (*jni)->NewGlobalRef(jni, objects[i]);
        if (!proof->handles[i] ||
            (*host_jvmti())->GetObjectSize(host_jvmti(), objects[i], &proof->sizes[i]) != JVMTI_ERROR_NONE) {
            return false;
        }
    }
    return objects[REFERENCE] != NULL;
}

bool proof_run(JNIEnv *jni, bool (*then)(struct error *err), struct error *err) {
    struct proof proof = {.task = {.arrive = arrive}, .then = then, .err = err};
    jobject objects[WITNESSES] = {0};
    if ((*jni)->PushLocalFrame(jni, 16) != JNI_OK) {
        (*jni)->ExceptionClear(jni);
        return error_no_memory(err);
    }
    bool ready = make_witnesses(jni, &proof, objects) || error_no_memory(err);
    (*jni)->ExceptionClear(jni);
    (*jni)->PopLocalFrame(jni, NULL);
    bool passed = ready && safepoint_run(&proof.task, err) && proof.passed;
    for (enum witness i = 0; i < WITNESSES && proof.handles[i]; i++) {
        (*jni)->DeleteGlobalRef(jni, proof.handles[i]);
    }
    return passed;
}
