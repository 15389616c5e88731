#include "agent/headroom.h"

#include "agent/files.h"
#include "common/vec.h"

#include <stdio.h>
#include <string.h>

#define NOT_FOUND UINT64_MAX

/* The two versions of control groups, and what each calls the same things. */
static const struct hierarchy {
    const char *controller, *mount, *limit, *usage, *active_cache, *inactive_cache;
} hierarchies[] = {
    {"::", "/sys/fs/cgroup", "memory.max", "memory.current", "active_file ", "inactive_file "},
    {":memory:", "/sys/fs/cgroup/memory", "memory.limit_in_bytes", "memory.usage_in_bytes", "total_active_file ",
     "total_inactive_file "},
};

static FILE *open_in(const char *folder, const char *name) {
    struct path path;
    int length = snprintf(path.text, sizeof path.text, "%s/%s", folder, name);
    return (size_t)length < sizeof path.text ? fopen(path.text, "re") : NULL;
}

/* The number on the first line that starts with `label`. */
static uint64_t read_number(const char *folder, const char *name, const char *label) {
    uint64_t number = NOT_FOUND;
    char line[256], *end;
    FILE *file = open_in(folder, name);
    while (file && number == NOT_FOUND && fgets(line, sizeof line, file)) {
        if (!strncmp(line, label, strlen(label))) {
            number = strtoull(line + strlen(label), &end, 10);
            number = end == line + strlen(label) ? NOT_FOUND : number;
        }
    }
    if (file) {
        fclose(file);
    }
    return number;
}

static uint64_t room_in_group(const struct hierarchy *hierarchy, const char *folder) {
    uint64_t limit = read_number(folder, hierarchy->limit, "");
    uint64_t used = limit < (UINT64_C(1) << 60) ? read_number(folder, hierarchy->usage, "") : NOT_FOUND;
    if (used == NOT_FOUND) {
        return NOT_FOUND;
    }
    const char *caches[] = {hierarchy->active_cache, hierarchy->inactive_cache};
    for (size_t i = 0; i < COUNT_OF(caches); i++) {
        uint64_t cache = read_number(folder, "memory.stat", caches[i]);
        used -= cache <= used ? cache : 0;
    }
    return limit > used ? limit - used : 0;
}

/* In a container the group's path may not exist, because the mount itself is the group. Going up finds it either way.
 */
static uint64_t room_in_groups(const struct hierarchy *hierarchy, const char *root, const char *group) {
    struct path folder;
    uint64_t least = NOT_FOUND;
    size_t mount_length = strlen(root) + strlen(hierarchy->mount);
    snprintf(folder.text, sizeof folder.text, "%s%s%.*s", root, hierarchy->mount, (int)strcspn(group, "\n"), group);
    for (char *end = folder.text + strlen(folder.text); end; end = strrchr(folder.text + mount_length, '/')) {
        *end = '\0';
        uint64_t room = room_in_group(hierarchy, folder.text);
        least = room < least ? room : least;
    }
    return least;
}

uint64_t headroom_below(const char *root) {
    uint64_t available = read_number(root, "proc/meminfo", "MemAvailable:");
    uint64_t least = available == NOT_FOUND ? 0 : available * 1024;
    struct path line;
    FILE *groups = open_in(root, "proc/self/cgroup");
    while (groups && fgets(line.text, sizeof line.text, groups)) {
        for (const struct hierarchy *hierarchy = hierarchies; hierarchy < hierarchies + COUNT_OF(hierarchies);
             hierarchy++) {
            const char *found = strstr(line.text, hierarchy->controller);
            uint64_t room = found ? room_in_groups(hierarchy, root, found + strlen(hierarchy->controller)) : NOT_FOUND;
            least = room < least ? room : least;
        }
    }
    if (groups) {
        fclose(groups);
    }
    return least;
}

uint64_t headroom_bytes(void) {
    return headroom_below("");
}
