/* Allocation sites added up by class, by method or by call path. A zeroed one is empty. */
#pragma once

#include "analyzer/command.h"
#include "analyzer/series.h"
#include "common/names.h"

enum site_grouping {
    GROUP_CLASS,
    GROUP_METHOD, /* And, for a method of the JDK, by the application's method that led there. */
    GROUP_PATH,
};

struct site_choice {
    enum site_grouping grouping;
    uint64_t min_age; /* Younger instances do not count as live. */
};

struct site_sum {
    struct census_site site; /* With a class key for its name, and no births. The stack is the heaviest site's. */
    uint64_t heaviest;
};

struct site_sums {
    struct names keys;         /* Equal for the same code in another run. */
    VEC(struct site_sum) sums; /* By the key's number. */
    struct names texts;
};

#define SITE_CHOICE_OPTIONS                                                         \
    {"group", 0, "class|method|path", "Add sites up by this (default: method)"}, {  \
        "min-age", 0, "N", "Count only objects that survived N collections as live" \
    }

/* Reads those options. */
bool site_choice_read(struct site_choice *choice, const struct arguments *arguments, struct error *err);
/* Reads --by live|total. */
bool site_totals_wanted(const struct arguments *arguments, bool *totals, struct error *err);

/* Reads the table, and fails if it has no sites. */
const struct census *sites_read(struct series *series, size_t index, struct error *err);

/* Copies what it keeps, and gives the number of the sum. Returns false when memory runs out. */
bool site_sums_add(struct site_sums *sums, const struct census_site *site, enum site_grouping grouping, size_t *number);
bool site_sums_add_all(struct site_sums *sums, const struct census *census, struct site_choice choice,
                       struct error *err);
void site_sums_finish(struct site_sums *sums);

/* The site with only the live instances of at least that age. Its births then go into `births`. */
struct census_site site_from_age(const struct census *census, const struct census_site *site, uint64_t min_age,
                                 struct census_births births[CENSUS_MAX_BIRTHS]);

/* How good the live figures of a site are, given those of the table's sites, and how good its totals are. */
enum quality site_live_is(const struct census_site *site, enum quality sites_live_is);
enum quality site_total_is(const struct census_site *site);
