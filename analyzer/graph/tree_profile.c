#include "analyzer/graph/tree_profile.h"

#include "analyzer/graph/labels.h"

static const struct profile_measure measures[] = {{"inuse_objects", "count"}, {"inuse_space", "bytes"}};

/* `frames` is filled from its end, so that any branch's stack, innermost frame first, is a tail of it. */
static bool add_branches(struct profile *profile, const struct dump *dump, const struct name_filter *filter,
                         struct census_frame *frames, size_t max_depth, struct error *err) {
    bool ok = true;
    for (size_t i = 1; ok && i < dump->branches.count; i++) {
        const struct dump_branch *branch = &dump->branches.items[i];
        struct census_frame *frame = &frames[max_depth - branch->depth];
        char *name;
        if (asprintf(&name, "%s: %s", branch->field, short_class_name(branch->type)) < 0) {
            return error_no_memory(err);
        }
        free((char *)frame->method);
        *frame = (struct census_frame){.method = name, .file = ""};
        struct profile_sample sample = {
            .stack = {frame, branch->depth},
            .values = (int64_t[]){(int64_t)branch->own_objects, (int64_t)branch->own_bytes},
            .labels = &(struct profile_label){.key = "class", .text = branch->type},
            .label_count = 1,
        };
        ok = !name_filter_passes(filter, branch->type) || profile_add(profile, &sample, err);
    }
    return ok;
}

struct profile *tree_profile_create(const struct dump *dump, const struct name_filter *filter, struct error *err) {
    size_t max_depth = 1;
    VEC_EACH (branch, &dump->branches) {
        max_depth = branch->depth > max_depth ? branch->depth : max_depth;
    }
    struct census_frame *frames = calloc(max_depth, sizeof *frames);
    struct profile *profile = profile_create(measures, COUNT_OF(measures));
    if (!(frames && profile ? add_branches(profile, dump, filter, frames, max_depth, err) : error_no_memory(err))) {
        profile_destroy(profile);
        profile = NULL;
    }
    for (size_t i = 0; frames && i < max_depth; i++) {
        free((char *)frames[i].method);
    }
    free(frames);
    return profile;
}
