/* Where a sum of sites comes from, as the last columns of a table. */
#pragma once

#include "analyzer/site_sums.h"

/* Each text is NULL where the grouping has none. */
struct site_place {
    const char *method, *caller;
    char *source; /* "Cart.java:12". */
    char *path;   /* For CSV and JSON: the frames from the outermost on, between semicolons. */
    char *stack;  /* For text: the frames after the method's own, or only the caller. */
};

bool site_place_init(struct site_place *place, struct census_stack stack, enum site_grouping grouping);
void site_place_finish(struct site_place *place);

#define SITE_PLACE_COLUMNS                                                              \
    {"caller", NULL, COLUMN_NAME, 0, NULL}, {"source", "Source", COLUMN_TEXT, 0, NULL}, \
        {"path", NULL, COLUMN_TEXT, 0, NULL}, {                                         \
        NULL, "", COLUMN_NOTE, 0, NULL                                                  \
    }
#define SITE_PLACE_CELLS(place)                                                   \
    {.text = (place).caller}, {.text = (place).source}, {.text = (place).path}, { \
        .text = (place).stack                                                     \
    }
