/* What the page shows as trees: allocation sites, and a dump's dominators. */
#include "analyzer/report/data.h"

#include <math.h>

#define BRANCHES_MAX 3000
#define RETAINERS_MAX 20

struct frames {
    struct names numbers;
    json_t *texts;
    size_t size;
};

static json_t *frame_number(struct frames *frames, const char *text) {
    size_t number;
    if (!names_add(&frames->numbers, text, &number)) {
        return NULL;
    }
    if (number == json_array_size(frames->texts)) {
        json_t *string = report_text(text);
        frames->size += report_size(string);
        report_append(&frames->texts, string);
    }
    return json_integer((json_int_t)number);
}

/* Live bytes, allocated bytes, and the path from the outermost method to the class. */
static json_t *describe_site(struct frames *frames, const struct census_site *site) {
    json_t *entry = json_pack("[o o]", report_whole((double)site->bytes), report_whole((double)site->total_bytes));
    for (size_t i = site->stack.depth; i-- > 0;) {
        report_append(&entry, frame_number(frames, site->stack.frames[i].method));
    }
    report_append(&entry, frame_number(frames, site->class_name));
    return entry;
}

struct ranked_site {
    const struct census_site *site;
    double share;
};

static int compare_sites(const void *a, const void *b) {
    return COMPARE(((const struct ranked_site *)b)->share, ((const struct ranked_site *)a)->share);
}

json_t *report_sites(const struct census *census, size_t budget) {
    struct ranked_site *ranks = calloc(census->site_count + 1, sizeof *ranks);
    if (!ranks) {
        return NULL;
    }
    double live = 1, total = 1;
    for (size_t i = 0; i < census->site_count; i++) {
        live += (double)census->sites[i].bytes;
        total += (double)census->sites[i].total_bytes;
    }
    for (size_t i = 0; i < census->site_count; i++) {
        const struct census_site *site = &census->sites[i];
        ranks[i] = (struct ranked_site){site, fmax((double)site->bytes / live, (double)site->total_bytes / total)};
    }
    qsort(ranks, census->site_count, sizeof *ranks, compare_sites);

    struct frames frames = {.texts = json_array()};
    json_t *list = json_array();
    for (size_t i = 0; i < census->site_count && frames.size < budget; i++) {
        json_t *entry = describe_site(&frames, ranks[i].site);
        frames.size += report_size(entry);
        report_append(&list, entry);
    }
    names_finish(&frames.numbers);
    free(ranks);
    return json_pack("{so so sI sI sb}", "frames", frames.texts, "list", list, "count", (json_int_t)census->site_count,
                     "gen", (json_int_t)census->event.gen, "kept", census->sites_live_is == QUALITY_KEPT);
}

static json_t *describe_branch(const struct dump_branch *branch) {
    return json_pack("{so so so so sI}", "field", report_text(branch->field), "type", report_text(branch->type),
                     "count", report_whole((double)branch->count), "retained", report_whole((double)branch->retained),
                     "depth", (json_int_t)branch->depth);
}

/* In the dump's order. A branch retains no more than its parent, so dropping the small ones leaves a tree. */
static json_t *describe_tree(const struct dump *dump) {
    uint64_t least = dump->reachable_bytes / 100000 + 1;
    for (size_t count = SIZE_MAX; count > BRANCHES_MAX;) {
        least *= 2;
        count = 0;
        for (size_t i = 0; i < dump->branches.count; i++) {
            count += dump->branches.items[i].retained >= least;
        }
    }
    json_t *tree = json_array();
    for (size_t i = 0; i < dump->branches.count; i++) {
        if (i == 0 || dump->branches.items[i].retained >= least) {
            report_append(&tree, describe_branch(&dump->branches.items[i]));
        }
    }
    return tree;
}

static json_t *describe_retainers(const struct dump *dump) {
    json_t *retainers = json_array();
    for (size_t i = 0; i < dump->retainers.count && i < RETAINERS_MAX; i++) {
        json_t *chain = json_array();
        for (uint32_t at = dump->retainers.items[i]; at != 0; at = dump->branches.items[at].parent) {
            report_append(&chain, describe_branch(&dump->branches.items[at]));
        }
        report_append(&retainers, chain);
    }
    return retainers;
}

static json_t *describe_classes(const struct dump *dump) {
    json_t *classes = json_array();
    for (size_t i = 0; i < dump->classes.count && i < BRANCHES_MAX; i++) {
        const struct dump_class *class = &dump->classes.items[i];
        report_append(&classes, json_pack("[o o o o o]", report_text(class->name), report_whole((double)class->count),
                                          report_whole((double)class->bytes), report_whole((double)class->retained),
                                          report_text(class->held_by)));
    }
    return classes;
}

json_t *report_dump(const struct dump *dump) {
    return json_pack(
        "{so so sb so so so so so so}", "name", report_text(dump->name), "layout", report_text(dump->layout), "partial",
        dump->partial, "objects", report_whole((double)dump->reachable_objects), "bytes",
        report_whole((double)dump->reachable_bytes), "classCount", report_whole((double)dump->classes.count), "classes",
        describe_classes(dump), "retainers", describe_retainers(dump), "tree", describe_tree(dump));
}
