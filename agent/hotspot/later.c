#include "agent/hotspot/later.h"

#include "agent/host.h"

#include <pthread.h>
#include <semaphore.h>

/* Held while the work runs. That never enters the JVM, so a pause can wait for it. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void (*waiting)(void);
static sem_t submitted;
static _Atomic bool has_thread;

void later_finish(void) {
    pthread_mutex_lock(&lock);
    if (waiting) {
        waiting();
    }
    waiting = NULL;
    pthread_mutex_unlock(&lock);
}

static void *later_main(void *unused) {
    for (;;) {
        sem_wait(&submitted);
        later_finish();
    }
    return unused;
}

void later_start(void) {
    struct error ignored;
    has_thread = has_thread || (sem_init(&submitted, 0, 0) == 0 &&
                                host_start_native_thread("gcprof counter", later_main, NULL, &ignored));
}

bool later_submit(void (*work)(void)) {
    if (has_thread) {
        pthread_mutex_lock(&lock);
        waiting = work;
        pthread_mutex_unlock(&lock);
        sem_post(&submitted);
    }
    return has_thread;
}
