#include "agent/jvmti/site_table.h"

#include "agent/host.h"
#include "agent/jvmti/frames.h"
#include "common/map.h"

#include <pthread.h>
#include <string.h>

/* Room is measured in frames, of 24 bytes each. */
#define ROOM_PER_SITE 12
#define ROOM_TO_FOLD_AT 160000
#define ROOM_FOR_PATHS 320000 /* Past this a new site gets only its innermost frame. */
#define ROOM_FOR_FRAMES 400000
#define OTHER_KEY 2 /* The keys of frames are odd. */
#define OTHER_NAME "(other)"

static struct {
    pthread_mutex_t lock; /* Never held across a call into the JVM. */
    struct map by_key;
    size_t room_used;
    uint64_t last_id;
} table = {.lock = PTHREAD_MUTEX_INITIALIZER};

static struct site *find(uint64_t key) {
    const uint64_t *address = map_find(&table.by_key, key);
    return address ? (struct site *)(uintptr_t)*address : NULL;
}

static void site_destroy(struct site *site) {
    free(site->class_name);
    cohorts_finish(&site->births);
    free(site);
}

/* Adds a site like `model`, whose frames are still to be filled in. */
static struct site *insert(const struct site *model) {
    struct site *site = calloc(1, sizeof *site + model->depth * sizeof *site->frames);
    if (!site) {
        return NULL;
    }
    *site = *model;
    site->class_name = strdup(model->class_name);
    uint64_t *address = site->class_name ? map_insert(&table.by_key, site->key) : NULL;
    if (!address) {
        site_destroy(site);
        return NULL;
    }
    *address = (uintptr_t)site;
    site->id = ++table.last_id;
    table.room_used += ROOM_PER_SITE + site->depth;
    return site;
}

/* The site that stands in for this one when room is short. */
static struct site shortened(const struct site *site) {
    struct site shorter = {.class_key = site->class_key, .top_key = site->top_key, .class_name = site->class_name};
    shorter.depth = site->depth > 1;
    shorter.key = site->depth > 1 ? site->top_key : site->depth ? site->class_key : OTHER_KEY;
    shorter.class_name = site->depth ? site->class_name : OTHER_NAME;
    return shorter;
}

static uint64_t book(struct site *site, const struct sample *sample) {
    if (!site) {
        return 0;
    }
    estimate_add(&site->total, sample->weight, (double)sample->size);
    site->is_fresh = true;
    return site->id;
}

static uint64_t add_new(JNIEnv *jni, const struct sample *sample, struct raw_stack *stack, const struct site *wanted) {
    struct site model = *wanted;
    pthread_mutex_lock(&table.lock);
    struct site *site = find(model.key), *added = NULL;
    while (!site && model.key != OTHER_KEY && table.room_used > (model.depth > 1 ? ROOM_FOR_PATHS : ROOM_FOR_FRAMES)) {
        model = shortened(&model);
        site = find(model.key);
    }
    if (!site) {
        model.unnamed = 1;
        site = added = insert(&model);
    }
    uint64_t id = book(site, sample);
    pthread_mutex_unlock(&table.lock);
    if (added) {
        stack->depth = added->depth;
        frames_name(jni, stack, added->frames, &added->unnamed);
        added->unnamed--;
    }
    return id;
}

uint64_t site_table_add(JNIEnv *jni, const struct sample *sample) {
    struct raw_stack stack;
    jint class_hash = 0;
    frames_take(sample->thread, &stack);
    (*host_jvmti())->GetObjectHashCode(host_jvmti(), sample->type, &class_hash);
    struct site wanted = {.depth = stack.depth};
    wanted.key = wanted.top_key = wanted.class_key = frames_key((uint32_t)class_hash, (jvmtiFrameInfo){0});
    for (size_t i = 0; i < stack.depth; i++) {
        wanted.key = frames_key(wanted.key, stack.frames[i]);
        wanted.top_key = i == 0 ? wanted.key : wanted.top_key;
    }
    pthread_mutex_lock(&table.lock);
    uint64_t id = book(find(wanted.key), sample);
    pthread_mutex_unlock(&table.lock);
    if (!id && (wanted.class_name = frames_create_class_name(sample->type))) {
        id = add_new(jni, sample, &stack, &wanted);
        free(wanted.class_name);
    }
    return id;
}

static void fold(struct site *site) {
    struct site model = shortened(site), *into = find(model.key);
    if (!into && (into = insert(&model)) && into->depth) {
        into->frames[0] = site->frames[0];
    }
    if (into) {
        estimate_merge(&into->total, site->total);
        into->is_fresh = true;
        table.room_used -= ROOM_PER_SITE + site->depth;
        map_remove(&table.by_key, site->key);
        site_destroy(site);
    }
}

/* Whole paths go before single frames, and those that allocated least go first. */
static int compare_worth(const void *left, const void *right) {
    const struct site *a = *(struct site *const *)left, *b = *(struct site *const *)right;
    int by_depth = COMPARE(a->depth <= 1, b->depth <= 1);
    return by_depth ? by_depth
                    : COMPARE(a->listed_total.bytes / (double)(a->depth + ROOM_PER_SITE),
                              b->listed_total.bytes / (double)(b->depth + ROOM_PER_SITE));
}

static bool is_crowded(size_t room) {
    pthread_mutex_lock(&table.lock);
    bool crowded = table.room_used > room;
    pthread_mutex_unlock(&table.lock);
    return crowded;
}

void site_table_fold(struct site_list *previous) {
    if (!is_crowded(ROOM_TO_FOLD_AT)) {
        return;
    }
    vec_sort(&previous->sites, compare_worth);
    VEC_EACH (listed, &previous->sites) {
        struct site *site = *listed;
        if (!is_crowded(site->depth > 1 ? ROOM_TO_FOLD_AT * 3 / 4 : ROOM_FOR_PATHS + ROOM_TO_FOLD_AT / 4)) {
            break;
        }
        pthread_mutex_lock(&table.lock);
        if (!site->is_followed && !site->is_fresh && site->key != OTHER_KEY) {
            fold(site);
        }
        pthread_mutex_unlock(&table.lock);
    }
    previous->sites.count = 0;
}

static int compare_ids(const void *left, const void *right) {
    return COMPARE((*(struct site *const *)left)->id, (*(struct site *const *)right)->id);
}

void site_table_list(struct site_list *list) {
    list->sites.count = 0;
    pthread_mutex_lock(&table.lock);
    MAP_EACH (entry, &table.by_key) {
        struct site *site = (struct site *)(uintptr_t)entry->value;
        if (!site->unnamed && vec_push(&list->sites, site)) {
            site->listed_total = site->total;
            site->is_followed = site->is_fresh;
            site->is_fresh = false;
        }
    }
    pthread_mutex_unlock(&table.lock);
    vec_sort(&list->sites, compare_ids);
}

struct site *site_list_find(const struct site_list *list, uint64_t id) {
    const struct site *wanted = &(struct site){.id = id};
    struct site **found =
        list->sites.count ? bsearch(&wanted, list->sites.items, list->sites.count, sizeof wanted, compare_ids) : NULL;
    return found ? *found : NULL;
}
