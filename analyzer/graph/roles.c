#include "analyzer/graph/roles.h"

#include "common/text.h"
#include "common/vec.h"

static const char *const collections[] = {
    "java/util/AbstractCollection",
    "java/util/AbstractMap",
    "java/util/Dictionary",
    "java/util/Collections$CheckedCollection",
    "java/util/Collections$CheckedMap",
    "java/util/Collections$SynchronizedCollection",
    "java/util/Collections$SynchronizedMap",
    "java/util/Collections$UnmodifiableCollection",
    "java/util/Collections$UnmodifiableMap",
    "java/util/concurrent/CopyOnWriteArrayList",
    "java/util/concurrent/atomic/AtomicReferenceArray",
    "java/lang/ThreadLocal$ThreadLocalMap",
};
static const char *const texts[] = {"java/lang/String", "java/lang/AbstractStringBuilder"};
static const char *const part_endings[] = {"Node", "Entry", "Index", "$TreeBin"};

static const char *const elements_of_parts[] = {"key", "value", "val", "item"};
static const char *const elements_of_collections[] = {"element", "e0", "e1", "k", "v", "k0", "v0"};
/* These lead to something that is not the collection's own. */
static const char *const foreign_fields[] = {"keyUniverse", "universe", "mutex", "lock", "defaults"};

static bool is_among(const char *name, const char *const *names, size_t count) {
    while (count > 0 && strcmp(name, names[count - 1]) != 0) {
        count--;
    }
    return count > 0;
}

#define IS_AMONG(name, names) is_among(name, names, COUNT_OF(names))

static bool is_of_jdk_collections(const char *name) {
    const char *last_slash = strrchr(name, '/');
    bool is_in_util = text_starts_with(name, "java/util/") && last_slash == name + strlen("java/util");
    return is_in_util ||
           (text_starts_with(name, "java/util/concurrent/") && !strstr(name, "/locks/") &&
            !strstr(name, "FutureTask")) ||
           text_starts_with(name, "java/lang/ThreadLocal$ThreadLocalMap");
}

enum role role_of_class(const struct graph_class *class) {
    if (class->element_type) {
        return ROLE_ARRAY;
    }
    for (const struct graph_class *owner = class; owner; owner = owner->super) {
        if (IS_AMONG(owner->name, collections)) {
            return ROLE_COLLECTION;
        }
        if (IS_AMONG(owner->name, texts)) {
            return ROLE_TEXT;
        }
    }
    for (size_t i = 0; i < COUNT_OF(part_endings); i++) {
        if (text_ends_with(class->name, part_endings[i]) && strchr(class->name, '$') &&
            is_of_jdk_collections(class->name)) {
            return ROLE_PART;
        }
    }
    return ROLE_PLAIN;
}

enum field_role role_of_field(const struct graph_class *owner, const char *name) {
    enum role role = role_of_class(owner);
    if (role == ROLE_TEXT) {
        return FIELD_INNER;
    }
    if (role == ROLE_PLAIN || !is_of_jdk_collections(owner->name) || IS_AMONG(name, foreign_fields)) {
        return FIELD_NAMED;
    }
    bool is_element = role == ROLE_PART ? IS_AMONG(name, elements_of_parts) : IS_AMONG(name, elements_of_collections);
    return is_element ? FIELD_ELEMENT : FIELD_INNER;
}

bool class_interleaves(const struct graph_class *class) {
    return strcmp(class->name, "java/util/IdentityHashMap") == 0 ||
           strcmp(class->name, "java/util/ImmutableCollections$MapN") == 0;
}
