#include "analyzer/site_sums.h"

#include "common/class_name.h"
#include "common/stack_text.h"

#include <math.h>
#include <string.h>

bool site_choice_read(struct site_choice *choice, const struct arguments *arguments, struct error *err) {
    static const char *const groupings[] = {[GROUP_CLASS] = "class", [GROUP_METHOD] = "method", [GROUP_PATH] = "path"};
    size_t grouping = GROUP_METHOD;
    bool ok = arguments_choice(arguments, "group", groupings, COUNT_OF(groupings), &grouping, err);
    *choice = (struct site_choice){.grouping = (enum site_grouping)grouping};
    return ok && arguments_count(arguments, "min-age", &choice->min_age, err);
}

bool site_totals_wanted(const struct arguments *arguments, bool *totals, struct error *err) {
    static const char *const figures[] = {"live", "total"};
    size_t figure = 0;
    bool ok = arguments_choice(arguments, "by", figures, COUNT_OF(figures), &figure, err);
    *totals = figure == 1;
    return ok;
}

const struct census *sites_read(struct series *series, size_t index, struct error *err) {
    const struct census *census = series_read(series, index, err);
    if (census && !census->site_count) {
        error_set(err,
                  "%s: the table has no allocation sites; they need a recording made with the agent's option sites",
                  series->input.name);
        return NULL;
    }
    return census;
}

struct census_site site_from_age(const struct census *census, const struct census_site *site, uint64_t min_age,
                                 struct census_births births[CENSUS_MAX_BIRTHS]) {
    struct census_site old = *site;
    if (!min_age || !site->live) {
        return old;
    }
    double latest = (double)census->event.gen - (double)min_age, all = 0, passed = 0, birth_sum = 0, span = 0;
    old.births = births;
    old.birth_count = 0;
    for (size_t i = 0; i < site->birth_count; i++) {
        struct census_births bucket = site->births[i];
        all += (double)bucket.count;
        if (bucket.first <= latest) {
            double last = fmin(bucket.last, latest);
            double count = (double)bucket.count * (last - bucket.first + 1) / ((double)bucket.last - bucket.first + 1);
            births[old.birth_count++] = (struct census_births){bucket.first, (uint32_t)last, (uint64_t)llround(count)};
            passed += count;
            birth_sum += count * (bucket.first + last) / 2;
            span += last - bucket.first + 1;
        }
    }
    double share = all > 0 ? passed / all : site->birth <= latest;
    if (share < 1) {
        old.live = (uint64_t)llround((double)site->live * share);
        old.bytes = (uint64_t)llround((double)site->bytes * share);
        old.live_samples = (uint32_t)llround(site->live_samples * share);
        old.birth = passed > 0 ? birth_sum / passed : 0;
        old.gens = (uint32_t)fmin(site->gens, span);
    }
    return old;
}

/* Nearly every huge array is sampled, so a few of those are most of their population. */
static bool is_well_sampled(uint64_t count, uint32_t samples) {
    return samples >= CENSUS_MIN_SAMPLES || count <= 2 * (uint64_t)samples;
}

enum quality site_live_is(const struct census_site *site, enum quality sites_live_is) {
    return is_well_sampled(site->live, site->live_samples) ? sites_live_is : QUALITY_UNKNOWN;
}

enum quality site_total_is(const struct census_site *site) {
    return is_well_sampled(site->total, site->total_samples) ? QUALITY_ESTIMATE : QUALITY_UNKNOWN;
}

static bool put_key(FILE *out, const char *name, uint32_t line) {
    char *key = class_key_create(name);
    bool ok = key && fprintf(out, "%s\n%u\n", key, line) > 0;
    free(key);
    return ok;
}

static char *key_create(const struct census_site *site, enum site_grouping grouping) {
    char *key = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&key, &size);
    bool ok = out && put_key(out, site->class_name, 0);
    const struct census_frame *frames = site->stack.frames, *caller = stack_caller_of_jdk(site->stack);
    if (grouping == GROUP_METHOD && site->stack.depth) {
        ok = ok && put_key(out, frames->method, 0) && (!caller || put_key(out, caller->method, 0));
    }
    for (size_t i = 0; ok && grouping == GROUP_PATH && i < site->stack.depth; i++) {
        ok = put_key(out, frames[i].method, frames[i].line);
    }
    return text_close_stream(out, &key, ok);
}

static bool keep_place(struct site_sums *sums, struct census_site *sum, const struct census_site *site) {
    char *key = class_key_create(site->class_name);
    sum->class_name = key ? names_keep(&sums->texts, key) : NULL;
    free(key);
    free((void *)sum->stack.frames);
    struct census_frame *frames = calloc(site->stack.depth + 1, sizeof *frames);
    sum->stack = (struct census_stack){frames, site->stack.depth};
    bool ok = frames && sum->class_name;
    for (size_t i = 0; ok && i < site->stack.depth; i++) {
        const struct census_frame *frame = &site->stack.frames[i];
        frames[i] = (struct census_frame){names_keep(&sums->texts, frame->method),
                                          names_keep(&sums->texts, frame->file), frame->line};
        ok = frames[i].method && frames[i].file;
    }
    return ok;
}

static void add_figures(struct census_site *sum, const struct census_site *site) {
    if (site->live) {
        sum->birth += (site->birth - sum->birth) * (double)site->live / ((double)sum->live + (double)site->live);
    }
    sum->total += site->total;
    sum->total_bytes += site->total_bytes;
    sum->total_samples += site->total_samples;
    sum->live += site->live;
    sum->bytes += site->bytes;
    sum->live_samples += site->live_samples;
    sum->gens = site->gens > sum->gens ? site->gens : sum->gens;
}

bool site_sums_add(struct site_sums *sums, const struct census_site *site, enum site_grouping grouping,
                   size_t *number) {
    char *key = key_create(site, grouping);
    bool ok = key && names_add(&sums->keys, key, number) && vec_extend(&sums->sums, *number + 1);
    free(key);
    if (!ok) {
        return false;
    }
    struct site_sum *sum = &sums->sums.items[*number];
    add_figures(&sum->site, site);
    if (sum->site.id && (grouping != GROUP_METHOD || site->bytes <= sum->heaviest)) {
        return true;
    }
    sum->site.id = *number + 1;
    sum->heaviest = site->bytes;
    return keep_place(sums, &sum->site, site);
}

bool site_sums_add_all(struct site_sums *sums, const struct census *census, struct site_choice choice,
                       struct error *err) {
    for (size_t i = 0, number = 0; i < census->site_count; i++) {
        struct census_births births[CENSUS_MAX_BIRTHS];
        struct census_site site = site_from_age(census, &census->sites[i], choice.min_age, births);
        if (!site_sums_add(sums, &site, choice.grouping, &number)) {
            return error_no_memory(err);
        }
    }
    return true;
}

void site_sums_finish(struct site_sums *sums) {
    VEC_EACH (sum, &sums->sums) {
        free((void *)sum->site.stack.frames);
    }
    vec_finish(&sums->sums);
    names_finish(&sums->keys);
    names_finish(&sums->texts);
}
