#include "agent/dump.h"

#include "agent/output.h"
#include "common/clock.h"
#include "common/format.h"
#include "common/graph_tee.h"
#include "common/hprof_writer.h"
#include "common/text_dump.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* No record of an object is shorter than this, in either format. */
#define OBJECT_BYTES_MIN 18

struct target {
    struct draft draft;
    enum file_kind kind;
    bool publish; /* Otherwise it only carries the text to `output_dump`. */
    struct outlet outlet;
};

struct dump {
    struct target *targets[DUMP_MAX_DESCRIPTORS];
    size_t target_count;
    struct target *shared_text; /* The one of them that `output_dump` gets, or NULL. */
    bool values, due;
    uint64_t gen, skipped;
    enum census_kind kind;
    int64_t start_ns, wall_ms;
    atomic_bool *whole; /* In memory that is shared with a child. */
    struct path *written;
};

static struct {
    atomic_uint open; /* Dumps that are due or created, and not yet finished. */
    _Atomic uint64_t made, last_gen;
    _Atomic uint64_t skipped, skipped_before_due;
} schedule;

bool dump_is_due(uint64_t gen) {
    const struct options *options = options_current();
    /* A pause may hold two collections, and a longer step means that gcprof was not looking. */
    uint64_t last = atomic_exchange(&schedule.last_gen, gen), every = options->every ? options->every : 1;
    last = gen - last <= 2 ? last : gen - 1;
    if (!options->dump || gen / every == last / every || (options->limit && schedule.made >= options->limit)) {
        return false;
    }
    if (!atomic_compare_exchange_strong(&schedule.open, &(unsigned){0}, 1)) {
        schedule.skipped += gen / every - last / every;
        return false;
    }
    schedule.made++;
    schedule.skipped_before_due = atomic_exchange(&schedule.skipped, 0);
    return true;
}

void dump_reset_limit(void) {
    schedule.made = 0;
}

static void destroy(struct dump *dump) {
    for (size_t i = 0; dump && i < dump->target_count; i++) {
        draft_finish(&dump->targets[i]->draft);
        free(dump->targets[i]);
    }
    if (dump) {
        munmap(dump->whole, sizeof *dump->whole);
    }
    free(dump);
    schedule.open--;
}

static struct dump *create(uint64_t gen, enum census_kind kind, struct error *err) {
    struct dump *dump = malloc(sizeof *dump);
    void *whole =
        dump ? mmap(NULL, sizeof *dump->whole, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0) : MAP_FAILED;
    if (whole == MAP_FAILED) {
        free(dump);
        error_no_memory(err);
        return NULL;
    }
    *dump = (struct dump){.values = options_current()->values, .gen = gen, .kind = kind, .whole = whole};
    dump->start_ns = clock_ns();
    dump->wall_ms = clock_wall_ms();
    return dump;
}

static bool add_target(struct dump *dump, const char *path, bool publish, struct error *err) {
    if (file_is_stream(path)) {
        return error_set(err, "cannot write a dump to %.300s: it is not a regular file", path);
    }
    struct target *target = calloc(1, sizeof *target);
    if (!target) {
        return error_no_memory(err);
    }
    dump->targets[dump->target_count++] = target;
    target->kind = publish ? file_kind(path) : FILE_TEXT;
    target->publish = publish;
    return draft_init(&target->draft, path, S_IRUSR | S_IWUSR, err);
}

struct dump *dump_create(const char *path, uint64_t gen, struct error *err) {
    struct path name;
    schedule.open++;
    struct dump *dump = create(gen, KIND_REQUEST, err);
    if (!dump || !file_expand(&name, path, gen, err) || !add_target(dump, name.text, true, err)) {
        destroy(dump);
        return NULL;
    }
    return dump;
}

/* The text waits on the disk where it is going, since the folder for temporary files is often small, or is memory. */
static bool add_shared_text(struct dump *dump, const struct options *options, struct error *err) {
    for (size_t i = 0; i < dump->target_count; i++) {
        if (dump->targets[i]->kind == FILE_TEXT) {
            dump->shared_text = dump->targets[i];
            return true;
        }
    }
    struct path path;
    const char *folder = getenv("TMPDIR");
    snprintf(path.text, sizeof path.text, "%s/gcprof-dump", folder && *folder ? folder : "/tmp");
    for (size_t i = 0; i < options->file_count; i++) {
        const char *name = options->files[i];
        if (file_kind(name) == FILE_TEXT && !file_is_stream(name) && !file_expand(&path, name, dump->gen, err)) {
            return false;
        }
    }
    bool added = add_target(dump, path.text, false, err);
    dump->shared_text = added ? dump->targets[dump->target_count - 1] : NULL;
    return added;
}

static bool add_configured_targets(struct dump *dump, struct error *err) {
    const struct options *options = options_current();
    for (size_t i = 0; i < options->file_count; i++) {
        const char *name = options->files[i];
        enum file_kind kind = file_kind(name);
        bool own = kind == FILE_HPROF || kind == FILE_HPROF_GZ || (kind == FILE_TEXT && !output_shares(options, name));
        struct path path;
        if (own && !(file_expand(&path, name, dump->gen, err) && add_target(dump, path.text, true, err))) {
            return false;
        }
    }
    return (!output_takes_dumps() || add_shared_text(dump, options, err)) &&
           (dump->target_count > 0 || error_set(err, "no file= option names a text or HPROF file"));
}

static void say_failure(uint64_t gen, const struct error *err) {
    output_say("no dump after GC %" PRIu64 ": %s", gen, err->text);
}

struct dump *dump_create_due(uint64_t gen, enum census_kind kind) {
    struct error err;
    struct dump *dump = create(gen, kind, &err);
    if (!dump || !add_configured_targets(dump, &err)) {
        say_failure(gen, &err);
        destroy(dump);
        return NULL;
    }
    dump->due = true;
    dump->skipped = schedule.skipped_before_due;
    return dump;
}

void dump_tell_name(struct dump *dump, struct path *written) {
    dump->written = written;
}

size_t dump_descriptors(const struct dump *dump, int descriptors[DUMP_MAX_DESCRIPTORS]) {
    for (size_t i = 0; i < dump->target_count; i++) {
        descriptors[i] = dump->targets[i]->draft.fd;
    }
    return dump->target_count;
}

bool dump_has_values(const struct dump *dump) {
    return dump->values;
}

bool dump_has_text(const struct dump *dump) {
    bool has_text = false;
    for (size_t i = 0; i < dump->target_count; i++) {
        has_text |= dump->targets[i]->kind == FILE_TEXT;
    }
    return has_text;
}

static bool has_room(int fd, uint64_t bytes, struct error *err) {
    return bytes <= file_room(fd) || error_set(err, "the disk has no room for the dump");
}

/* A dump that cannot fit is refused before it takes any space. One that merely might not fit finds out as it goes. */
static bool prepare(struct target *target, bool values, uint64_t objects, uint64_t bytes, struct error *err) {
    int fd = target->draft.fd;
    target->outlet = (struct outlet)OUTLET_INIT(fd);
    target->outlet.gzip = target->kind == FILE_HPROF_GZ;
    target->outlet.is_new_file = true;
    target->outlet.has_room = has_room;
    /* On ext4, closing a file that was ever truncated to nothing first sends all of it to the disk. */
    if (lseek(fd, 0, SEEK_END) != 0 && (ftruncate(fd, 0) != 0 || lseek(fd, 0, SEEK_SET) != 0)) {
        return error_errno(err, "cannot write the dump");
    }
    uint64_t least = objects * OBJECT_BYTES_MIN, room = file_room(fd);
    least = values && bytes / 2 > least ? bytes / 2 : least;
    return target->outlet.gzip || least <= room ||
           error_set(err, "the disk has no room for the dump, which needs over %s; %s can be spared",
                     format_size(least).text, format_size(room).text);
}

struct graph_sink *dump_open(struct dump *dump, struct graph *graph, uint64_t objects, uint64_t bytes,
                             struct error *err) {
    graph->has_gen = true;
    graph->gen = dump->gen;
    graph->kind = dump->kind;
    graph->skipped = dump->skipped;
    graph->wall_ms = dump->wall_ms;
    *dump->whole = false;
    for (size_t i = 0; i < dump->target_count; i++) {
        if (!prepare(dump->targets[i], dump->values, objects, bytes, err)) {
            return NULL;
        }
    }
    struct graph_sink *all = NULL;
    for (size_t i = 0; i < dump->target_count; i++) {
        struct target *target = dump->targets[i];
        bool is_hprof = target->kind == FILE_HPROF || target->kind == FILE_HPROF_GZ;
        struct graph_sink *sink = (is_hprof ? hprof_writer_create : text_dump_create)(&target->outlet, dump->values);
        all = i == 0 ? sink : graph_tee_create(all, sink);
        if (!all) {
            error_no_memory(err);
            break;
        }
    }
    return all;
}

bool dump_end(struct dump *dump, struct graph_sink *sink, struct census_orphans orphans, struct error *err) {
    struct graph_ending ending = {.duration_ms = (double)(clock_ns() - dump->start_ns) / NS_PER_MS, .orphans = orphans};
    *dump->whole = sink->end(sink, &ending, err);
    return *dump->whole;
}

static bool publish(struct dump *dump, struct error *err) {
    bool published = true;
    for (size_t i = 0; i < dump->target_count; i++) {
        published &= !dump->targets[i]->publish || draft_publish(&dump->targets[i]->draft, err);
    }
    if (dump->shared_text) {
        output_dump(dump->shared_text->draft.fd, dump->gen);
    }
    if (dump->written) {
        *dump->written = dump->targets[0]->draft.path;
    }
    return published;
}

/* HPROF has no place for what a text dump says in its heading. */
static void say_notes(const struct dump *dump) {
    if (dump->skipped && !dump_has_text(dump)) {
        output_say("skipped %" PRIu64 " collection%s before the dump after GC %" PRIu64
                   ", while the previous dump was written",
                   dump->skipped, dump->skipped == 1 ? "" : "s", dump->gen);
    }
}

bool dump_finish(struct dump *dump, const struct error *failure, struct error *err) {
    if (failure) {
        *err = *failure;
    }
    bool done = !failure && (*dump->whole || error_set(err, "the dump was cut short")) && publish(dump, err);
    if (dump->due && !done) {
        say_failure(dump->gen, err);
    } else if (dump->due) {
        say_notes(dump);
    }
    destroy(dump);
    return done;
}
