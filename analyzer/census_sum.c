#include "analyzer/census_sum.h"

#include "common/class_name.h"
#include "common/class_sums.h"

#include <math.h>
#include <string.h>

/* A power of two, so that the ranges stay put while Gen rises. */
static uint64_t range_length(uint64_t gen) {
    uint64_t length = 1;
    while (gen / length >= CENSUS_MAX_BIRTHS) {
        length *= 2;
    }
    return length;
}

static void spread_add(struct birth_spread *spread, const struct census_births *births, size_t count, uint64_t gen,
                       uint64_t shift) {
    uint64_t length = range_length(gen);
    for (size_t i = 0; i < count; i++) {
        uint64_t first = births[i].first + shift, end = births[i].last + shift + 1;
        for (uint64_t range = first / length; range * length < end && range < CENSUS_MAX_BIRTHS; range++) {
            double overlap =
                fmin((double)end, (double)((range + 1) * length)) - fmax((double)first, (double)(range * length));
            spread->counts[range] += (double)births[i].count * overlap / ((double)births[i].last - births[i].first + 1);
        }
    }
}

/* Rounds the running total, so that no instance is lost. */
static size_t spread_list(struct birth_spread *spread, uint64_t gen) {
    uint64_t length = range_length(gen), listed = 0;
    size_t count = 0;
    double running = 0;
    for (uint64_t range = 0; range < CENSUS_MAX_BIRTHS; range++) {
        running += spread->counts[range];
        uint64_t own = (uint64_t)llround(running) - listed, last = (range + 1) * length - 1;
        if (own) {
            spread->births[count++] = (struct census_births){
                (uint32_t)(range * length), (uint32_t)(last > gen && gen >= range * length ? gen : last), own};
        }
        listed += own;
    }
    return count;
}

void census_sum_begin(struct census_sum *sum, uint64_t gen) {
    sum->census = (struct census){.event.gen = gen, .sites_live_is = QUALITY_ESTIMATE};
    sum->parts = sum->partial_parts = 0;
    sum->classes.count = sum->site_spreads.count = 0;
    VEC_EACH (site, &sum->sites.sums) {
        site->site =
            (struct census_site){.id = site->site.id, .class_name = site->site.class_name, .stack = site->site.stack};
    }
}

static int64_t add_known(int64_t a, int64_t b) {
    return a < 0 || b < 0 ? -1 : (int64_t)((uint64_t)a + (uint64_t)b);
}

/* Sizes add up. Times are the longest of the parts, and the kind is theirs if they agree. */
static void add_totals(struct census_sum *sum, const struct census *part) {
    struct census *census = &sum->census;
    struct census_event *event = &census->event;
    event->kind = sum->parts == 1 || event->kind == part->event.kind ? part->event.kind : KIND_REQUEST;
    event->time_s = sum->parts == 1 ? part->event.time_s : fmax(event->time_s, part->event.time_s);
    event->pause_ms = sum->parts == 1 ? part->event.pause_ms : fmax(event->pause_ms, part->event.pause_ms);
    event->gcprof_ms = sum->parts == 1 ? part->event.gcprof_ms : fmax(event->gcprof_ms, part->event.gcprof_ms);
    event->heap_before = add_known(event->heap_before, part->event.heap_before);
    event->heap_after = add_known(event->heap_after, part->event.heap_after);
    census->live_is = quality_of_sum(census->live, census->live_is, part->live, part->live_is);
    census->live += part->live;
    census->bytes += part->bytes;
    struct census_orphans *orphans = &census->orphans;
    orphans->is = quality_of_sum(orphans->objects, orphans->is, part->orphans.objects, part->orphans.is);
    orphans->gen = orphans->gen > part->orphans.gen ? orphans->gen : part->orphans.gen;
    orphans->objects += part->orphans.objects;
    orphans->bytes += part->orphans.bytes;
    census->lost_tables += part->lost_tables;
    census->unlisted_rows = census->unlisted_rows > part->unlisted_rows ? census->unlisted_rows : part->unlisted_rows;
    if (part->site_count && part->sites_live_is == QUALITY_KEPT) {
        census->sites_live_is = QUALITY_KEPT;
    }
}

static struct class_total *total_of(struct census_sum *sum, const struct census_row *row) {
    char *name = class_key_create(row->name), *key = NULL;
    if (!name || asprintf(&key, "%s\n%s", row->loader, name) < 0) {
        free(name);
        return NULL;
    }
    size_t number = 0;
    struct class_total *total = NULL;
    if (names_add(&sum->keys, key, &number) && vec_extend(&sum->classes, number + 1)) {
        total = &sum->classes.items[number];
        total->row.id = number + 1;
        total->row.name = sum->keys.texts.items[number] + strlen(row->loader) + 1;
        total->row.loader = names_keep(&sum->texts, row->loader);
    }
    free(name);
    free(key);
    return total && total->row.loader ? total : NULL;
}

static bool add_row(struct census_sum *sum, struct census_row row, uint64_t shift, bool partial, enum stride stride) {
    struct class_total *total = total_of(sum, &row);
    if (!total) {
        return false;
    }
    row.birth += (double)shift;
    if (stride == STRIDE_NONE) {
        row.new_count = row.new_samples = 0;
    } else if (stride == STRIDE_MANY && row.new_is != QUALITY_UNKNOWN) {
        row.new_is = row.new_is == QUALITY_EXACT ? QUALITY_AT_LEAST : QUALITY_UNKNOWN;
    }
    census_row_add(&total->row, &row);
    spread_add(&total->spread, row.births, row.birth_count, sum->census.event.gen, shift);
    total->partial_parts += partial && total->last_part != sum->parts;
    total->last_part = sum->parts;
    return true;
}

static bool add_site(struct census_sum *sum, struct census_site site, uint64_t shift) {
    size_t number = 0;
    site.birth += (double)shift;
    if (!site_sums_add(&sum->sites, &site, GROUP_PATH, &number) || !vec_extend(&sum->site_spreads, number + 1)) {
        return false;
    }
    spread_add(&sum->site_spreads.items[number], site.births, site.birth_count, sum->census.event.gen, shift);
    return true;
}

bool census_sum_add(struct census_sum *sum, const struct census *census, enum stride stride) {
    uint64_t shift = sum->census.event.gen - census->event.gen;
    sum->parts++;
    sum->partial_parts += census->partial;
    add_totals(sum, census);
    bool ok = true;
    for (size_t i = 0; ok && i < census->row_count; i++) {
        ok = add_row(sum, census->rows[i], shift, census->partial, stride);
    }
    for (size_t i = 0; ok && i < census->site_count; i++) {
        ok = add_site(sum, census->sites[i], shift);
    }
    return ok;
}

static struct census_row row_of(struct class_total *total, const struct census_sum *sum) {
    struct census_row row = total->row;
    row.births = total->spread.births;
    row.birth_count = spread_list(&total->spread, sum->census.event.gen);
    /* A table of only the top rows may hide more of the class. */
    if (total->partial_parts < sum->partial_parts) {
        row.live_is = row.live_is == QUALITY_EXACT ? QUALITY_AT_LEAST : QUALITY_UNKNOWN;
        row.total_is = row.total_is == QUALITY_EXACT ? QUALITY_AT_LEAST : QUALITY_UNKNOWN;
        row.new_is = row.new_is == QUALITY_EXACT ? QUALITY_AT_LEAST : QUALITY_UNKNOWN;
    }
    return row;
}

const struct census *census_sum_end(struct census_sum *sum) {
    struct census *census = &sum->census;
    bool ok = true;
    sum->rows.count = sum->site_rows.count = 0;
    VEC_EACH (total, &sum->classes) {
        ok = ok && (!total->last_part || vec_push(&sum->rows, row_of(total, sum)));
    }
    for (size_t i = 0; ok && i < sum->site_spreads.count; i++) {
        struct census_site site = sum->sites.sums.items[i].site;
        site.births = sum->site_spreads.items[i].births;
        site.birth_count = spread_list(&sum->site_spreads.items[i], census->event.gen);
        ok = !(site.total || site.live) || vec_push(&sum->site_rows, site);
    }
    census->rows = sum->rows.items;
    census->row_count = sum->rows.count;
    census->sites = sum->site_rows.items;
    census->site_count = sum->site_rows.count;
    census->partial = sum->partial_parts > 0;
    return ok ? census : NULL;
}

void census_sum_finish(struct census_sum *sum) {
    names_finish(&sum->keys);
    names_finish(&sum->texts);
    vec_finish(&sum->classes);
    site_sums_finish(&sum->sites);
    vec_finish(&sum->site_spreads);
    vec_finish(&sum->rows);
    vec_finish(&sum->site_rows);
}
