#include "agent/agent.h"

#include "agent/dump.h"
#include "agent/engine.h"
#include "agent/governor.h"
#include "agent/host.h"
#include "agent/jvmti/sites.h"
#include "agent/options.h"
#include "agent/output.h"
#include "agent/reporter.h"
#include "common/clock.h"

#include <pthread.h>
#include <stdatomic.h>

/* How long an exiting JVM waits for a walk or a dump, and how long anyone waits for output. */
#define DRAIN_NS (10 * NS_PER_S)
#define FLUSH_NS (2 * NS_PER_S)

/* Held for every change of state. It is taken after `using_engine`. */
static pthread_mutex_t switching = PTHREAD_MUTEX_INITIALIZER;
/* Shared by those who look at the heap, so that new options cannot close the engine under them. */
static pthread_rwlock_t using_engine = PTHREAD_RWLOCK_INITIALIZER;
static const struct engine *_Atomic engine;
static atomic_bool enabled, exiting;

static bool is_running(struct error *err) {
    if (exiting) {
        return error_set(err, "the JVM is exiting");
    }
    return engine || error_set(err, "the agent has not started");
}

static void activate(JNIEnv *jni, bool active) {
    if (active) {
        dump_reset_limit();
    }
    enabled = active;
    engine->set_active(jni, active);
    sites_set_active(jni, engine, active);
}

static bool switch_engine(JNIEnv *jni, const struct engine *wanted, struct error *err) {
    if (wanted == engine) {
        return true;
    }
    if (engine) {
        engine->set_active(jni, false);
        engine->close(jni);
    }
    engine = wanted->open(jni, err) ? wanted : NULL;
    return engine != NULL;
}

static bool choose_engine(JNIEnv *jni, const struct options *options, struct error *err) {
    if (!options->exact && options->engine != ENGINE_JVMTI) {
        bool expected = engine_direct_fits(err);
        if (expected && switch_engine(jni, &engine_direct, err)) {
            return true;
        }
        if (expected || options->engine == ENGINE_DIRECT) {
            output_say("using the jvmti engine: %s", err->text);
        }
    }
    return switch_engine(jni, &engine_jvmti, err);
}

static bool apply_options(JNIEnv *jni, struct error *err) {
    const struct options *options = options_current();
    governor_configure(options->budget, options->maxpause_ns);
    if (!reporter_start(jni, sites_describe, err) || !choose_engine(jni, options, err)) {
        return false;
    }
    host_describe(jni, engine->name);
    activate(jni, !options->off);
    return true;
}

static bool install_options(const char *text, struct error *err) {
    struct options *options = options_create(text, err);
    if (options && engine) {
        reporter_flush(clock_ns() + FLUSH_NS); /* Tables on their way belong into the old files. */
    }
    if (!options || !output_open(options, err)) {
        options_destroy(options);
        return false;
    }
    options_install(options);
    return true;
}

static void lock_all(void) {
    pthread_rwlock_wrlock(&using_engine);
    pthread_mutex_lock(&switching);
}

static bool unlock_all(bool result) {
    pthread_mutex_unlock(&switching);
    pthread_rwlock_unlock(&using_engine);
    return result;
}

bool agent_configure(JNIEnv *jni, const char *text, struct error *err) {
    lock_all();
    return unlock_all((!exiting || is_running(err)) && install_options(text, err) && (!jni || apply_options(jni, err)));
}

bool agent_start(JNIEnv *jni, struct error *err) {
    lock_all();
    return unlock_all(apply_options(jni, err));
}

void agent_stop(JNIEnv *jni) {
    pthread_mutex_lock(&switching);
    exiting = true;
    pthread_mutex_unlock(&switching);
    sites_stop(engine, clock_ns() + DRAIN_NS);
    if (engine) {
        engine->drain(jni, clock_ns() + DRAIN_NS);
    }
    reporter_flush(clock_ns() + FLUSH_NS);
    reporter_stop();
    host_join_threads(clock_ns() + 50 * NS_PER_MS);
}

bool agent_enable(JNIEnv *jni, bool enable, struct error *err) {
    pthread_mutex_lock(&switching);
    bool running = is_running(err);
    if (running && enable != enabled) {
        activate(jni, enable);
    }
    pthread_mutex_unlock(&switching);
    return running;
}

bool agent_summary(JNIEnv *jni, struct error *err) {
    pthread_rwlock_rdlock(&using_engine);
    bool done = is_running(err) && engine->look(jni, true, NULL, err);
    pthread_rwlock_unlock(&using_engine);
    return done && (reporter_flush(clock_ns() + DRAIN_NS) || error_set(err, "the output is stalled"));
}

bool agent_dump(JNIEnv *jni, const char *path, struct path *written, struct error *err) {
    pthread_rwlock_rdlock(&using_engine);
    struct dump *dump = is_running(err) ? dump_create(path, engine->gen(), err) : NULL;
    if (dump) {
        dump_tell_name(dump, written);
    }
    bool done = dump && dump_finish(dump, engine->look(jni, false, dump, err) ? NULL : err, err);
    pthread_rwlock_unlock(&using_engine);
    return done;
}

bool agent_status(struct agent_status *status, struct error *err) {
    pthread_mutex_lock(&switching);
    bool running = is_running(err);
    if (running) {
        *status = (struct agent_status){.enabled = enabled, .engine = engine->name, .gen = engine->gen()};
    }
    pthread_mutex_unlock(&switching);
    return running;
}
