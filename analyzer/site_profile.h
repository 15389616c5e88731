/* A table's allocation sites as weighted stacks. */
#pragma once

#include "analyzer/profile.h"
#include "common/table_view.h"

enum site_measure {
    ALLOC_OBJECTS,
    ALLOC_SPACE,
    INUSE_OBJECTS,
    INUSE_SPACE,
    SITE_MEASURES,
};

struct site_profile_options {
    const struct name_filter *filter;
    uint64_t min_age;
    bool class_on_top; /* As the innermost frame, for a format without labels. */
};

/* Samples have the labels "class" and, if they are live, "age". Returns NULL on failure. */
struct profile *site_profile_create(const struct census *census, const struct site_profile_options *options,
                                    struct error *err);
