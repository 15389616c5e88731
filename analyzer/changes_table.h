/* Prints changes as a table. */
#pragma once

#include "analyzer/changes.h"

struct changes_style {
    bool by_site;
    enum site_grouping grouping;
    bool fold;  /* Classes that change in lockstep go under the one that says most. */
    bool trend; /* Each row gets a small chart. */
    const char *main_class;
};

/* Fails if --sort names no column. */
bool changes_table_check(const struct arguments *arguments, bool by_site, struct error *err);
/* Without --sort, --top keeps the largest changes either way, and growth comes first. */
bool changes_table_print(const struct changes *changes, const struct changes_style *style,
                         const struct arguments *arguments, struct error *err);
