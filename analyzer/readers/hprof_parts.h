/* What the files of the HPROF reader share. */
#pragma once

#include "analyzer/readers/hprof.h"

#define HPROF_MAX_DEPTH 1000 /* Of a class and its superclasses. */

/* Says "damaged at offset N: " and the cause. */
#define hprof_damaged(err, offset, ...) \
    (error_set(err, __VA_ARGS__), error_prefix(err, "damaged at offset %zu", (size_t)(offset)))

/* The steps of hprof_create, in order. */
bool hprof_scan(struct hprof *hprof, struct id_set *ids, struct error *err);
bool hprof_link_classes(struct hprof *hprof, struct error *err);
void hprof_choose_layout(struct hprof *hprof);
bool hprof_name_loaders(struct hprof *hprof, struct error *err);

/* The size of the CLASS_DUMP at `offset`. It is more than `left` if the item does not fit, and 0 if it is damaged. */
size_t hprof_measure_class(const struct hprof *hprof, size_t offset, size_t left, struct error *err);

/* The offset that `map` has for `key`, as a pointer into the file, or NULL. */
const uint8_t *hprof_record(const struct hprof *hprof, const struct map *map, uint64_t key);
/* The UTF8 record's text, or `missing`. Returns NULL when memory runs out. */
const char *hprof_text(struct hprof *hprof, uint64_t id, const char *missing);

/* The bits of the instance's field that `owner`, a class in the JVM's spelling, declares. 0 if there is none. */
uint64_t hprof_field(struct hprof *hprof, const struct hprof_object *object, const char *owner, const char *name);
/* The characters of a string whose array is among `arrays`. */
struct graph_text hprof_string(struct hprof *hprof, const struct hprof_object *string, const struct map *arrays);
/* Locates the strings, and then their arrays. */
bool hprof_locate_strings(struct hprof *hprof, struct map *strings, struct map *arrays, struct error *err);
