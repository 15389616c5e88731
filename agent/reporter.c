#include "agent/reporter.h"

#include "agent/book.h"
#include "agent/host.h"
#include "agent/options.h"
#include "agent/output.h"
#include "common/clock.h"

#include <pthread.h>

/* With more updates waiting than this, the reporter books them without tables until it has caught up. */
#define MAX_BACKLOG 512

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static struct update *head, **tail = &head;
static uint64_t submitted, reported;
static bool stopping;

static census_completer *completer;
static struct book *book;
static bool book_is_spoiled;
static uint64_t lost_tables;

static void report(JNIEnv *jni, struct update *update, bool behind) {
    bool was_spoiled = book_is_spoiled && !update->first;
    book_is_spoiled = was_spoiled || update->incomplete || !book_enter(book, update);
    if (book_is_spoiled && !was_spoiled) {
        output_say("out of memory: no more tables");
    }
    bool is_request = update->event.kind == KIND_REQUEST;
    if (book_is_spoiled || update->silent || !(is_request || options_current()->summary)) {
        return;
    }
    struct census census;
    if ((behind && !is_request) || !book_table(book, update, &census)) {
        lost_tables++;
        return;
    }
    census.lost_tables = lost_tables;
    completer(jni, &census);
    output_table(host_run(), &census);
}

static void reporter_main(JNIEnv *jni) {
    pthread_mutex_lock(&lock);
    while (head || !stopping) {
        struct update *update = head;
        if (!update) {
            pthread_cond_wait(&changed, &lock);
            continue;
        }
        head = update->next;
        tail = head ? tail : &head;
        bool behind = submitted - reported > MAX_BACKLOG;
        pthread_mutex_unlock(&lock);
        report(jni, update, behind);
        update_destroy(update);
        pthread_mutex_lock(&lock);
        reported++;
        pthread_cond_broadcast(&changed);
    }
    pthread_mutex_unlock(&lock);
}

bool reporter_start(JNIEnv *jni, census_completer *complete, struct error *err) {
    if (book) {
        return true;
    }
    completer = complete;
    book = book_create();
    if (!book) {
        return error_no_memory(err);
    }
    if (!host_start_thread(jni, "gcprof reporter", reporter_main, err)) {
        book_destroy(book);
        book = NULL;
    }
    return book != NULL;
}

void reporter_submit(struct update *update) {
    update->next = NULL;
    pthread_mutex_lock(&lock);
    *tail = update;
    tail = &update->next;
    submitted++;
    pthread_cond_broadcast(&changed);
    pthread_mutex_unlock(&lock);
}

bool reporter_flush(int64_t deadline_ns) {
    struct timespec deadline = clock_timespec(deadline_ns);
    pthread_mutex_lock(&lock);
    uint64_t wanted = submitted;
    while (reported < wanted && pthread_cond_clockwait(&changed, &lock, CLOCK_MONOTONIC, &deadline) == 0) {
    }
    bool done = reported >= wanted;
    pthread_mutex_unlock(&lock);
    return done && output_flush(deadline_ns);
}

void reporter_stop(void) {
    pthread_mutex_lock(&lock);
    stopping = true;
    pthread_cond_broadcast(&changed);
    pthread_mutex_unlock(&lock);
}
