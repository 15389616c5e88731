#include "agent/jvmti/beans.h"

#include "agent/host.h"
#include "common/vec.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

#define MAX_POOLS 4
#define MIN_FREE_BYTES (INT64_C(2) << 20)

static const struct bean_traits known_beans[] = {
    {"Copy", KIND_YOUNG, .is_thorough = false},
    {"ParNew", KIND_YOUNG, .is_thorough = false},
    {"PS Scavenge", KIND_YOUNG, .is_thorough = false},
    {"G1 Young Generation", KIND_YOUNG, .has_regions = true},
    {"MarkSweepCompact", KIND_FULL, .is_thorough = true},
    {"PS MarkSweep", KIND_FULL, .is_thorough = true},
    {"G1 Old Generation", KIND_FULL, .is_thorough = true, .has_regions = true},
    {"ConcurrentMarkSweep", KIND_CYCLE, .is_thorough = true},
    {"ZGC", KIND_CYCLE, .is_thorough = true, .is_concurrent = true},
    {"ZGC Cycles", KIND_CYCLE, .is_thorough = true, .is_concurrent = true},
    {"ZGC Minor Cycles", KIND_CYCLE, .is_concurrent = true, .spares_weak = true},
    {"ZGC Major Cycles", KIND_CYCLE, .is_thorough = true, .is_concurrent = true},
    {"Shenandoah Cycles", KIND_CYCLE, .is_thorough = true, .is_concurrent = true},
};

struct bean {
    jobject object;
    struct bean_traits traits;
};

static struct {
    struct bean list[BEANS_MAX];
    size_t count;
    jlong(JNICALL *native_count)(JNIEnv *jni, jobject bean);
    jobject runtime;
    jobject pools[MAX_POOLS]; /* Those of the heap, youngest first. */
    jsize pool_count;
    jlong old_after_collection;
} beans;

static jvalue call(JNIEnv *jni, jobject object, const char *name, const char *signature) {
    jclass type = object ? (*jni)->GetObjectClass(jni, object) : NULL;
    jvalue result = type ? host_call(jni, object, type, name, signature) : (jvalue){0};
    (*jni)->DeleteLocalRef(jni, type);
    return result;
}

static jobject call_static(JNIEnv *jni, const char *class_name, const char *name, const char *signature) {
    jclass type = (*jni)->FindClass(jni, class_name);
    (*jni)->ExceptionClear(jni);
    return type ? host_call(jni, NULL, type, name, signature).l : NULL;
}

static jstring name_of(JNIEnv *jni, jobject bean_or_pool) {
    return call(jni, bean_or_pool, "getName", "()Ljava/lang/String;").l;
}

static bool find_traits(JNIEnv *jni, jobject bean, struct bean_traits *traits) {
    jstring text = name_of(jni, bean);
    const char *name = text ? (*jni)->GetStringUTFChars(jni, text, NULL) : NULL;
    if (!name) {
        return false;
    }
    *traits = (struct bean_traits){.name = "", .kind = KIND_CYCLE};
    for (size_t i = 0; i < COUNT_OF(known_beans); i++) {
        *traits = strcmp(name, known_beans[i].name) == 0 ? known_beans[i] : *traits;
    }
    bool counts = strcmp(name, "G1 Concurrent GC") != 0 && !strstr(name, "Pauses");
    (*jni)->ReleaseStringUTFChars(jni, text, name);
    return counts;
}

static void add_bean(JNIEnv *jni, jobject object) {
    struct bean *bean = &beans.list[beans.count];
    if (!find_traits(jni, object, &bean->traits) || !(bean->object = (*jni)->NewGlobalRef(jni, object))) {
        return;
    }
    beans.count++;
    jobjectArray pools = call(jni, object, "getMemoryPools", "()[Ljava/lang/management/MemoryPoolMXBean;").l;
    jsize pool_count = pools ? (*jni)->GetArrayLength(jni, pools) : 0;
    /* Generational Shenandoah has one bean for its young and its whole-heap cycles. */
    if (strcmp(bean->traits.name, "Shenandoah Cycles") == 0 && pool_count > 1) {
        bean->traits.is_thorough = false;
    }
    /* A bean of young collections lists the first of the heap's pools, and one of full collections all. */
    for (; beans.pool_count < pool_count && beans.pool_count < MAX_POOLS; beans.pool_count++) {
        jobject pool = (*jni)->GetObjectArrayElement(jni, pools, beans.pool_count);
        beans.pools[beans.pool_count] = (*jni)->NewGlobalRef(jni, pool);
    }
}

/* The public ManagementFactory would load every platform bean's provider, which takes several times as long. */
static void find_beans(JNIEnv *jni) {
    beans.runtime =
        (*jni)->NewGlobalRef(jni, call_static(jni, "java/lang/Runtime", "getRuntime", "()Ljava/lang/Runtime;"));
    jobject list =
        call_static(jni, "sun/management/ManagementFactoryHelper", "getGarbageCollectorMXBeans", "()Ljava/util/List;");
    jobjectArray all = call(jni, list, "toArray", "()[Ljava/lang/Object;").l;
    void *library = all ? dlopen("libmanagement.so", RTLD_LAZY | RTLD_NOLOAD) : NULL;
    if (library) {
        *(void **)&beans.native_count = dlsym(library, "Java_sun_management_GarbageCollectorImpl_getCollectionCount");
    }
    for (jsize i = 0; beans.native_count && i < (*jni)->GetArrayLength(jni, all) && beans.count < BEANS_MAX; i++) {
        add_bean(jni, (*jni)->GetObjectArrayElement(jni, all, i));
    }
}

size_t beans_open(JNIEnv *jni) {
    if (!beans.runtime && (*jni)->PushLocalFrame(jni, 64) == JNI_OK) {
        find_beans(jni);
        (*jni)->PopLocalFrame(jni, NULL);
    }
    (*jni)->ExceptionClear(jni);
    return beans.count;
}

const struct bean_traits *beans_traits(size_t bean) {
    static const struct bean_traits unknown = {.name = "", .kind = KIND_CYCLE};
    return bean < beans.count ? &beans.list[bean].traits : &unknown;
}

uint64_t beans_count(JNIEnv *jni, size_t bean) {
    jlong count = beans.native_count(jni, beans.list[bean].object);
    return count > 0 ? (uint64_t)count : 0;
}

int64_t beans_heap_used(JNIEnv *jni) {
    int64_t used = call(jni, beans.runtime, "totalMemory", "()J").j - call(jni, beans.runtime, "freeMemory", "()J").j;
    return used > 0 ? used : 0;
}

/* Returns what all of the heap's pools held, or -1, and gives the share of the last and oldest pool. */
static int64_t sum_usage(JNIEnv *jni, jobject info, const char *getter, jlong *old) {
    jobject by_pool = call(jni, info, getter, "()Ljava/util/Map;").l;
    jmethodID get = by_pool ? (*jni)->GetMethodID(jni, (*jni)->GetObjectClass(jni, by_pool), "get",
                                                  "(Ljava/lang/Object;)Ljava/lang/Object;")
                            : NULL;
    int64_t sum = 0;
    for (jsize i = 0; i < beans.pool_count; i++) {
        jobject usage = get ? (*jni)->CallObjectMethod(jni, by_pool, get, name_of(jni, beans.pools[i])) : NULL;
        if ((*jni)->ExceptionCheck(jni) || !usage) {
            (*jni)->ExceptionClear(jni);
            return -1;
        }
        *old = call(jni, usage, "getUsed", "()J").j;
        sum += *old;
    }
    return sum;
}

/* G1 gives its old pool a new "usage after collection" in a mixed collection, and from JDK 21 on also in the few young
 * ones before it. So a mixed one that promotes more than it frees passes for young. */
static bool collected_old(JNIEnv *jni, jlong before, jlong after) {
    jobject pool = beans.pools[beans.pool_count - 1];
    jlong previous = beans.old_after_collection;
    jobject usage = call(jni, pool, "getCollectionUsage", "()Ljava/lang/management/MemoryUsage;").l;
    beans.old_after_collection = call(jni, usage, "getUsed", "()J").j;
    return beans.old_after_collection != previous && beans.old_after_collection == after && after < before;
}

static void read_last_collection(JNIEnv *jni, const struct bean *bean, uint64_t count, struct census_event *event) {
    /* Initializing this class loads the native library behind GcInfo. */
    (*jni)->FindClass(jni, "com/sun/management/internal/PlatformMBeanProviderImpl");
    (*jni)->ExceptionClear(jni);
    jobject info = call(jni, bean->object, "getLastGcInfo", "()Lcom/sun/management/GcInfo;").l;
    if (!info || (uint64_t)call(jni, info, "getId", "()J").j != count) {
        return;
    }
    jlong old_before = 0, old_after = 0;
    event->heap_before = sum_usage(jni, info, "getMemoryUsageBeforeGc", &old_before);
    event->heap_after = sum_usage(jni, info, "getMemoryUsageAfterGc", &old_after);
    if (bean->traits.has_regions && collected_old(jni, old_before, old_after) && event->kind == KIND_YOUNG) {
        event->kind = KIND_MIXED;
    }
}

bool beans_heap_has_room(JNIEnv *jni) {
    int64_t limit = call(jni, beans.runtime, "maxMemory", "()J").j, free_bytes = limit - beans_heap_used(jni);
    return free_bytes > MIN_FREE_BYTES && free_bytes > limit / 16;
}

void beans_describe(JNIEnv *jni, size_t bean, uint64_t count, struct census_event *event) {
    if (bean < beans.count && beans.pool_count && beans_heap_has_room(jni) &&
        (*jni)->PushLocalFrame(jni, 64) == JNI_OK) {
        read_last_collection(jni, &beans.list[bean], count, event);
        (*jni)->PopLocalFrame(jni, NULL);
    }
    (*jni)->ExceptionClear(jni);
}
