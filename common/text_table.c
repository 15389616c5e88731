#include "common/text_table.h"

#include "common/class_name.h"
#include "common/format.h"
#include "common/names.h"
#include "common/stack_text.h"

#include <inttypes.h>
#include <string.h>

#define FIGURES 6
#define GAP 2
#define TOP_SITES 5
#define LARGE_FRAMES 16
/* What Gen and the figures take in a large heap. Names get the rest of the width, so that a class is spelled alike in
 * every table. Only where that would leave less than NARROW_NAMES do they take all that the figures at hand leave. */
#define USUAL_FIGURES_WIDTH 66
#define NARROW_NAMES 40

struct line {
    char *name;
    struct figure figures[FIGURES];
};

struct layout {
    struct line *lines; /* One per row shown. */
    size_t line_count;
    struct line rest; /* The rows not shown, if it has a name. */
    size_t gen_width, name_width, widths[FIGURES];
};

static const struct line titles = {"Type", {{"Total"}, {"New"}, {"Live"}, {"Bytes"}, {"Avg.age"}, {"Gens"}}};

static size_t larger(size_t a, size_t b) {
    return a > b ? a : b;
}

static size_t width_of(const struct table_view *view) {
    return view->width ? view->width : INT32_MAX;
}

static struct figure count_figure(uint64_t count, enum quality is) {
    return format_marked(is == QUALITY_ESTIMATE ? format_short_count(count) : format_count(count), is);
}

/* "kept" is said once for the table, so only a row that is kept in a table that is not needs a mark. */
static struct figure live_figure(struct figure figure, enum quality is, const struct census *census) {
    struct figure marked = format_marked(figure, is);
    if (is == QUALITY_KEPT && census->live_is != QUALITY_KEPT) {
        snprintf(marked.text, sizeof marked.text, "<%.38s", figure.text);
    }
    return marked;
}

static struct line line_of(const struct census *census, const struct census_row *row) {
    struct line line = {.figures = {
                            count_figure(row->total, row->total_is),
                            count_figure(row->new_count, row->new_is),
                            live_figure(format_count(row->live), row->live_is, census),
                            live_figure(format_size(row->bytes), row->live_is, census),
                            {"-"},
                            {"-"},
                        }};
    if (row->live) {
        line.figures[4] = format_marked(format_fixed(census_age(census, row->birth), 2), row->age_is);
        line.figures[5] =
            format_marked(format_count(row->gens), row->age_is == QUALITY_ESTIMATE ? QUALITY_EXACT : row->age_is);
    }
    return line;
}

static bool describe_rest(struct layout *layout, const struct census *census, const struct census_row *const *shown) {
    uint64_t live = census->live, bytes = census->bytes;
    for (size_t i = 0; i < layout->line_count; i++) {
        live -= shown[i]->live < live ? shown[i]->live : live;
        bytes -= shown[i]->bytes < bytes ? shown[i]->bytes : bytes;
    }
    size_t more = census->row_count - layout->line_count + census->unlisted_rows;
    if (!more) {
        return true;
    }
    char name[64];
    snprintf(name, sizeof name, "(%s more type%s)", format_count(more).text, more == 1 ? "" : "s");
    layout->rest.figures[2] = format_marked(format_count(live), census->live_is);
    layout->rest.figures[3] = format_marked(format_size(bytes), census->live_is);
    layout->rest.name = strdup(name);
    return layout->rest.name != NULL;
}

/* Sets the widths of Gen and the figures, and returns what they leave for names. */
static size_t measure(struct layout *layout, const struct census *census, size_t width) {
    layout->gen_width = larger(strlen("Gen"), (size_t)snprintf(NULL, 0, "%" PRIu64, census->event.gen));
    size_t used = layout->gen_width + GAP;
    for (size_t column = 0; column < FIGURES; column++) {
        size_t widest = larger(strlen(titles.figures[column].text), strlen(layout->rest.figures[column].text));
        for (size_t i = 0; i < layout->line_count; i++) {
            widest = larger(widest, strlen(layout->lines[i].figures[column].text));
        }
        layout->widths[column] = widest;
        used += GAP + widest;
    }
    if (width >= USUAL_FIGURES_WIDTH + NARROW_NAMES) {
        used = larger(used, USUAL_FIGURES_WIDTH);
    }
    return width > used ? width - used : 0;
}

/* "Name @Loader#3", for a class whose name alone would not tell it from another that is shown. */
static char *name_with_loader(const struct census_row *row, size_t room) {
    char *loader = class_name_fit(row->loader, room / 2), *both = NULL;
    size_t taken = loader ? text_width(loader) + strlen(" @") : 0;
    char *name = loader ? class_name_fit(row->name, room > taken ? room - taken : 0) : NULL;
    if (name && asprintf(&both, "%s @%s", name, loader) < 0) {
        both = NULL;
    }
    free(loader);
    free(name);
    return both;
}

static bool name_lines(struct layout *layout, const struct census_row *const *shown, size_t room) {
    struct names names = {0};
    size_t *uses = calloc(layout->line_count + 1, sizeof *uses), number = 0;
    bool ok = uses != NULL;
    for (size_t i = 0; ok && i < layout->line_count; i++) {
        ok = names_add(&names, shown[i]->name, &number);
        uses[number]++;
    }
    layout->name_width = larger(strlen(titles.name), layout->rest.name ? strlen(layout->rest.name) : 0);
    for (size_t i = 0; ok && i < layout->line_count; i++) {
        bool shared = names_find(&names, shown[i]->name, &number) && uses[number] > 1 && *shown[i]->loader;
        char *name = shared ? name_with_loader(shown[i], room) : class_name_fit(shown[i]->name, room);
        layout->lines[i].name = name;
        layout->name_width = larger(layout->name_width, name ? text_width(name) : 0);
        ok = name != NULL;
    }
    /* A name that cannot fit pushes only its own line out. */
    layout->name_width = layout->name_width < room ? layout->name_width : larger(room, strlen(titles.name));
    free(uses);
    names_finish(&names);
    return ok;
}

static bool layout_init(struct layout *layout, const struct census *census, const struct table_view *view) {
    size_t count = 0;
    const struct census_row **shown = table_view_select(view, census, &count);
    layout->lines = shown ? calloc(count + 1, sizeof *layout->lines) : NULL;
    layout->line_count = layout->lines ? count : 0;
    for (size_t i = 0; i < layout->line_count; i++) {
        layout->lines[i] = line_of(census, shown[i]);
    }
    bool ok = layout->lines && describe_rest(layout, census, shown) &&
              name_lines(layout, shown, measure(layout, census, width_of(view)));
    free(shown);
    return ok;
}

static void layout_finish(struct layout *layout) {
    for (size_t i = 0; i < layout->line_count; i++) {
        free(layout->lines[i].name);
    }
    free(layout->lines);
    free(layout->rest.name);
}

static void print_line(FILE *out, const struct layout *layout, const char *gen, const struct line *line) {
    fprintf(out, "%-*s%s", (int)(layout->gen_width + GAP), gen, line->name);
    size_t at = text_width(line->name), end = layout->name_width;
    for (size_t column = 0; column < FIGURES; column++) {
        const char *text = line->figures[column].text;
        end += GAP + layout->widths[column];
        if (*text) {
            size_t reach = larger(end, at + GAP + strlen(text));
            fprintf(out, "%*s", (int)(reach - at), text);
            at = reach;
        }
    }
    fputc('\n', out);
}

static void print_heading(FILE *out, const struct census_event *event, size_t width) {
    int used = fprintf(out, "GC %" PRIu64 " (%s)", event->gen, kind_names[event->kind]);
    if (event->pause_ms >= 0) {
        used += fprintf(out, " duration: %s", format_duration(event->pause_ms / 1000).text);
    }
    if (event->heap_after >= 0) {
        used += fprintf(out, "   heap ");
        if (event->heap_before >= 0) {
            used += fprintf(out, "%s -> ", format_size((uint64_t)event->heap_before).text);
        }
        used += fprintf(out, "%s", format_size((uint64_t)event->heap_after).text);
    }
    if (event->gcprof_ms >= 0) {
        used += fprintf(out, "   gcprof %s", format_duration(event->gcprof_ms / 1000).text);
    }
    struct figure time = format_fixed(event->time_s, 2);
    if (event->time_s >= 0 && (size_t)used + strlen("   at  s") + strlen(time.text) <= width) {
        fprintf(out, "   at %s s", time.text);
    }
    fputc('\n', out);
}

static void print_totals(FILE *out, const struct census *census) {
    const struct census_orphans *orphans = &census->orphans;
    fprintf(out, "Total objects: %s%s   Orphaned objects: %s",
            format_marked(format_count(census->live), census->live_is).text,
            census->live_is == QUALITY_KEPT ? " kept" : "",
            format_marked(format_count(orphans->objects), orphans->is).text);
    if (orphans->is != QUALITY_UNKNOWN) {
        fprintf(out, " (%s) at GC %" PRIu64, format_marked(format_size(orphans->bytes), orphans->is).text,
                orphans->gen);
    }
    fputc('\n', out);
    if (census->lost_tables) {
        fprintf(out, "Tables lost so far: %s\n", format_count(census->lost_tables).text);
    }
}

static void print_large(FILE *out, const struct census_large *large) {
    fputs("Large allocation: ", out);
    text_print(out, large->class_name);
    fprintf(out, " of %s in thread \"", format_size(large->bytes).text);
    text_print(out, large->thread);
    fprintf(out, "\" at %s s\n", format_fixed(large->time_s, 2).text);
    stack_print(out, large->stack, LARGE_FRAMES, 4);
}

static void print_site(FILE *out, const struct census_site *site) {
    fprintf(out, "%11s  ", format_marked(format_size(site->bytes), QUALITY_ESTIMATE).text);
    text_print(out, site->class_name);
    const struct census_frame *frame = stack_application_frame(site->stack);
    if (site->stack.depth) {
        fputs(!frame || frame == site->stack.frames ? " at " : " under ", out);
        frame_print(out, frame ? frame : site->stack.frames);
    }
    fputc('\n', out);
}

static void print_top_sites(FILE *out, const struct census *census, const struct name_filter *filter) {
    const struct census_site *top[TOP_SITES + 1];
    size_t count = 0;
    for (size_t i = 0; i < census->site_count; i++) {
        const struct census_site *site = &census->sites[i];
        if (site->live_samples >= CENSUS_MIN_SAMPLES && name_filter_passes(filter, site->class_name)) {
            size_t at = count;
            for (; at > 0 && top[at - 1]->bytes < site->bytes; at--) {
                top[at] = top[at - 1];
            }
            top[at] = site;
            count += count < TOP_SITES;
        }
    }
    if (count) {
        bool unsaid = census->sites_live_is == QUALITY_KEPT && census->live_is != QUALITY_KEPT;
        fprintf(out, "Top sites by %s bytes:\n", unsaid ? "kept" : "live");
    }
    for (size_t i = 0; i < count; i++) {
        print_site(out, top[i]);
    }
}

bool text_table_print(FILE *out, const struct census *census, const struct table_view *view) {
    struct layout layout = {0};
    bool ok = layout_init(&layout, census, view);
    if (ok) {
        struct figure gen;
        snprintf(gen.text, sizeof gen.text, "%" PRIu64, census->event.gen);
        print_heading(out, &census->event, width_of(view));
        print_line(out, &layout, "Gen", &titles);
        for (size_t i = 0; i < layout.line_count; i++) {
            print_line(out, &layout, gen.text, &layout.lines[i]);
        }
        if (layout.rest.name) {
            print_line(out, &layout, "", &layout.rest);
        }
        print_totals(out, census);
        print_top_sites(out, census, &view->filter);
        for (size_t i = 0; i < census->large_count; i++) {
            print_large(out, &census->large[i]);
        }
        fputc('\n', out);
    }
    layout_finish(&layout);
    return ok && !ferror(out);
}
