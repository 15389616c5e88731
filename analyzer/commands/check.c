#include "analyzer/leaks/growth_limits.h"
#include "analyzer/leaks/investigate.h"
#include "analyzer/leaks/print.h"

static int judge(struct inquiry *inquiry, const struct growth_limits *limits, const struct arguments *arguments,
                 struct error *err) {
    if (limits->all.count == 0) {
        return inquiry->outcome == OUTCOME_LEAK      ? STATUS_CHECK_FAILED
               : inquiry->outcome == OUTCOME_HEALTHY ? STATUS_OK
                                                     : STATUS_NO_EVIDENCE;
    }
    /* Two tables are enough for a limit, so a limit that holds passes a run that is too short for a verdict. */
    FILE *out = arguments->format == FORMAT_TEXT ? stdout : stderr;
    enum exit_status status = growth_limits_check(limits, inquiry, &arguments->filter, out, err);
    if (status == STATUS_ERROR) {
        return status;
    }
    return inquiry->outcome == OUTCOME_LEAK ? STATUS_CHECK_FAILED : (int)status;
}

static int check_run(const struct arguments *arguments, struct error *err) {
    struct growth_limits limits;
    struct inquiry inquiry = {0};
    int status = STATUS_ERROR;
    if (growth_limits_parse(&limits, arguments, err) && investigate(&inquiry, arguments, err) &&
        inquiry_print(&inquiry, arguments, err)) {
        status = judge(&inquiry, &limits, arguments, err);
    }
    inquiry_finish(&inquiry);
    growth_limits_finish(&limits);
    return status;
}

static const struct command_option options[] = {
    {"max-growth", 0, "[CLASS=]SIZE",
     "Also fail if the heap, or a class that matches the glob, grows by more; may repeat"},
    {0},
};

const struct command command_check = {
    .name = "check",
    .usage = "INPUT...",
    .summary = "Fail on a leak, or on growth past a limit",
    .details = "Exits with 0 if all is well, 1 on a leak or too much growth, and 3 if there is too little evidence.\n"
               "--max-growth compares the first and last reachable table, or the two that A@N B@N pick.\n"
               "--exclude accepts a suspect that is known to be harmless.",
    .min_operands = 1,
    .max_operands = ANY_NUMBER,
    .options = options,
    .prints_table = true,
    .run = check_run,
};
