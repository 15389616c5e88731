#include "common/prometheus.h"

#include "common/class_sums.h"
#include "common/format.h"
#include "common/text.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

static void print_label(FILE *out, const char *name, const char *value) {
    fprintf(out, ",%s=\"", name);
    for (; *value; value++) {
        if (strchr("\\\"\n", *value)) {
            fputc('\\', out);
        }
        fputc(*value == '\n' ? 'n' : *value, out);
    }
    fputc('"', out);
}

static void print_help(FILE *out, const char *name, const char *help) {
    fprintf(out, "# HELP gcprof_%s %s\n# TYPE gcprof_%s %s\n", name, help, name,
            text_ends_with(name, "_total") ? "counter" : "gauge");
}

/* Leaves the labels open. The pid keeps apart the JVMs whose files one node_exporter gathers. */
static void begin_sample(FILE *out, const char *name, const struct census_run *run) {
    fprintf(out, "gcprof_%s{pid=\"%" PRId64 "\"", name, run->pid);
    print_label(out, "main_class", run->main_class);
}

static void end_sample(FILE *out, double value) {
    fprintf(out, "} %s\n", format_fixed(value, value == floor(value) ? 0 : 6).text);
}

static void print_totals(FILE *out, const struct census_run *run, const struct census *census) {
    const struct census_event *event = &census->event;
    bool has_live = census->live_is != QUALITY_UNKNOWN, has_orphans = census->orphans.is != QUALITY_UNKNOWN;
    const struct {
        const char *name, *help;
        double value; /* Negative when unknown. */
    } metrics[] = {
        {"collections_total", "Collections finished since the JVM started.", (double)event->gen},
        {"table_timestamp_seconds", "When the last table was taken.",
         run->start_ms && event->time_s >= 0 ? (double)run->start_ms / 1000 + event->time_s : -1},
        {"pause_seconds", "Duration of the last collection.", event->pause_ms / 1000},
        {"stop_seconds", "How long gcprof stopped the application for the last table.", event->gcprof_ms / 1000},
        {"heap_used_bytes", "Heap in use after the last collection.", (double)event->heap_after},
        {"heap_max_bytes", "Largest size of the heap.", run->heap_max ? (double)run->heap_max : -1},
        {"live_objects", "Objects that survived the last collection.", has_live ? (double)census->live : -1},
        {"live_bytes", "Their shallow size.", has_live ? (double)census->bytes : -1},
        {"orphaned_objects", "Unreachable objects at the last walk.",
         has_orphans ? (double)census->orphans.objects : -1},
        {"orphaned_bytes", "Their shallow size.", has_orphans ? (double)census->orphans.bytes : -1},
        {"lost_tables_total", "Tables lost to a slow or full disk.", (double)census->lost_tables},
    };
    for (size_t i = 0; i < COUNT_OF(metrics); i++) {
        if (metrics[i].value >= 0) {
            print_help(out, metrics[i].name, metrics[i].help);
            begin_sample(out, metrics[i].name, run);
            end_sample(out, metrics[i].value);
        }
    }
    print_help(out, "live_quality_info", "How good the live figures are. Those that are kept are upper bounds.");
    begin_sample(out, "live_quality_info", run);
    print_label(out, "quality", quality_names[census->live_is]);
    end_sample(out, 1);
}

enum class_metric {
    METRIC_OBJECTS,
    METRIC_BYTES,
    METRIC_ALLOCATED,
    METRIC_AGE,
    METRIC_GENS,
    METRIC_COUNT,
};

static const struct {
    const char *name, *help;
} class_metrics[METRIC_COUNT] = {
    {"class_live_objects", "Instances that survived the last collection."},
    {"class_live_bytes", "Shallow size of the live instances."},
    {"class_allocated_objects_total", "Instances allocated since gcprof started."},
    {"class_age_collections", "Mean number of collections that the live instances have survived."},
    {"class_generations", "How many different ages are alive."},
};

static void print_class_metric(FILE *out, const struct census_run *run, const struct census *census,
                               const struct census_row *row, enum class_metric metric) {
    enum quality age_is = row->live ? row->age_is : QUALITY_UNKNOWN;
    const enum quality qualities[METRIC_COUNT] = {row->live_is, row->live_is, row->total_is, age_is, age_is};
    const double values[METRIC_COUNT] = {(double)row->live, (double)row->bytes, (double)row->total,
                                         census_age(census, row->birth), row->gens};
    if (qualities[metric] != QUALITY_UNKNOWN) {
        begin_sample(out, class_metrics[metric].name, run);
        print_label(out, "class", row->name);
        end_sample(out, values[metric]);
    }
}

/* As labels of the figures themselves, qualities would break each series whenever they change. */
static void print_class_qualities(FILE *out, const struct census_run *run, const struct census_row *row) {
    begin_sample(out, "class_quality_info", run);
    print_label(out, "class", row->name);
    print_label(out, "live_is", quality_names[row->live_is]);
    print_label(out, "total_is", quality_names[row->total_is]);
    print_label(out, "age_is", quality_names[row->age_is]);
    end_sample(out, 1);
}

static void print_classes(FILE *out, const struct census_run *run, const struct census *census,
                          const struct census_row *const *rows, size_t count) {
    for (enum class_metric metric = 0; metric < METRIC_COUNT; metric++) {
        print_help(out, class_metrics[metric].name, class_metrics[metric].help);
        for (size_t i = 0; i < count; i++) {
            print_class_metric(out, run, census, rows[i], metric);
        }
    }
    print_help(out, "class_quality_info", "How good each figure of the class is.");
    for (size_t i = 0; i < count; i++) {
        print_class_qualities(out, run, rows[i]);
    }
}

/* Classes of one key are one series: labels must be unique, and must not change with each restart. */
bool prometheus_print(FILE *out, const struct census_run *run, const struct census *census,
                      const struct table_view *view) {
    struct class_sums sums = {0};
    size_t count = 0;
    const struct census_row **rows = class_sums_select(&sums, census, view, &count);
    bool ok = rows != NULL;
    if (ok) {
        print_totals(out, run, census);
        print_classes(out, run, census, rows, count);
    }
    free(rows);
    class_sums_finish(&sums);
    return ok && !ferror(out);
}
