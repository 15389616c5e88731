/* The HPROF reader, and everything that runs on what it has accepted. */
#include "analyzer/graph/biggest.h"
#include "analyzer/graph/dump.h"
#include "common/text_dump.h"
#include "tests/fuzz/fuzz.h"

#include <assert.h>
#include <fcntl.h>

static void explain(const struct input *input, bool all_references) {
    struct error err;
    struct dump *dump = dump_create(input, all_references, &err);
    if (!dump) {
        return;
    }
    assert(dump->reachable_bytes <= dump->bytes);
    for (size_t i = 0; i < dump->classes.count && i < 4; i++) {
        const struct dump_class *class = &dump->classes.items[i];
        struct dump_answer answer;
        bool ok = dump_why(dump, class->name, &answer, &err);
        assert(ok && answer.count >= class->count && answer.retained >= class->retained);
    }
    dump_destroy(dump);
}

static void list_objects(const struct input *input) {
    struct error err;
    struct analysis analysis;
    struct biggest biggest = {.top = 8, .filter = &(struct name_filter){.include_count = 0}, .as_outline = true};
    if (analysis_init(&analysis, input, false, &err) && biggest_find(&biggest, &analysis, &err)) {
        VEC_EACH (object, &biggest.objects) {
            uint32_t node = analysis.tree.nodes[object->entry];
            assert(heap_find(analysis.heap, heap_id(analysis.heap, node)) == node);
        }
    }
    biggest_finish(&biggest);
    analysis_finish(&analysis);
}

static void print_references(const struct input *input, bool values) {
    static int nowhere;
    nowhere = nowhere ? nowhere : open("/dev/null", O_WRONLY);
    struct error err;
    struct outlet outlet = OUTLET_INIT(nowhere);
    struct hprof *hprof = hprof_create(input, NULL, &err);
    struct graph_sink *sink = hprof ? text_dump_create(&outlet, values) : NULL;
    if (sink) {
        hprof_visit(hprof, sink, values, &err);
        sink->destroy(sink);
    }
    hprof_destroy(hprof);
}

/* The last byte of the header's time, which means nothing to the reader, chooses what is done. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct input input = {.name = "fuzz", .data = data, .size = size};
    unsigned choice = size > 30 ? data[30] : 0;
    if (choice % 4 < 2) {
        explain(&input, choice & 4);
    } else if (choice % 4 == 2) {
        list_objects(&input);
    } else {
        print_references(&input, choice & 4);
    }
    return 0;
}
