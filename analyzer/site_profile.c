#include "analyzer/site_profile.h"

#include "analyzer/site_sums.h"

#include <math.h>
#include <string.h>

static const struct profile_measure measures[SITE_MEASURES] = {
    [ALLOC_OBJECTS] = {"alloc_objects", "count"},
    [ALLOC_SPACE] = {"alloc_space", "bytes"},
    [INUSE_OBJECTS] = {"inuse_objects", "count"},
    [INUSE_SPACE] = {"inuse_space", "bytes"},
};

/* The part of `whole` between two shares. Consecutive parts add up to it, whatever the rounding. */
static int64_t part_of(uint64_t whole, double from, double to) {
    return llround((double)whole * to) - llround((double)whole * from);
}

/* One sample for what was allocated, and one for each range of ages that is alive. */
static bool add_samples(struct profile *profile, const struct census *census, const struct census_site *site,
                        struct census_stack stack, struct error *err) {
    struct profile_label labels[] = {{.key = "class", .text = site->class_name}, {.key = "age"}};
    const int64_t allocated[SITE_MEASURES] = {(int64_t)site->total, (int64_t)site->total_bytes};
    bool ok = profile_add(profile, &(struct profile_sample){stack, allocated, labels, 1}, err);
    double all = 0, passed = 0;
    for (size_t i = 0; i < site->birth_count; i++) {
        all += (double)site->births[i].count;
    }
    size_t parts = all > 0 ? site->birth_count : 1;
    for (size_t i = 0; ok && site->live && i < parts; i++) {
        double from = 0, to = 1, birth = site->birth;
        if (parts > 1) {
            from = passed / all;
            passed += (double)site->births[i].count;
            to = passed / all;
            birth = ((double)site->births[i].first + site->births[i].last) / 2;
        }
        const int64_t live[SITE_MEASURES] = {
            [INUSE_OBJECTS] = part_of(site->live, from, to), [INUSE_SPACE] = part_of(site->bytes, from, to)};
        labels[1].number = llround(census_age(census, birth));
        ok = profile_add(profile, &(struct profile_sample){stack, live, labels, COUNT_OF(labels)}, err);
    }
    return ok;
}

static bool add_site(struct profile *profile, const struct census *census, const struct census_site *site,
                     bool class_on_top, struct error *err) {
    if (!class_on_top && site->stack.depth) {
        return add_samples(profile, census, site, site->stack, err);
    }
    struct census_frame *frames = calloc(site->stack.depth + 1, sizeof *frames);
    if (!frames) {
        return error_no_memory(err);
    }
    frames[0] = (struct census_frame){.method = site->class_name, .file = ""};
    for (size_t i = 0; i < site->stack.depth; i++) {
        frames[i + 1] = site->stack.frames[i];
    }
    bool ok = add_samples(profile, census, site, (struct census_stack){frames, site->stack.depth + 1}, err);
    free(frames);
    return ok;
}

struct profile *site_profile_create(const struct census *census, const struct site_profile_options *options,
                                    struct error *err) {
    struct profile *profile = profile_create(measures, SITE_MEASURES);
    bool ok = profile || error_no_memory(err);
    for (size_t i = 0; ok && i < census->site_count; i++) {
        struct census_births births[CENSUS_MAX_BIRTHS];
        struct census_site site = site_from_age(census, &census->sites[i], options->min_age, births);
        ok = !name_filter_passes(options->filter, site.class_name) ||
             add_site(profile, census, &site, options->class_on_top, err);
    }
    if (!ok) {
        profile_destroy(profile);
        return NULL;
    }
    return profile;
}
