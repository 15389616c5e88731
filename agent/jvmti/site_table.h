/* Each class and call path that has been sampled. The table is bounded: sites that have no live samples and allocated
 * little are folded into their innermost frame, then into their class, and at last into "(other)". */
#pragma once

#include "agent/cohorts.h"
#include "agent/jvmti/estimate.h"
#include "agent/jvmti/sampler.h"

#include <stdatomic.h>

struct site {
    uint64_t id, key;
    uint64_t class_key, top_key; /* The keys of its class alone, and with its innermost frame. */
    char *class_name;
    struct estimate total;
    bool is_fresh;       /* Sampled since the last `site_table_list`. */
    atomic_uint unnamed; /* Its frames may be read when this is 0. */

    /* These are the reporter's. */
    struct estimate listed_total, live;
    struct cohorts births;
    bool is_followed; /* It has samples that are followed, or that may be on their way there. */

    size_t depth;
    struct census_frame frames[];
};

struct site_list {
    VEC(struct site *) sites;
};

/* Books a sample of the calling thread, and returns the id of its site, or 0. */
uint64_t site_table_add(JNIEnv *jni, const struct sample *sample);

/* Only the reporter calls these. A site lasts until the next fold. */

/* Makes room, at the cost of sites in the previous list that are not `is_followed`. */
void site_table_fold(struct site_list *previous);
/* Lists the sites whose frames have their names, by rising id, with `listed_total` filled in. */
void site_table_list(struct site_list *list);
struct site *site_list_find(const struct site_list *list, uint64_t id);
