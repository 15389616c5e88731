#include "analyzer/command.h"
#include "analyzer/readers/hprof.h"
#include "common/text_dump.h"

#include <unistd.h>

static bool print_dump(const struct input *input, bool values, struct error *err) {
    struct hprof *hprof = hprof_create(input, NULL, err);
    if (!hprof) {
        return error_prefix(err, "%s", input->name);
    }
    struct outlet outlet = OUTLET_INIT(STDOUT_FILENO);
    struct graph_sink *sink = text_dump_create(&outlet, values);
    bool ok = sink ? hprof_visit(hprof, sink, values, err) : error_no_memory(err);
    if (sink) {
        sink->destroy(sink);
    }
    if (ok) {
        hprof_say_remark(hprof);
    }
    hprof_destroy(hprof);
    return ok;
}

static int run(const struct arguments *arguments, struct error *err) {
    struct input input = {0};
    bool ok = input_open(&input, arguments->operands[0], err) &&
              print_dump(&input, arguments_get(arguments, "values") != NULL, err);
    input_close(&input);
    return status_of(ok);
}

const struct command command_refs = {
    .name = "refs",
    .usage = "DUMP",
    .summary = "The text reference dump of an HPROF file",
    .min_operands = 1,
    .max_operands = 1,
    .options =
        (const struct command_option[]){
            {"values", 0, NULL, "Also print primitive values and the text of strings, which may be secrets"},
            {0},
        },
    .run = run,
};
