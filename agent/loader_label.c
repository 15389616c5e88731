#include "agent/loader_label.h"

#include "common/class_name.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

char *loader_label_create(const char *type, uint64_t number) {
    char *name = class_name_create(type), *label = NULL;
    if (!name) {
        return NULL;
    }
    if (!strcmp(name, "jdk.internal.loader.ClassLoaders$AppClassLoader")) {
        label = strdup("app");
    } else if (!strcmp(name, "jdk.internal.loader.ClassLoaders$PlatformClassLoader")) {
        label = strdup("platform");
    } else if (asprintf(&label, "%s#%" PRIu64, name, number) < 0) {
        label = NULL;
    }
    free(name);
    return label;
}
