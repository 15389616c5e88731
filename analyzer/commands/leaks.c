#include "analyzer/leaks/investigate.h"
#include "analyzer/leaks/print.h"

static int leaks_run(const struct arguments *arguments, struct error *err) {
    struct inquiry inquiry;
    bool done = investigate(&inquiry, arguments, err) && inquiry_print(&inquiry, arguments, err);
    inquiry_finish(&inquiry);
    return status_of(done);
}

const struct command command_leaks = {
    .name = "leaks",
    .usage = "INPUT...",
    .summary = "Name what is leaking, with the evidence",
    .details = "The parts of a recording count as one run, and so do histograms in the order given.\n"
               "Add an HPROF dump of the same JVM to see what holds each suspect.",
    .min_operands = 1,
    .max_operands = ANY_NUMBER,
    .prints_table = true,
    .run = leaks_run,
};
