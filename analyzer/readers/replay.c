#include "analyzer/readers/replay.h"

#include <string.h>

size_t replay_word(const json_t *word, const char *const *words, size_t count, size_t fallback) {
    for (size_t i = 0; json_is_string(word) && i < count; i++) {
        if (strcmp(json_string_value(word), words[i]) == 0) {
            return i;
        }
    }
    return fallback;
}

enum quality replay_quality(const json_t *word) {
    return (enum quality)replay_word(word, quality_names, QUALITY_COUNT, QUALITY_UNKNOWN);
}

static uint64_t number_at(const json_t *array, size_t index) {
    return (uint64_t)json_integer_value(json_array_get(array, index));
}

static uint64_t number_in(const json_t *object, const char *key) {
    return (uint64_t)json_integer_value(json_object_get(object, key));
}

static bool keep_text(struct replay *replay, const json_t *string, const char **text, struct error *err) {
    if (!json_is_string(string)) {
        return error_set(err, "a name is missing");
    }
    *text = names_keep(&replay->texts, json_string_value(string));
    return *text || error_no_memory(err);
}

static bool keep_stack(struct replay *replay, const json_t *numbers, struct census_stack *stack, struct error *err) {
    size_t depth = json_array_size(numbers);
    struct census_frame *frames = calloc(depth + 1, sizeof *frames);
    if (!frames || !vec_push(&replay->stacks, frames)) {
        free(frames);
        return error_no_memory(err);
    }
    for (size_t i = 0; i < depth; i++) {
        if (!json_is_integer(json_array_get(numbers, i)) || number_at(numbers, i) >= replay->frames.count) {
            return error_set(err, "a stack has an unknown frame");
        }
        frames[i] = replay->frames.items[number_at(numbers, i)];
    }
    *stack = (struct census_stack){frames, depth};
    return true;
}

static bool define(struct replay *replay, struct roster *roster, const json_t *item, struct definition definition,
                   struct error *err) {
    uint64_t id = number_at(item, 0);
    if (!id || roster_find(roster, id)) {
        return error_set(err, "id %lld is not new", (long long)id);
    }
    if (!keep_text(replay, json_array_get(item, 1), &definition.name, err)) {
        return false;
    }
    struct roster_entry *entry = vec_push(&replay->definitions, definition) ? roster_add(roster, id) : NULL;
    if (!entry) {
        return error_no_memory(err);
    }
    entry->definition = replay->definitions.count - 1;
    return true;
}

static struct roster_entry *find_entry(const struct roster *roster, const json_t *id, struct error *err) {
    struct roster_entry *entry = roster_find(roster, (uint64_t)json_integer_value(id));
    if (!entry) {
        error_set(err, "unknown id %lld", json_integer_value(id));
    }
    return entry;
}

static bool forget(struct roster *roster, const json_t *id, struct error *err) {
    struct roster_entry *entry = find_entry(roster, id, err);
    if (entry) {
        roster_remove(roster, entry);
    }
    return entry != NULL;
}

static bool change_births(struct roster_entry *entry, const json_t *list, struct error *err) {
    struct census_births changes[2 * CENSUS_MAX_BIRTHS], births[3 * CENSUS_MAX_BIRTHS];
    size_t change_count = json_array_size(list) / 3;
    bool ok = json_array_size(list) % 3 == 0 && change_count <= COUNT_OF(changes);
    for (size_t i = 0; ok && i < change_count; i++) {
        uint32_t first = (uint32_t)(number_at(list, 3 * i) + (i ? changes[i - 1].first : 0));
        changes[i] =
            (struct census_births){first, (uint32_t)(first + number_at(list, 3 * i + 1)), number_at(list, 3 * i + 2)};
    }
    size_t count = ok ? births_combine(entry->births, entry->birth_count, changes, change_count, 1, births) : 0;
    for (size_t i = 0; i < count; i++) {
        ok = ok && births[i].first <= births[i].last && births[i].count <= INT64_MAX;
    }
    if (!ok || count > CENSUS_MAX_BIRTHS) {
        return error_set(err, "the births of id %lld are impossible", (long long)entry->id);
    }
    return entry_set_births(entry, births, count) || error_no_memory(err);
}

static bool change(struct roster *roster, const json_t *item, struct error *err) {
    struct roster_entry *entry = find_entry(roster, json_array_get(item, 0), err);
    for (size_t i = 1; entry && i < json_array_size(item); i++) {
        const json_t *value = json_array_get(item, i);
        if (json_is_array(value)) {
            return change_births(entry, value, err);
        }
        if (!json_is_integer(value)) {
            return error_set(err, "a figure of id %lld is not a whole number", (long long)entry->id);
        }
        if (i <= ENTRY_FIGURES) {
            entry->figures[i - 1] += (uint64_t)json_integer_value(value);
        }
    }
    return entry != NULL;
}

static bool add_class(struct replay *replay, const json_t *item, struct error *err) {
    struct definition definition = {0};
    return keep_text(replay, json_array_get(item, 2), &definition.loader, err) &&
           define(replay, &replay->classes, item, definition, err);
}

static bool forget_class(struct replay *replay, const json_t *item, struct error *err) {
    return forget(&replay->classes, item, err);
}

static bool change_class(struct replay *replay, const json_t *item, struct error *err) {
    return change(&replay->classes, item, err);
}

static bool add_grade(struct replay *replay, const json_t *item, struct error *err) {
    struct grade grade = {replay_quality(json_array_get(item, 0)), replay_quality(json_array_get(item, 1)),
                          replay_quality(json_array_get(item, 2)), replay_quality(json_array_get(item, 3))};
    return vec_push(&replay->grades, grade) || error_no_memory(err);
}

static bool add_frame(struct replay *replay, const json_t *item, struct error *err) {
    struct census_frame frame = {.line = (uint32_t)number_at(item, 2)};
    return keep_text(replay, json_array_get(item, 0), &frame.method, err) &&
           keep_text(replay, json_array_get(item, 1), &frame.file, err) &&
           (vec_push(&replay->frames, frame) || error_no_memory(err));
}

static bool add_site(struct replay *replay, const json_t *item, struct error *err) {
    struct definition definition = {0};
    return keep_stack(replay, json_array_get(item, 2), &definition.stack, err) &&
           define(replay, &replay->sites, item, definition, err);
}

static bool forget_site(struct replay *replay, const json_t *item, struct error *err) {
    return forget(&replay->sites, item, err);
}

static bool change_site(struct replay *replay, const json_t *item, struct error *err) {
    return change(&replay->sites, item, err);
}

static bool add_large(struct replay *replay, const json_t *item, struct error *err) {
    struct census_large large = {.bytes = number_in(item, "bytes"), .time_s = (double)number_in(item, "time_us") / 1e6};
    return keep_text(replay, json_object_get(item, "class"), &large.class_name, err) &&
           keep_text(replay, json_object_get(item, "thread"), &large.thread, err) &&
           keep_stack(replay, json_object_get(item, "stack"), &large.stack, err) &&
           (vec_push(&replay->large, large) || error_no_memory(err));
}

/* In the order of their application, whatever the order in the line. */
static const struct {
    const char *key;
    bool (*apply)(struct replay *replay, const json_t *item, struct error *err);
} lists[] = {
    {"classes", add_class},      {"classes_gone", forget_class}, {"class_changes", change_class},
    {"grades", add_grade},       {"frames", add_frame},          {"sites", add_site},
    {"sites_gone", forget_site}, {"site_changes", change_site},  {"large", add_large},
};

bool replay_apply(struct replay *replay, const json_t *line, struct error *err) {
    const json_t *orphans = json_object_get(line, "orphans");
    replay->census = (struct census){
        .orphans = {number_in(orphans, "gen"), number_in(orphans, "objects"), number_in(orphans, "bytes"),
                    replay_quality(json_object_get(orphans, "is"))},
        .lost_tables = number_in(line, "lost_tables"),
        .unlisted_rows = number_in(line, "unlisted_classes"),
        .sites_live_is = replay_quality(json_object_get(line, "sites_live_is")),
    };
    roster_advance_classes(&replay->classes);
    replay->large.count = 0;
    if (json_object_get(line, "grades")) {
        replay->grades.count = 0;
    }
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        const json_t *list = json_object_get(line, lists[i].key);
        if (list && !json_is_array(list)) {
            return error_set(err, "%s: not a list", lists[i].key);
        }
        for (size_t j = 0; j < json_array_size(list); j++) {
            if (!lists[i].apply(replay, json_array_get(list, j), err)) {
                return error_prefix(err, "%s", lists[i].key);
            }
        }
    }
    return true;
}

static double birth_of(uint64_t figure) {
    return (double)(int64_t)figure / BIRTH_SCALE;
}

static bool list_rows(struct replay *replay, struct error *err) {
    replay->rows.count = 0;
    VEC_EACH (entry, &replay->classes.entries) {
        const uint64_t *figures = entry->figures;
        const struct definition *definition = &replay->definitions.items[entry->definition];
        uint64_t total = figures[CLASS_EARLIER] + figures[CLASS_NEW];
        if (figures[CLASS_GRADE] >= replay->grades.count ||
            (total | figures[CLASS_NEW] | figures[CLASS_LIVE] | figures[CLASS_BYTES]) > INT64_MAX) {
            return error_set(err, "the figures of %s are impossible", definition->name);
        }
        struct grade grade = replay->grades.items[figures[CLASS_GRADE]];
        struct census_row row = {
            .id = entry->id,
            .name = definition->name,
            .loader = definition->loader,
            .total = total,
            .new_count = figures[CLASS_NEW],
            .live = figures[CLASS_LIVE],
            .bytes = figures[CLASS_BYTES],
            .birth = birth_of(figures[CLASS_BIRTH]),
            .gens = (uint32_t)figures[CLASS_GENS],
            .total_samples = (uint32_t)figures[CLASS_TOTAL_SAMPLES],
            .new_samples = (uint32_t)figures[CLASS_NEW_SAMPLES],
            .live_samples = (uint32_t)figures[CLASS_LIVE_SAMPLES],
            .age_samples = (uint32_t)figures[CLASS_AGE_SAMPLES],
            .total_is = grade.total_is,
            .new_is = grade.new_is,
            .live_is = grade.live_is,
            .age_is = grade.age_is,
            .births = entry->births,
            .birth_count = entry->birth_count,
        };
        if (!vec_push(&replay->rows, row)) {
            return error_no_memory(err);
        }
    }
    return true;
}

static bool list_sites(struct replay *replay, struct error *err) {
    replay->site_rows.count = 0;
    VEC_EACH (entry, &replay->sites.entries) {
        const uint64_t *figures = entry->figures;
        const struct definition *definition = &replay->definitions.items[entry->definition];
        if ((figures[SITE_TOTAL] | figures[SITE_TOTAL_BYTES] | figures[SITE_LIVE] | figures[SITE_BYTES]) > INT64_MAX) {
            return error_set(err, "the figures of a site of %s are impossible", definition->name);
        }
        struct census_site site = {
            .id = entry->id,
            .class_name = definition->name,
            .stack = definition->stack,
            .total = figures[SITE_TOTAL],
            .total_bytes = figures[SITE_TOTAL_BYTES],
            .live = figures[SITE_LIVE],
            .bytes = figures[SITE_BYTES],
            .birth = birth_of(figures[SITE_BIRTH]),
            .gens = (uint32_t)figures[SITE_GENS],
            .total_samples = (uint32_t)figures[SITE_TOTAL_SAMPLES],
            .live_samples = (uint32_t)figures[SITE_LIVE_SAMPLES],
            .births = entry->births,
            .birth_count = entry->birth_count,
        };
        if (!vec_push(&replay->site_rows, site)) {
            return error_no_memory(err);
        }
    }
    return true;
}

const struct census *replay_census(struct replay *replay, const struct series_table *table, struct error *err) {
    if (!list_rows(replay, err) || !list_sites(replay, err)) {
        return NULL;
    }
    struct census *census = &replay->census;
    series_table_describe(table, census);
    census->rows = replay->rows.items;
    census->row_count = replay->rows.count;
    census->sites = replay->site_rows.items;
    census->site_count = replay->site_rows.count;
    census->large = replay->large.items;
    census->large_count = replay->large.count;
    return census;
}

void replay_finish(struct replay *replay) {
    roster_finish(&replay->classes);
    roster_finish(&replay->sites);
    VEC_EACH (stack, &replay->stacks) {
        free(*stack);
    }
    vec_finish(&replay->stacks);
    vec_finish(&replay->definitions);
    vec_finish(&replay->grades);
    vec_finish(&replay->frames);
    names_finish(&replay->texts);
    vec_finish(&replay->rows);
    vec_finish(&replay->site_rows);
    vec_finish(&replay->large);
}
