#include "common/recording.h"

#include <string.h>

struct roster_entry *roster_find(const struct roster *roster, uint64_t id) {
    const uint64_t *place = map_find(&roster->places, id);
    return place ? &roster->entries.items[*place] : NULL;
}

struct roster_entry *roster_add(struct roster *roster, uint64_t id) {
    uint64_t *place = vec_reserve(&roster->entries, roster->entries.count + 1) ? map_insert(&roster->places, id) : NULL;
    if (!place) {
        return NULL;
    }
    *place = roster->entries.count++;
    roster->entries.items[*place] = (struct roster_entry){.id = id};
    return &roster->entries.items[*place];
}

void roster_remove(struct roster *roster, struct roster_entry *entry) {
    uint64_t id = entry->id;
    free(entry->births);
    *entry = roster->entries.items[--roster->entries.count];
    *map_find(&roster->places, entry->id) = (uint64_t)(entry - roster->entries.items);
    map_remove(&roster->places, id);
}

void roster_finish(struct roster *roster) {
    VEC_EACH (entry, &roster->entries) {
        free(entry->births);
    }
    vec_finish(&roster->entries);
    map_finish(&roster->places);
}

void roster_advance_classes(struct roster *classes) {
    VEC_EACH (entry, &classes->entries) {
        entry->figures[CLASS_EARLIER] += entry->figures[CLASS_NEW];
        entry->figures[CLASS_NEW] = entry->figures[CLASS_NEW_SAMPLES] = 0;
    }
}

bool entry_set_births(struct roster_entry *entry, const struct census_births *births, size_t count) {
    if (count > entry->birth_count) {
        struct census_births *larger = realloc(entry->births, count * sizeof *births);
        if (!larger) {
            return false;
        }
        entry->births = larger;
    }
    if (count) {
        memcpy(entry->births, births, count * sizeof *births);
    }
    entry->birth_count = count;
    return true;
}

static int compare_bounds(const struct census_births *a, const struct census_births *b) {
    return a->first != b->first ? COMPARE(a->first, b->first) : COMPARE(a->last, b->last);
}

size_t births_combine(const struct census_births *a, size_t a_count, const struct census_births *b, size_t b_count,
                      int sign, struct census_births *result) {
    size_t count = 0;
    for (size_t i = 0, j = 0; i < a_count || j < b_count;) {
        int order = i == a_count ? 1 : j == b_count ? -1 : compare_bounds(&a[i], &b[j]);
        struct census_births bucket = order <= 0 ? a[i++] : (struct census_births){b[j].first, b[j].last, 0};
        if (order >= 0) {
            bucket.count += (uint64_t)(int64_t)sign * b[j++].count;
        }
        if (bucket.count) {
            result[count++] = bucket;
        }
    }
    return count;
}
