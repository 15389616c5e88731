#include "common/disclosure.h"

#include "common/format.h"
#include "common/vec.h"

/* Only classes of the boot loader match, so an application cannot have a field of these names by chance. */
static const struct {
    const char *owner, *fields;
} shown[] = {
    {"java/lang/String", " coder "},
    {"java/lang/Enum", " ordinal "},
    {"java/lang/Thread", " tid priority daemon threadStatus "},
    {"java/lang/Thread$FieldHolder", " priority daemon threadStatus "},
    {"java/lang/VirtualThread", " state "},
    {"java/lang/ThreadLocal$ThreadLocalMap", " size "},
    {"java/util/ArrayDeque", " head tail "},
    {"java/util/ArrayList", " size "},
    {"java/util/EnumMap", " size "},
    {"java/util/HashMap", " size "},
    {"java/util/Hashtable", " count "},
    {"java/util/IdentityHashMap", " size "},
    {"java/util/ImmutableCollections$MapN", " size "},
    {"java/util/ImmutableCollections$SetN", " size "},
    {"java/util/JumboEnumSet", " size "},
    {"java/util/LinkedList", " size "},
    {"java/util/PriorityQueue", " size "},
    {"java/util/TreeMap", " size "},
    {"java/util/Vector", " elementCount "},
    {"java/util/WeakHashMap", " size "},
    {"java/util/concurrent/ArrayBlockingQueue", " count takeIndex putIndex "},
    {"java/util/concurrent/ConcurrentHashMap", " baseCount "},
    {"java/util/concurrent/ConcurrentHashMap$CounterCell", " value "},
    {"java/util/concurrent/LinkedBlockingDeque", " count "},
    {"java/util/concurrent/PriorityBlockingQueue", " size "},
    {"java/util/concurrent/ScheduledThreadPoolExecutor$DelayedWorkQueue", " size "},
};

static bool has_word(const char *words, const char *word) {
    size_t length = strlen(word);
    for (const char *at = words; at[1]; at = strchr(at + 1, ' ')) {
        if (strncmp(at + 1, word, length) == 0 && at[1 + length] == ' ') {
            return true;
        }
    }
    return false;
}

bool disclosure_shows_field(const struct graph_class *type, size_t field) {
    const struct graph_class *owner = graph_field_owner(type, field);
    for (size_t i = 0; owner->loader == 0 && i < COUNT_OF(shown); i++) {
        if (strcmp(owner->name, shown[i].owner) == 0) {
            return has_word(shown[i].fields, type->fields[field].name);
        }
    }
    return false;
}

/* HPROF has no object sizes, so readers work out the JVM's layout from these constants. */
bool disclosure_shows_static(const struct graph_class *type, const struct graph_static *field) {
    return (graph_class_is(type, "jdk/internal/misc/Unsafe") || graph_class_is(type, "sun/misc/Unsafe")) &&
           (glob_matches("ARRAY_*", field->name) || strcmp(field->name, "ADDRESS_SIZE") == 0);
}

const struct graph_field *disclosure_name_field(const struct graph_class *type) {
    const struct graph_field *field = graph_find_field(type, "java/lang/Thread", "name");
    return field ? field : graph_find_field(type, "java/lang/Enum", "name");
}
