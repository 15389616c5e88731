/* One leak drags many classes along. This folds classes that change together, and picks the one that says most. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct lockstep_member {
    const char *name;
    const double *curve; /* Live instances at each of the shared points in time. */
    int64_t live_change, bytes_change;
    bool preferred; /* Leads its group, whatever the names say. */
    size_t leader;  /* The result: the index of the member that leads this one's group. A leader has its own. */
};

enum lockstep_rule {
    /* The curves have one shape. For classes that are already known to grow steadily. */
    LOCKSTEP_SHAPE,
    /* One shape, and changes in a small whole ratio. For any classes, and the only rule that works with two points. */
    LOCKSTEP_RATIO,
};

/* Sets each member's `leader`. `main_class` may be ""; classes from its package are the user's own, and win ties.
 * Returns false when memory runs out. */
bool lockstep_fold(struct lockstep_member *members, size_t count, size_t points, enum lockstep_rule rule,
                   const char *main_class);

/* Whether the name is that of an array or a JDK building block, which says nothing about who uses it. */
bool lockstep_is_generic(const char *name);
