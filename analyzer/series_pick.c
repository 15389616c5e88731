#include "analyzer/series.h"

/* What jansson parses in about two seconds. */
#define READ_BUDGET (48u << 20)
/* Fewer tables than this say too little, whatever they cost. */
#define FEWEST_PICKS 24

struct picker {
    const struct series_table *tables;
    size_t next;       /* The first table not yet looked at. */
    uint64_t distance; /* The bytes to read to get just before it, from a keyframe or the last pick. */
    uint64_t spent;
};

struct candidate {
    size_t index, apart;
    uint64_t cost, excess;
    bool reachable;
};

static bool is_better(const struct candidate *a, const struct candidate *b) {
    if (a->reachable != b->reachable) {
        return a->reachable;
    }
    return a->excess != b->excess ? a->excess < b->excess : a->apart < b->apart;
}

static uint64_t pass(const struct picker *picker, uint64_t distance, size_t index) {
    return (picker->tables[index].keyframe ? 0 : distance) + picker->tables[index].size;
}

/* From the tables before `end`: a reachable one, then one within the allowance, then the nearest to `ideal`. */
static size_t pick_one(struct picker *picker, size_t end, size_t ideal, uint64_t allowance) {
    struct candidate best = {0};
    uint64_t cost = picker->distance;
    for (size_t i = picker->next; i < end; i++) {
        cost = pass(picker, cost, i);
        struct candidate candidate = {i, i > ideal ? i - ideal : ideal - i, cost,
                                      cost > allowance ? cost - allowance : 0,
                                      series_table_is_reachable(&picker->tables[i])};
        best = i == picker->next || is_better(&candidate, &best) ? candidate : best;
    }
    picker->spent += best.cost;
    picker->distance = 0;
    for (picker->next = best.index + 1; picker->next < end; picker->next++) {
        picker->distance = pass(picker, picker->distance, picker->next);
    }
    return best.index;
}

/* Returns the bytes that reading the picks would take. The last one is the latest, whatever it costs. */
static uint64_t pick_evenly(const struct series *series, size_t first, size_t length, size_t count, size_t *indexes) {
    struct picker picker = {.tables = series->tables.items, .next = first};
    for (size_t i = 0; i < first; i++) {
        picker.distance = pass(&picker, picker.distance, i);
    }
    for (size_t i = 0; i < count; i++) {
        bool is_last = i + 1 == count;
        size_t ideal = first + (is_last ? length - 1 : (length - 1) * i / (count - 1));
        uint64_t share = READ_BUDGET / count * (i + 1), left = share > picker.spent ? share - picker.spent : 0;
        indexes[i] = pick_one(&picker, first + length * (i + 1) / count, ideal, is_last ? UINT64_MAX : left / 2);
    }
    return picker.spent;
}

size_t series_pick(const struct series *series, size_t first, size_t last, size_t limit, size_t *indexes) {
    size_t length = first <= last ? last - first + 1 : 0, count = limit < length ? limit : length;
    while (pick_evenly(series, first, length, count, indexes) > READ_BUDGET && count > FEWEST_PICKS) {
        count -= count / 8;
    }
    return count;
}
