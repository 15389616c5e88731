/* The figures that the report page draws, as JSON. The page's scripts are the only readers, so the shape is free.
 * Every function returns NULL when memory runs out. */
#pragma once

#include "analyzer/leaks/inquiry.h"

#include <jansson.h>

/* One run, in about `budget` bytes of text. Fills `err` on failure. */
json_t *report_run(struct inquiry *inquiry, const struct summary *summary, size_t budget, struct error *err);

/* The parts of a run. */
json_t *report_collections(const struct timeline *timeline, size_t budget);
json_t *report_tables(const struct history *history);
json_t *report_classes(const struct history *history, const struct verdict *verdict, size_t budget);
json_t *report_births(const struct history *history, const struct verdict *verdict, size_t budget);
json_t *report_sites(const struct census *census, size_t budget);

json_t *report_dump(const struct dump *dump);

/* A string from any bytes. */
json_t *report_text(const char *text);
/* Rounded to a whole number, or null for NAN or a negative figure. */
json_t *report_whole(double value);
/* Takes over `item`. If either is NULL or the append fails, both are released and `*array` becomes NULL. */
void report_append(json_t **array, json_t *item);
/* The length of the value's text. */
size_t report_size(const json_t *value);
