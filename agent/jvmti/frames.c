#include "agent/jvmti/frames.h"

#include "agent/host.h"
#include "common/class_name.h"
#include "common/names.h"
#include "common/random.h"

#include <pthread.h>
#include <string.h>
#include <unistd.h>

#define BATCH_US 2000
#define MAX_WAITING 65536
#define MAX_CACHED 65536
#define MAX_NAMES 131072

static const struct census_frame nameless = {.method = "(unknown)", .file = ""};

struct request {
    jvmtiFrameInfo frame;
    jclass holder; /* A global reference. */
    struct census_frame *named;
    atomic_uint *unnamed;
};

struct requests {
    VEC(struct request) list;
};

static struct {
    jvmtiEnv *jvmti;
    bool has_thread;

    pthread_mutex_t lock; /* Never held across a call into the JVM. */
    pthread_cond_t changed;
    bool stopping;
    void (*last_act)(JNIEnv *jni);
    struct requests waiting;
    struct map places; /* From a frame's key to its index in `cache`. */
    VEC(struct census_frame) cache;

    pthread_mutex_t naming; /* Held for a batch. */
    struct names names;
} state = {.lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER, .naming = PTHREAD_MUTEX_INITIALIZER};

uint64_t frames_key(uint64_t key, jvmtiFrameInfo frame) {
    key ^= (uintptr_t)frame.method ^ (uint64_t)frame.location << 48;
    return random_next(&key) | 1;
}

static bool find_cached(jvmtiFrameInfo frame, struct census_frame *named) {
    const uint64_t *place = map_find(&state.places, frames_key(0, frame));
    *named = place ? state.cache.items[*place] : nameless;
    return place != NULL;
}

static void add_to_cache(jvmtiFrameInfo frame, struct census_frame named) {
    if (state.cache.count >= MAX_CACHED) {
        state.cache.count = 0;
        map_finish(&state.places);
    }
    uint64_t *place = vec_push(&state.cache, named) ? map_insert(&state.places, frames_key(0, frame)) : NULL;
    if (place) {
        *place = state.cache.count - 1;
    }
}

/* Takes the text over. */
static const char *keep(char *text, const char *otherwise) {
    size_t number;
    bool fits = text && (state.names.texts.count < MAX_NAMES || names_find(&state.names, text, &number));
    const char *kept = fits ? names_keep(&state.names, text) : NULL;
    free(text);
    return kept ? kept : otherwise;
}

/* Takes over a string from JVMTI, which may be NULL. */
static char *create_utf8(char *modified) {
    char *text = modified ? text_create_utf8(modified, strlen(modified)) : NULL;
    (*state.jvmti)->Deallocate(state.jvmti, (unsigned char *)modified);
    return text;
}

char *frames_create_class_name(jclass type) {
    char *signature = NULL;
    (*state.jvmti)->GetClassSignature(state.jvmti, type, &signature, NULL);
    char *name = signature ? class_name_create(signature) : NULL;
    (*state.jvmti)->Deallocate(state.jvmti, (unsigned char *)signature);
    return name;
}

/* Generated classes go by their keys, so that their frames match across runs. */
static char *create_method_name(jclass holder, jmethodID method) {
    char *modified = NULL, *name = NULL;
    (*state.jvmti)->GetMethodName(state.jvmti, method, &modified, NULL, NULL);
    char *own_name = create_utf8(modified), *class_name = frames_create_class_name(holder);
    char *key = class_name ? class_key_create(class_name) : NULL;
    if (own_name && key && asprintf(&name, "%s.%s", key, own_name) < 0) {
        name = NULL;
    }
    free(key);
    free(class_name);
    free(own_name);
    return name;
}

static uint32_t line_of(jvmtiFrameInfo frame) {
    jint count = 0;
    jvmtiLineNumberEntry *lines = NULL, best = {.start_location = -1};
    (*state.jvmti)->GetLineNumberTable(state.jvmti, frame.method, &count, &lines);
    for (jint i = 0; i < count; i++) {
        if (lines[i].start_location <= frame.location && lines[i].start_location > best.start_location) {
            best = lines[i];
        }
    }
    (*state.jvmti)->Deallocate(state.jvmti, (unsigned char *)lines);
    return (uint32_t)best.line_number;
}

static void answer(const struct request *request) {
    pthread_mutex_lock(&state.lock);
    bool is_cached = find_cached(request->frame, request->named);
    pthread_mutex_unlock(&state.lock);
    if (is_cached) {
        return;
    }
    char *file = NULL;
    (*state.jvmti)->GetSourceFileName(state.jvmti, request->holder, &file);
    *request->named = (struct census_frame){
        .method = keep(create_method_name(request->holder, request->frame.method), nameless.method),
        .file = keep(create_utf8(file), nameless.file),
        .line = line_of(request->frame),
    };
    pthread_mutex_lock(&state.lock);
    add_to_cache(request->frame, *request->named);
    pthread_mutex_unlock(&state.lock);
}

void frames_flush(JNIEnv *jni) {
    pthread_mutex_lock(&state.naming);
    pthread_mutex_lock(&state.lock);
    struct requests batch = state.waiting;
    state.waiting = (struct requests){0};
    pthread_mutex_unlock(&state.lock);
    VEC_EACH (request, &batch.list) {
        answer(request);
        (*jni)->DeleteGlobalRef(jni, request->holder);
        --*request->unnamed;
    }
    vec_finish(&batch.list);
    pthread_mutex_unlock(&state.naming);
}

static void ask(JNIEnv *jni, struct request request) {
    jclass holder = NULL;
    (*state.jvmti)->GetMethodDeclaringClass(state.jvmti, request.frame.method, &holder);
    request.holder = (*jni)->NewGlobalRef(jni, holder);
    (*jni)->DeleteLocalRef(jni, holder);
    pthread_mutex_lock(&state.lock);
    bool asked = request.holder && state.waiting.list.count < MAX_WAITING && vec_push(&state.waiting.list, request);
    *request.unnamed += asked;
    pthread_cond_signal(&state.changed);
    pthread_mutex_unlock(&state.lock);
    if (!asked) {
        (*jni)->DeleteGlobalRef(jni, request.holder);
    }
}

void frames_name(JNIEnv *jni, const struct raw_stack *stack, struct census_frame *named, atomic_uint *unnamed) {
    bool is_cached[FRAMES_MAX_DEPTH];
    size_t depth = stack->depth;
    pthread_mutex_lock(&state.lock);
    for (size_t i = 0; i < depth; i++) {
        is_cached[i] = find_cached(stack->frames[i], &named[i]);
    }
    pthread_mutex_unlock(&state.lock);
    for (size_t i = 0; i < depth; i++) {
        if (!is_cached[i]) {
            ask(jni, (struct request){.frame = stack->frames[i], .named = &named[i], .unnamed = unnamed});
        }
    }
}

/* With NULL for the current thread, JDK 21 would hold up every virtual thread that mounts or unmounts. */
void frames_take(jthread thread, struct raw_stack *stack) {
    jint depth = 0;
    (*state.jvmti)->GetStackTrace(state.jvmti, thread, 0, FRAMES_MAX_DEPTH, stack->frames, &depth);
    stack->depth = (size_t)depth;
}

static bool wait_for_requests(void) {
    pthread_mutex_lock(&state.lock);
    while (!state.waiting.list.count && !state.stopping) {
        pthread_cond_wait(&state.changed, &state.lock);
    }
    bool goes_on = !state.stopping;
    pthread_mutex_unlock(&state.lock);
    return goes_on;
}

static void namer_main(JNIEnv *jni) {
    while (wait_for_requests()) {
        usleep(BATCH_US);
        frames_flush(jni);
    }
    if (state.last_act) {
        state.last_act(jni);
    }
}

bool frames_start(JNIEnv *jni, struct error *err) {
    static const jvmtiCapabilities wanted = {.can_get_source_file_name = 1, .can_get_line_numbers = 1};
    state.jvmti = state.jvmti ? state.jvmti : host_environment(&wanted, err);
    state.has_thread = state.has_thread || (state.jvmti && host_start_thread(jni, "gcprof namer", namer_main, err));
    return state.has_thread;
}

void frames_stop(void (*last_act)(JNIEnv *jni)) {
    pthread_mutex_lock(&state.lock);
    state.stopping = true;
    state.last_act = last_act;
    pthread_cond_signal(&state.changed);
    pthread_mutex_unlock(&state.lock);
}
