#include "agent/hotspot/graph_source.h"

#include "agent/hotspot/graph_sweep.h"
#include "agent/hotspot/workers.h"

struct writing {
    struct sweep sweep;
    const struct ages *ages;
    struct graph_sink *sink;
    bool values;
    /* A reference needs a closer look if its bits, less the first of these, are not above the second. */
    uint64_t doubtful_from, doubtful_span;
    _Atomic size_t next_piece;
    atomic_bool stopped, out_of_memory;
};

struct writer {
    struct writing *writing;
    struct graph_lane *lane;
    VEC(char) copy;
};

/* Objects that are left out lie close together, where the CDS archive was put. But a guess may have led to a dead
 * object, whose references point anywhere. */
static void find_doubtful_range(struct writing *writing) {
    const object_list *left_out = &writing->sweep.left_out;
    const struct trace *trace = writing->sweep.trace;
    writing->doubtful_from = UINT64_MAX;
    if (memchr(trace->guessed, 1, trace->slot_limit)) {
        writing->doubtful_from = 1;
        writing->doubtful_span = UINT64_MAX - 1;
    } else if (left_out->count) {
        writing->doubtful_from = (left_out->items[0] - layout.reference_base) >> layout.reference_shift;
        writing->doubtful_span = (left_out->items[left_out->count - 1] - left_out->items[0]) >> layout.reference_shift;
    }
}

static inline bool is_doubtful(const struct writing *writing, vm_addr slot, size_t count) {
    bool doubtful = false;
    for (size_t i = 0; i < count; i++) {
        uint64_t bits = layout.reference_size == 4 ? vm_load32(slot + 4 * i) : vm_load64(slot + 8 * i);
        doubtful |= bits - writing->doubtful_from <= writing->doubtful_span;
    }
    return doubtful;
}

/* Whether the object may refer to one that is not in the dump. */
static inline bool may_dangle(const struct writing *writing, vm_addr object, const struct shape *shape) {
    if (shape->kind == SHAPE_OBJECT_ARRAY) {
        return is_doubtful(writing, object + shape->base_size, array_length(object));
    }
    bool doubtful = shape->kind > SHAPE_PRIMITIVE_ARRAY;
    for (size_t i = 0; i < shape->map_count; i++) {
        doubtful |= is_doubtful(writing, object + shape->maps[i].offset, shape->maps[i].count);
    }
    return doubtful;
}

/* Gives the object a copy of its data in which such references are null: those of a weak reference, above all, whose
 * referent nothing else holds. Most objects turn out to need none. */
static bool clear_dangling(struct writer *writer, struct graph_object *object, const struct shape *shape) {
    const struct graph_class *type = object->type;
    vm_addr data = (vm_addr)object->data;
    size_t size = type->element_type ? object->length * layout.reference_size : shape->base_size;
    char *copy = NULL;
    for (size_t i = 0; i < (type->element_type ? object->length : type->field_count); i++) {
        size_t offset = type->element_type ? i * layout.reference_size : type->fields[i].offset;
        vm_addr target =
            type->element_type || type->fields[i].type == GRAPH_REFERENCE ? reference_at(data + offset) : 0;
        if (!target || sweep_is_dumped(&writer->writing->sweep, target)) {
            continue;
        }
        if (!copy) {
            if (!vec_reserve(&writer->copy, size) || !(copy = writer->copy.items)) {
                writer->writing->out_of_memory = true;
                return false;
            }
            object->data = memcpy(copy, vm_pointer(data), size);
        }
        memset(copy + offset, 0, layout.reference_size);
    }
    return true;
}

static bool write_piece(struct writer *writer, const struct piece *piece) {
    const struct writing *writing = writer->writing;
    const struct sweep *sweep = &writing->sweep;
    size_t next_name = sweep_search(&sweep->names, piece->from);
    struct mark_cursor cursor = marks_of(sweep->trace->reached, piece);
    for (vm_addr address; (address = mark_next(&cursor));) {
        __builtin_prefetch(vm_pointer(address + 1024));
        const struct shape *shape = shape_of(address);
        const struct swept_class *type = sweep_class_of(sweep, shape);
        bool is_name = false;
        for (; next_name < sweep->names.count && sweep->names.items[next_name] == address; next_name++) {
            is_name = true;
        }
        if (!type->type || (shape->kind == SHAPE_MIRROR && vm_load64(address + layout.mirror.klass))) {
            continue;
        }
        struct graph_object object = {
            .id = address,
            .size = object_size(address, shape),
            .type = type->type,
            .data = vm_pointer(shape->element_size ? address + shape->base_size : address),
            .length = shape->element_size ? array_length(address) : 0,
            .age = writing->ages ? ages_of(writing->ages, piece->stretch, address) : GRAPH_NONE,
            .is_name = is_name,
        };
        if ((writing->values || is_name) && type->is_string) {
            object.text = sweep_text(sweep, address);
        }
        if ((may_dangle(writing, address, shape) && !clear_dangling(writer, &object, shape)) ||
            !writing->sink->object(writer->lane, &object)) {
            return false;
        }
    }
    return true;
}

static void write_pieces(void *context, size_t worker) {
    (void)worker;
    struct writing *writing = context;
    struct writer writer = {.writing = writing, .lane = writing->sink->lane_create(writing->sink)};
    if (!writer.lane) {
        writing->out_of_memory = true;
        return;
    }
    for (size_t piece; !writing->stopped && (piece = writing->next_piece++) < writing->sweep.pieces.count;) {
        if (!write_piece(&writer, &writing->sweep.pieces.items[piece])) {
            writing->stopped = true;
        }
    }
    writing->sink->lane_destroy(writer.lane);
    vec_finish(&writer.copy);
}

bool graph_source_write(const struct trace *trace, const struct ages *ages, const struct stacks *stacks,
                        struct dump *dump, struct census_orphans orphans, struct error *err) {
    struct writing writing = {
        .sweep = {.trace = trace},
        .ages = dump_has_text(dump) ? ages : NULL,
        .values = dump_has_values(dump),
    };
    struct sweep *sweep = &writing.sweep;
    bool done = sweep_init(sweep, stacks, err) &&
                (writing.sink = dump_open(dump, &sweep->graph, sweep->objects, sweep->bytes, err)) &&
                writing.sink->begin(writing.sink, &sweep->graph, err);
    if (done) {
        find_doubtful_range(&writing);
        workers_run(write_pieces, &writing, sweep->pieces.count);
        done = (!writing.out_of_memory || error_no_memory(err)) && dump_end(dump, writing.sink, orphans, err);
    }
    if (writing.sink) {
        writing.sink->destroy(writing.sink);
    }
    sweep_finish(sweep);
    return done;
}
