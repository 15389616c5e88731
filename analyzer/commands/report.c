#include "analyzer/destination.h"
#include "analyzer/leaks/investigate.h"
#include "analyzer/report/data.h"

/* What the runs' figures may take. With the scripts and a dump's tree, that keeps a page under 5 MB. */
#define DATA_BUDGET 3500000

/* Made by analyzer/report/embed.py. */
extern const unsigned char page_before_data[], page_after_data[];

/* The data stands in a script element, which a "<" in a name could end. In JSON it occurs only inside strings. */
static int write_escaped(const char *text, size_t size, void *out) {
    for (size_t i = 0; i < size; i++) {
        if (text[i] == '<') {
            fputs("\\u003c", out);
        } else {
            putc_unlocked(text[i], out);
        }
    }
    return 0;
}

static json_t *describe(struct inquiry *inquiry, struct error *err) {
    json_t *runs = json_array();
    bool dump_alone = inquiry->timelines.dump && inquiry->timelines.inputs.count == 1;
    for (size_t i = 0; !dump_alone && i < inquiry->summaries.count; i++) {
        json_t *run = report_run(inquiry, &inquiry->summaries.items[i], DATA_BUDGET / inquiry->summaries.count, err);
        if (!run) {
            json_decref(runs);
            return NULL;
        }
        report_append(&runs, run);
    }
    json_t *data = json_pack("{ss so so}", "version", GCPROF_VERSION, "runs", runs, "dump",
                             inquiry->dump ? report_dump(inquiry->dump) : json_null());
    if (!data) {
        error_no_memory(err);
    }
    return data;
}

static bool write_page(struct inquiry *inquiry, FILE *out, struct error *err) {
    json_t *data = describe(inquiry, err);
    if (!data) {
        return false;
    }
    fputs((const char *)page_before_data, out);
    int failed = json_dump_callback(data, write_escaped, out, JSON_COMPACT | JSON_REAL_PRECISION(12));
    fputs((const char *)page_after_data, out);
    json_decref(data);
    return !failed || error_no_memory(err);
}

static int report_command_run(const struct arguments *arguments, struct error *err) {
    const char *path = arguments_get(arguments, "output");
    if (!path) {
        return status_of(error_set(err, "report needs -o FILE.html"));
    }
    struct destination destination = {0};
    struct inquiry inquiry = {0};
    bool done = destination_open(&destination, path, arguments->operands, err) &&
                investigate(&inquiry, arguments, err) && inquiry_load_dump(&inquiry, err) &&
                write_page(&inquiry, destination.file, err) && destination_commit(&destination, err);
    destination_finish(&destination);
    inquiry_finish(&inquiry);
    return status_of(done);
}

static const struct command_option options[] = {
    {"output", 'o', "FILE.html", "Where the page goes"},
    {0},
};

const struct command command_report = {
    .name = "report",
    .usage = "INPUT... -o FILE.html",
    .summary = "Write one self-contained HTML page",
    .details = "It takes the same inputs as `leaks`. For a dump it shows what retains the memory.",
    .min_operands = 1,
    .max_operands = ANY_NUMBER,
    .options = options,
    .run = report_command_run,
};
