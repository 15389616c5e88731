#include "analyzer/lockstep.h"

#include "common/format.h"
#include "common/vec.h"

#include <math.h>
#include <string.h>

/* Only the heaviest groups take followers, which keeps the work linear in the number of classes. */
#define GROUPS_MAX 256
/* The correlation of two curves of one shape. Generic classes have other users too, who add their noise. */
#define SAME_SHAPE 0.98
#define SAME_SHAPE_GENERIC 0.85
#define SAME_MOVES 0.9999
/* Smaller changes are in a whole ratio by chance. */
#define RATIO_MIN_CHANGE 20
#define RATIO_MAX 8
#define RATIO_TOLERANCE 0.01
/* A class this much rarer than the bulk of its group is bookkeeping, such as an index page, and not the owner. */
#define PARTS_PER_OWNER_MAX 16
#define PARTS_PER_RESOURCE_MAX 1024

/* How much a name tells about the cause, least first. */
enum telling {
    TELLS_ARRAY,
    TELLS_VALUE,
    TELLS_CONTAINER,
    TELLS_JDK,
    TELLS_LAMBDA,
    TELLS_APPLICATION,
};

static const char *const values[] = {
    "java.lang.String", "java.lang.Object", "java.lang.Long",      "java.lang.Integer", "java.lang.Double",
    "java.lang.Float",  "java.lang.Short",  "java.lang.Character", "java.lang.Byte",    NULL,
};
static const char *const containers[] = {
    "java.util.*Map*",   "java.util.*List*",     "java.util.*Set*",          "java.util.*Queue*",
    "java.util.*Deque*", "java.util.Hashtable*", "java.util.*Collections$*", "java.util.Vector",
    "java.lang.ref.*",   "java.util.*.atomic.*", "java.util.*.locks.*",      NULL,
};
/* What the JVM makes as it links a program. */
static const char *const linkage[] = {"java.lang.Class", "java.lang.invoke.*", "java.lang.reflect.*",
                                      "jdk.internal.reflect.*", NULL};
static const char *const jdk_packages[] = {"java.*", "javax.*", "jdk.*", "sun.*", "com.sun.*", NULL};
/* Things that a program must close, remove or stop. What else grows with them is usually their parts. */
static const char *const resources[] = {
    "*Connection", "*Statement", "*ResultSet",    "*Session", "*Reader",   "*Writer",
    "*Stream",     "*Channel",   "*Socket",       "*Client",  "*Listener", "*Thread",
    "*Task",       "*Executor",  "*Subscription", "*Loader",  NULL,
};

static bool matches_any(const char *const *patterns, const char *name) {
    for (; *patterns; patterns++) {
        if (glob_matches(*patterns, name)) {
            return true;
        }
    }
    return false;
}

static enum telling telling_of(const char *name) {
    if (strchr(name, '[')) {
        return TELLS_ARRAY;
    }
    if (!matches_any(jdk_packages, name)) {
        return strstr(name, "$$Lambda") ? TELLS_LAMBDA : TELLS_APPLICATION;
    }
    if (matches_any(values, name) || matches_any(linkage, name)) {
        return TELLS_VALUE;
    }
    return matches_any(containers, name) && !matches_any(resources, name) ? TELLS_CONTAINER : TELLS_JDK;
}

bool lockstep_is_generic(const char *name) {
    return telling_of(name) <= TELLS_CONTAINER;
}

struct entry {
    struct lockstep_member *member;
    enum telling telling;
    bool could_own;
    struct entry *anchor; /* The first of its group, which the others are compared with. */
    struct entry *leader; /* In an anchor: the best so far. */
};

static double correlation(const double *a, const double *b, size_t points) {
    double mean_a = 0, mean_b = 0, aa = 0, bb = 0, ab = 0;
    for (size_t i = 0; i < points; i++) {
        mean_a += a[i] / (double)points;
        mean_b += b[i] / (double)points;
    }
    for (size_t i = 0; i < points; i++) {
        aa += (a[i] - mean_a) * (a[i] - mean_a);
        bb += (b[i] - mean_b) * (b[i] - mean_b);
        ab += (a[i] - mean_a) * (b[i] - mean_b);
    }
    return aa > 0 && bb > 0 ? ab / sqrt(aa * bb) : 0;
}

static bool in_whole_ratio(int64_t a, int64_t b) {
    double low = fmin(fabs((double)a), fabs((double)b)), high = fmax(fabs((double)a), fabs((double)b));
    if ((a < 0) != (b < 0) || low < RATIO_MIN_CHANGE) {
        return false;
    }
    double ratio = round(high / low);
    return ratio <= RATIO_MAX && fabs(high - ratio * low) <= RATIO_TOLERANCE * low;
}

static struct entry *find_anchor(struct entry *const *anchors, size_t count, const struct lockstep_member *member,
                                 size_t points, enum lockstep_rule rule) {
    for (size_t i = 0; i < count; i++) {
        const struct lockstep_member *anchor = anchors[i]->member;
        if ((rule == LOCKSTEP_SHAPE || in_whole_ratio(anchor->live_change, member->live_change)) &&
            correlation(anchor->curve, member->curve, points) >= SAME_SHAPE) {
            return anchors[i];
        }
    }
    return NULL;
}

/* A generic class says nothing by itself, so it follows a group unless it is much heavier and has another shape. */
static struct entry *find_loose_anchor(struct entry *const *anchors, size_t count, const struct lockstep_member *member,
                                       size_t points) {
    for (size_t i = 0; i < count; i++) {
        const struct lockstep_member *anchor = anchors[i]->member;
        int64_t times_heavier = llabs(member->bytes_change) / (llabs(anchor->bytes_change) + 1);
        if (times_heavier < 2 || (times_heavier < PARTS_PER_RESOURCE_MAX &&
                                  correlation(anchor->curve, member->curve, points) >= SAME_SHAPE_GENERIC)) {
            return anchors[i];
        }
    }
    return NULL;
}

/* Telling classes first, so that generic ones find a group to join; then the heaviest first. */
static int compare_entries(const void *left, const void *right) {
    const struct entry *a = left, *b = right;
    int order = a->telling > TELLS_CONTAINER || b->telling > TELLS_CONTAINER ? COMPARE(b->telling, a->telling) : 0;
    order = order ? order : COMPARE(llabs(b->member->bytes_change), llabs(a->member->bytes_change));
    return order ? order : strcmp(a->member->name, b->member->name);
}

static size_t package_length(const char *name) {
    const char *dot = strrchr(name, '.');
    return dot ? (size_t)(dot - name) + 1 : 0;
}

static bool is_users_own(const char *name, const char *main_class) {
    size_t length = package_length(main_class);
    return package_length(name) == 0 || (length > 0 && strncmp(name, main_class, length) == 0);
}

/* Among many classes, some have the right shape by chance. An owner moves exactly as its parts do. */
static bool could_own(const struct entry *entry, size_t points) {
    const struct lockstep_member *member = entry->member, *parts = entry->anchor->member;
    if (matches_any(resources, member->name)) {
        return llabs(member->live_change) >= llabs(parts->live_change) / PARTS_PER_RESOURCE_MAX;
    }
    return llabs(member->live_change) >= llabs(parts->live_change) / PARTS_PER_OWNER_MAX &&
           (in_whole_ratio(member->live_change, parts->live_change) ||
            correlation(member->curve, parts->curve, points) >= SAME_MOVES);
}

/* An owner has no more instances than its parts have. Changes within a tenth of each other count as equal. */
static int compare_rarity(const struct lockstep_member *a, const struct lockstep_member *b) {
    double change_a = fabs((double)a->live_change), change_b = fabs((double)b->live_change);
    return (change_a < 0.9 * change_b) - (change_b < 0.9 * change_a);
}

static bool leads_better(const struct entry *a, const struct entry *b, const char *main_class) {
    const char *name_a = a->member->name, *name_b = b->member->name;
    const int reasons[] = {
        COMPARE(a->member->preferred, b->member->preferred),
        COMPARE(a->telling, b->telling),
        COMPARE(a->could_own, b->could_own),
        COMPARE(matches_any(resources, name_a), matches_any(resources, name_b)),
        a->telling > TELLS_CONTAINER ? compare_rarity(a->member, b->member) : 0,
        COMPARE(is_users_own(name_a, main_class), is_users_own(name_b, main_class)),
    };
    for (size_t i = 0; i < COUNT_OF(reasons); i++) {
        if (reasons[i]) {
            return reasons[i] > 0;
        }
    }
    return false;
}

bool lockstep_fold(struct lockstep_member *members, size_t count, size_t points, enum lockstep_rule rule,
                   const char *main_class) {
    struct entry *entries = calloc(count + 1, sizeof *entries);
    if (!entries) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        entries[i] = (struct entry){.member = &members[i], .telling = telling_of(members[i].name)};
    }
    qsort(entries, count, sizeof *entries, compare_entries);

    struct entry *anchors[GROUPS_MAX];
    size_t anchor_count = 0;
    for (struct entry *entry = entries; entry < entries + count; entry++) {
        entry->anchor = find_anchor(anchors, anchor_count, entry->member, points, rule);
        entry->could_own = !entry->anchor || could_own(entry, points);
        if (entry->anchor && leads_better(entry, entry->anchor->leader, main_class)) {
            entry->anchor->leader = entry;
        }
        if (!entry->anchor && rule == LOCKSTEP_SHAPE && entry->telling <= TELLS_CONTAINER) {
            entry->anchor = find_loose_anchor(anchors, anchor_count, entry->member, points);
        }
        if (!entry->anchor) {
            entry->anchor = entry->leader = entry;
            if (anchor_count < GROUPS_MAX) {
                anchors[anchor_count++] = entry;
            }
        }
    }
    for (size_t i = 0; i < count; i++) {
        entries[i].member->leader = (size_t)(entries[i].anchor->leader->member - members);
    }
    free(entries);
    return true;
}
