#include "agent/hotspot/workers.h"

#include "agent/host.h"
#include "agent/hotspot/vm.h"
#include "common/clock.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

static struct {
    pthread_mutex_t lock;
    pthread_cond_t called;
    void (*body)(void *context, size_t worker);
    void *context;
    size_t threads, next_worker, wanted;
    _Atomic size_t running;
    _Atomic int64_t busy_ns;
} pool = {.lock = PTHREAD_MUTEX_INITIALIZER, .called = PTHREAD_COND_INITIALIZER};

static void *worker_main(void *unused) {
    pthread_mutex_lock(&pool.lock);
    for (;;) {
        while (pool.next_worker >= pool.wanted) {
            pthread_cond_wait(&pool.called, &pool.lock);
        }
        size_t worker = pool.next_worker++;
        pool.running++;
        pthread_mutex_unlock(&pool.lock);
        int64_t start = clock_thread_ns();
        pool.body(pool.context, worker);
        pool.busy_ns += clock_thread_ns() - start;
        pool.running--;
        pthread_mutex_lock(&pool.lock);
    }
    return unused;
}

/* The JVM's own figure takes a container's share of the processors into account. */
static size_t processors(void) {
    static size_t count;
    if (!count) {
        count = (size_t)host_processors();
    }
    return count;
}

void workers_start(void) {
    struct error ignored;
    while (pool.threads + 1 < processors() && pool.threads + 1 < MAX_WORKERS &&
           host_start_native_thread("gcprof worker", worker_main, NULL, &ignored)) {
        pool.threads++;
    }
}

size_t workers_count(void) {
    return pool.threads + 1;
}

int64_t workers_clock_ns(void) {
    return clock_thread_ns() + pool.busy_ns;
}

int64_t workers_wall_ns(int64_t work_ns) {
    return 2 * work_ns / (int64_t)(workers_count() + 1);
}

static void set_wanted(size_t wanted) {
    pthread_mutex_lock(&pool.lock);
    pool.next_worker = 1;
    pool.wanted = wanted;
    pthread_mutex_unlock(&pool.lock);
}

void workers_run(void (*body)(void *context, size_t worker), void *context, size_t wanted) {
    if (wanted < 2 || !pool.threads) {
        body(context, 0);
        return;
    }
    pool.body = body;
    pool.context = context;
    set_wanted(wanted < workers_count() ? wanted : workers_count());
    pthread_cond_broadcast(&pool.called);
    body(context, 0);
    set_wanted(0);
    /* What is left is the end of one piece of work, which takes less time than a sleep and a wake-up. */
    while (pool.running) {
        sched_yield();
    }
}

void workers_forget(void) {
    pthread_mutex_init(&pool.lock, NULL);
    pthread_cond_init(&pool.called, NULL);
    pool.threads = pool.wanted = 0;
    pool.running = 0;
}
