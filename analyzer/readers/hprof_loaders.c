/* Names each class's loader as a census does. */
#include "analyzer/readers/hprof_parts.h"

#include <stdio.h>

static const struct {
    const char *class_name, *name;
} built_in_loaders[] = {
    {"jdk.internal.loader.ClassLoaders$AppClassLoader", "app"},
    {"jdk.internal.loader.ClassLoaders$PlatformClassLoader", "platform"},
    {"sun.misc.Launcher$AppClassLoader", "app"},
    {"sun.misc.Launcher$ExtClassLoader", "platform"},
};

struct naming {
    struct map places;
    struct map first_classes; /* From a loader to one more than the index of its first class. */
    size_t others;
};

/* Returns false when memory runs out. */
static bool name_loader(struct hprof *hprof, struct naming *naming, uint64_t id, struct hprof_class *class) {
    struct hprof_object loader;
    const char *class_name = "unknown";
    if (hprof_located(hprof, &naming->places, id, &loader)) {
        class_name = hprof->classes.items[hprof_class_of(hprof, &loader)].name;
    }
    for (size_t i = 0; i < COUNT_OF(built_in_loaders); i++) {
        if (strcmp(class_name, built_in_loaders[i].class_name) == 0) {
            class->loader = built_in_loaders[i].name;
            return true;
        }
    }
    char name[512];
    snprintf(name, sizeof name, "%.480s#%zu", class_name, ++naming->others);
    class->loader = names_keep(&hprof->texts, name);
    return class->loader != NULL;
}

static bool name_all(struct hprof *hprof, struct naming *naming) {
    for (size_t i = 0; i < hprof->classes.count; i++) {
        struct hprof_class *class = &hprof->classes.items[i];
        uint64_t id = hprof->graph.classes[i].loader;
        class->loader = "boot";
        if (id != 0) {
            uint64_t *first = map_insert(&naming->first_classes, id);
            if (!first || (*first == 0 && !name_loader(hprof, naming, id, class))) {
                return false;
            }
            *first = *first ? *first : i + 1;
            class->loader = hprof->classes.items[*first - 1].loader;
        }
        bool is_hidden = strstr(class->name, "/0x") != NULL;
        class->is_permanent = !strchr(class->loader, '#') && !is_hidden;
    }
    return true;
}

bool hprof_name_loaders(struct hprof *hprof, struct error *err) {
    struct naming naming = {0};
    bool ok = true;
    VEC_EACH (type, &hprof->graph_classes) {
        ok = ok && hprof_want(&naming.places, type->loader, err);
    }
    ok = ok && hprof_locate(hprof, &naming.places, err) && (name_all(hprof, &naming) || error_no_memory(err));
    map_finish(&naming.places);
    map_finish(&naming.first_classes);
    return ok;
}
