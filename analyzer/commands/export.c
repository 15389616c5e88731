#include "analyzer/destination.h"
#include "analyzer/graph/tree_profile.h"
#include "analyzer/site_profile.h"
#include "analyzer/site_sums.h"
#include "analyzer/terminal.h"
#include "analyzer/trace_events.h"
#include "common/prometheus.h"

#include <unistd.h>

enum target {
    TO_PPROF,
    TO_COLLAPSED,
    TO_TRACE,
    TO_PROMETHEUS,
    TO_NOTHING,
};

static const char *const target_names[TO_NOTHING] = {"pprof", "collapsed", "trace", "prometheus"};

struct export {
    const struct arguments *arguments;
    size_t target;
    struct table_view view;
    struct site_choice choice;
    bool totals, objects;
};

static bool write_profile(const struct export *export, const struct profile *profile, size_t measure, FILE *out,
                          struct error *err) {
    return export->target == TO_PPROF ? profile_write_pprof(profile, out, err)
                                      : profile_write_collapsed(profile, measure, out, err);
}

static bool write_sites(const struct export *export, struct series *series, FILE *out, struct error *err) {
    const struct census *census = sites_read(series, series->chosen, err);
    struct site_profile_options options = {&export->view.filter, export->choice.min_age,
                                           export->target == TO_COLLAPSED};
    struct profile *profile = census ? site_profile_create(census, &options, err) : NULL;
    if (!profile) {
        return false;
    }
    if (census->sites_live_is == QUALITY_KEPT) {
        say("the live figures of this table are kept, so they may include dead objects");
    }
    enum site_measure measure = export->totals ? (export->objects ? ALLOC_OBJECTS : ALLOC_SPACE)
                                               : (export->objects ? INUSE_OBJECTS : INUSE_SPACE);
    bool ok = write_profile(export, profile, measure, out, err);
    profile_destroy(profile);
    return ok;
}

static bool write_dominators(const struct export *export, const struct input *input, FILE *out, struct error *err) {
    if (export->totals || export->choice.min_age) {
        return error_set(err, "%s: a dump has no ages, and no total of allocations", input->name);
    }
    struct dump *dump = dump_create(input, arguments_get(export->arguments, "all-references"), err);
    struct profile *profile = dump ? tree_profile_create(dump, &export->view.filter, err) : NULL;
    enum tree_measure measure = export->objects ? TREE_OBJECTS : TREE_BYTES;
    bool ok = profile && write_profile(export, profile, measure, out, err);
    profile_destroy(profile);
    dump_destroy(dump);
    return ok;
}

static bool write_metrics(const struct export *export, struct series *series, FILE *out, struct error *err) {
    const struct census *census = series_read(series, series->chosen, err);
    return census && (prometheus_print(out, series->tables.items[series->chosen].run, census, &export->view) ||
                      error_errno(err, "cannot write the metrics"));
}

static bool write_target(const struct export *export, struct series *series, FILE *out, struct error *err) {
    switch (export->target) {
    case TO_TRACE:
        return trace_events_write(out, series, &export->view, err);
    case TO_PROMETHEUS:
        return write_metrics(export, series, out, err);
    default:
        return series->source == SOURCE_DUMP ? write_dominators(export, &series->input, out, err)
                                             : write_sites(export, series, out, err);
    }
}

static bool read_options(struct export *export, const struct arguments *arguments, struct error *err) {
    *export =
        (struct export){.arguments = arguments, .target = TO_NOTHING, .objects = arguments_get(arguments, "objects")};
    if (!arguments_choice(arguments, "to", target_names, TO_NOTHING, &export->target, err) ||
        !arguments_view(arguments, &export->view, err) || !site_choice_read(&export->choice, arguments, err) ||
        !site_totals_wanted(arguments, &export->totals, err)) {
        return false;
    }
    if (export->target == TO_PPROF && !arguments_get(arguments, "output") && isatty(STDOUT_FILENO)) {
        return error_set(err, "a pprof profile is binary; name a file with -o");
    }
    return export->target != TO_NOTHING || error_set(err, "export needs --to pprof, collapsed, trace or prometheus");
}

static int run(const struct arguments *arguments, struct error *err) {
    struct export export;
    struct destination destination = {0};
    struct series *series = read_options(&export, arguments, err) ? series_open(arguments->operands[0], err) : NULL;
    bool ok = series && destination_open(&destination, arguments_get(arguments, "output"), arguments->operands, err) &&
              write_target(&export, series, destination.file, err) && destination_commit(&destination, err);
    destination_finish(&destination);
    series_destroy(series);
    return status_of(ok);
}

const struct command command_export = {
    .name = "export",
    .usage = "INPUT --to pprof|collapsed|trace|prometheus -o OUT",
    .summary = "Write a table or a timeline for other tools",
    .details = "pprof and collapsed (for flame graphs) hold allocation sites, or a dump's dominator tree. trace is a\n"
               "timeline for Perfetto, and prometheus is for node_exporter's textfile collector.",
    .min_operands = 1,
    .max_operands = 1,
    .options =
        (const struct command_option[]){
            {"to", 0, "FORMAT", "pprof, collapsed, trace or prometheus"},
            {"output", 'o', "OUT", "The file to write, instead of stdout"},
            {"by", 0, "live|total", "collapsed: weigh what is live (the default), or all that was allocated"},
            {"objects", 0, NULL, "collapsed: count objects, not bytes"},
            {"min-age", 0, "N", "pprof, collapsed: count only objects of at least this age as live"},
            {"all-references", 0, NULL, "pprof, collapsed: in a dump, follow weak and phantom references too"},
            {"top", 0, "N", "trace, prometheus: how many classes (default 20; 0 is all)"},
            {"sort", 0, "COLUMN", "trace, prometheus: what ranks the classes"},
            {"include", 0, "GLOB", "Only classes that match; may repeat"},
            {"exclude", 0, "GLOB", "Leave out classes that match; may repeat"},
            {0},
        },
    .run = run,
};
