/* Rebuilds a recording's tables by applying its lines, one after the other, from a keyframe on. */
#pragma once

#include "analyzer/series.h"
#include "common/names.h"
#include "common/recording.h"

#include <jansson.h>

/* A class's name and loader, or a site's class and stack. */
struct definition {
    const char *name, *loader;
    struct census_stack stack;
};

/* A zeroed one is ready for a keyframe. */
struct replay {
    struct roster classes, sites;
    VEC(struct definition) definitions;
    VEC(struct grade) grades;
    VEC(struct census_frame) frames;
    VEC(struct census_frame *) stacks; /* Owned. */
    struct names texts;

    struct census census;
    VEC(struct census_row) rows;
    VEC(struct census_site) site_rows;
    VEC(struct census_large) large;
};

bool replay_apply(struct replay *replay, const json_t *line, struct error *err);
/* The table that the last line applied stands for. Returns NULL on failure. */
const struct census *replay_census(struct replay *replay, const struct series_table *table, struct error *err);
void replay_finish(struct replay *replay);

/* The index of the JSON string among `words`. A word from a later version gives `fallback`. */
size_t replay_word(const json_t *word, const char *const *words, size_t count, size_t fallback);
enum quality replay_quality(const json_t *word);
