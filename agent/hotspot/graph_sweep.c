#include "agent/hotspot/graph_sweep.h"

#include "agent/hotspot/threads.h"
#include "agent/hotspot/workers.h"

#define PIECE_BYTES ((vm_addr)1 << 20)

/* The few objects that need more than to be written: threads, enum constants, stack chunks, and those left out. */
struct findings {
    _Alignas(64) object_list notable;
    uint64_t objects, bytes;
    bool out_of_memory;
};

struct survey {
    struct findings findings[MAX_WORKERS];
    struct sweep *sweep;
    _Atomic size_t next_piece;
    struct map chunk_owners;   /* From a stack chunk to its thread's id. */
    struct reported_root root; /* What `add_root` adds, but for the object. */
    bool out_of_memory;
};

static int compare_addresses(const void *left, const void *right) {
    return COMPARE(*(const vm_addr *)left, *(const vm_addr *)right);
}

size_t sweep_search(const object_list *list, vm_addr address) {
    size_t low = 0;
    for (size_t high = list->count; low < high;) {
        size_t middle = (low + high) / 2;
        if (list->items[middle] < address) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

bool sweep_is_dumped(const struct sweep *sweep, vm_addr address) {
    size_t place = sweep_search(&sweep->left_out, address);
    return is_reached(sweep->trace->reached, address) &&
           (place == sweep->left_out.count || sweep->left_out.items[place] != address);
}

struct graph_text sweep_text(const struct sweep *sweep, vm_addr string) {
    mark_bitmap reached = sweep->trace->reached;
    bool is_string = is_reached(reached, string) && sweep_class_of(sweep, shape_of(string))->is_string;
    vm_addr array = is_string ? reference_at(string + sweep->classes.string_value) : 0;
    const struct shape *shape = is_reached(reached, array) ? shape_of(array) : NULL;
    if (!shape || shape->element_size != 1) {
        return (struct graph_text){0};
    }
    bool wide = vm_u8(string + sweep->classes.string_coder);
    return (struct graph_text){vm_pointer(array + shape->base_size), array_length(array) >> wide,
                               wide ? GRAPH_UTF16 : GRAPH_LATIN1};
}

static bool cut_pieces(struct sweep *sweep) {
    for (const struct stretch *stretch = heap.stretches; stretch < heap.stretches + heap.count; stretch++) {
        bool has_objects = stretch->kind != STRETCH_FREE && stretch->kind != STRETCH_HUMONGOUS_TAIL;
        for (vm_addr from = stretch->bottom; has_objects && from < stretch->top; from += PIECE_BYTES) {
            vm_addr to = stretch->top - from < PIECE_BYTES ? stretch->top : from + PIECE_BYTES;
            if (!vec_push(&sweep->pieces, (struct piece){stretch, from, to})) {
                return false;
            }
        }
    }
    return true;
}

/* The mirror of a primitive type has no Klass, and is an object like any other. */
static bool is_left_out(const struct sweep *sweep, vm_addr object, const struct shape *shape) {
    return !sweep_class_of(sweep, shape)->type ||
           (shape->kind == SHAPE_MIRROR && vm_load64(object + layout.mirror.klass) &&
            !class_table_find(&sweep->classes.table, object));
}

static void survey_pieces(void *context, size_t worker) {
    struct survey *survey = context;
    const struct sweep *sweep = survey->sweep;
    struct findings *findings = &survey->findings[worker];
    for (size_t piece; (piece = survey->next_piece++) < sweep->pieces.count;) {
        struct mark_cursor cursor = marks_of(sweep->trace->reached, &sweep->pieces.items[piece]);
        for (vm_addr object; (object = mark_next(&cursor));) {
            __builtin_prefetch(vm_pointer(object + 1024));
            const struct shape *shape = shape_of(object);
            const struct swept_class *type = sweep_class_of(sweep, shape);
            if (!type->type || type->name_offset || shape->kind >= SHAPE_MIRROR) {
                findings->out_of_memory |= !vec_push(&findings->notable, object);
            }
            findings->objects++;
            findings->bytes += shape ? object_size(object, shape) : 0;
        }
    }
}

static vm_addr follow(const struct sweep *sweep, vm_addr object, const char *owner, const char *name) {
    const struct graph_class *type =
        is_reached(sweep->trace->reached, object) ? sweep_class_of(sweep, shape_of(object))->type : NULL;
    const struct graph_field *field = type ? graph_find_field(type, owner, name) : NULL;
    return field ? reference_at(object + field->offset) : 0;
}

static bool note_chunks(struct survey *survey, vm_addr thread, int64_t tid) {
    const struct sweep *sweep = survey->sweep;
    vm_addr continuation = follow(sweep, thread, "java/lang/VirtualThread", "cont");
    for (vm_addr chunk = follow(sweep, continuation, "jdk/internal/vm/Continuation", "tail");
         chunk && !map_find(&survey->chunk_owners, chunk);
         chunk = follow(sweep, chunk, "jdk/internal/vm/StackChunk", "parent")) {
        uint64_t *owner = map_insert(&survey->chunk_owners, chunk);
        if (!owner) {
            return false;
        }
        *owner = (uint64_t)tid;
    }
    return true;
}

static bool note_object(struct survey *survey, vm_addr object) {
    struct sweep *sweep = survey->sweep;
    const struct shape *shape = shape_of(object);
    const struct swept_class *type = sweep_class_of(sweep, shape);
    if (is_left_out(sweep, object, shape)) {
        return vec_push(&sweep->left_out, object);
    }
    vm_addr string = type->name_offset ? reference_at(object + type->name_offset) : 0;
    struct graph_text name = sweep_text(sweep, string);
    if (name.data && !(vec_push(&sweep->names, string) &&
                       vec_push(&sweep->names, reference_at(string + sweep->classes.string_value)))) {
        return false;
    }
    struct graph_object thread = {.id = object, .type = type->type, .data = vm_pointer(object)};
    struct root_table *roots = &sweep->roots;
    return !type->is_thread ||
           (root_table_add_thread(roots, &sweep->graph.encoding, &thread, &name) &&
            note_chunks(survey, object, roots->reported_threads.items[roots->reported_threads.count - 1].tid));
}

static void add_root(void *context, vm_addr object) {
    struct survey *survey = context;
    survey->root.id = object;
    if (sweep_is_dumped(survey->sweep, object) && !vec_push(&survey->sweep->roots.reported_roots, survey->root)) {
        survey->out_of_memory = true;
    }
}

/* HPROF has no place in an object for what a stack chunk's frames hold, so those are roots of the virtual thread. */
static void add_chunk_roots(struct survey *survey, const object_list *objects) {
    VEC_EACH (object, objects) {
        const struct shape *shape = shape_of(*object);
        if (shape && shape->kind == SHAPE_CHUNK) {
            const uint64_t *owner = map_find(&survey->chunk_owners, *object);
            survey->root = (struct reported_root){.kind = JVMTI_HEAP_REFERENCE_STACK_LOCAL};
            survey->root.tid = owner ? (int64_t)*owner : 0;
            chunk_visit(*object, shape, add_root, survey);
        }
    }
}

static void add_roots(struct survey *survey) {
    VEC_EACH (root, survey->sweep->trace->roots) {
        survey->root =
            (struct reported_root){0, root->thread_id, root->method, root->location, root->depth, root->kind};
        add_root(survey, root->object);
    }
    survey->root = (struct reported_root){.kind = JVMTI_HEAP_REFERENCE_OTHER};
    threads_visit_roots(add_root, survey);
    for (size_t i = 0; i < MAX_WORKERS; i++) {
        add_chunk_roots(survey, &survey->findings[i].notable);
    }
}

static bool survey_heap(struct sweep *sweep) {
    struct survey survey = {.sweep = sweep};
    workers_run(survey_pieces, &survey, sweep->pieces.count);
    for (struct findings *findings = survey.findings; findings < survey.findings + MAX_WORKERS; findings++) {
        sweep->objects += findings->objects;
        sweep->bytes += findings->bytes;
        survey.out_of_memory |= findings->out_of_memory;
        VEC_EACH (object, &findings->notable) {
            survey.out_of_memory |= !note_object(&survey, *object);
        }
    }
    vec_sort(&sweep->names, compare_addresses);
    vec_sort(&sweep->left_out, compare_addresses);
    add_roots(&survey);
    for (size_t i = 0; i < MAX_WORKERS; i++) {
        vec_finish(&survey.findings[i].notable);
    }
    map_finish(&survey.chunk_owners);
    VEC_EACH (field, &sweep->classes.table.statics) {
        field->bits = field->type != GRAPH_REFERENCE || sweep_is_dumped(sweep, field->bits) ? field->bits : 0;
    }
    return !survey.out_of_memory;
}

bool sweep_init(struct sweep *sweep, const struct stacks *stacks, struct error *err) {
    sweep->graph.encoding = (struct graph_encoding){
        .base = layout.reference_base,
        .shift = (unsigned)layout.reference_shift,
        .reference_size = (unsigned)layout.reference_size,
    };
    return swept_classes_init(&sweep->classes, sweep->trace->reached, &sweep->graph, err) &&
           ((cut_pieces(sweep) && survey_heap(sweep) &&
             root_table_build(&sweep->roots, stacks, swept_classes_describe_frame, &sweep->classes, &sweep->graph)) ||
            error_no_memory(err));
}

void sweep_finish(struct sweep *sweep) {
    swept_classes_finish(&sweep->classes);
    root_table_finish(&sweep->roots);
    vec_finish(&sweep->pieces);
    vec_finish(&sweep->names);
    vec_finish(&sweep->left_out);
}
