#include "analyzer/follow.h"

#include "common/clock.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define POLL_NS (200 * NS_PER_MS)

static volatile sig_atomic_t interrupted;

static void interrupt(int signal_number) {
    (void)signal_number;
    interrupted = 1;
}

static const char *current_path(const struct follower *follower) {
    return follower->part ? follower->part : follower->path;
}

static void start_over(struct follower *follower) {
    series_destroy(follower->series);
    follower->series = NULL;
    follower->unseen = 0;
    follower->status = (struct stat){0};
}

/* The agent's parts are app.jsonl, app.1.jsonl, app.2.jsonl. Returns NULL if there is no next one. */
static char *next_part_create(const char *path) {
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path, *dot = strrchr(name, '.');
    const char *extension = dot ? dot : name + strlen(name), *digits = extension;
    while (digits > name && digits[-1] >= '0' && digits[-1] <= '9') {
        digits--;
    }
    bool numbered = digits < extension && digits > name && digits[-1] == '.';
    char *next = NULL;
    if (asprintf(&next, "%.*s.%llu%s", (int)((numbered ? digits - 1 : extension) - path), path,
                 numbered ? strtoull(digits, NULL, 10) + 1 : 1, extension) < 0) {
        return NULL;
    }
    if (access(next, R_OK) != 0) {
        free(next);
        return NULL;
    }
    return next;
}

/* Another JVM's file is numbered alike, so a part counts only if it is of the same run. */
static void move_to_next_part(struct follower *follower) {
    const struct series *series = follower->series;
    char *path = series->source == SOURCE_RECORDING ? next_part_create(current_path(follower)) : NULL;
    struct error ignored;
    struct series *next = path ? series_open_growing(path, &ignored) : NULL;
    const struct census_run *run = series->tables.items[series->tables.count - 1].run;
    if (next && next->tables.count && next->tables.items->run->pid == run->pid &&
        next->tables.items->run->start_ms == run->start_ms) {
        start_over(follower);
        free(follower->part);
        follower->part = path;
        path = NULL;
    }
    series_destroy(next);
    free(path);
}

static bool look(struct follower *follower, struct error *err) {
    struct stat status;
    bool exists = stat(current_path(follower), &status) == 0;
    if (!exists && !follower->status.st_ino) {
        return error_errno(err, "%s", current_path(follower));
    }
    if (exists && !S_ISREG(status.st_mode)) {
        return error_set(err, "%s: --follow needs a regular file", current_path(follower));
    }
    if (!exists || (status.st_ino == follower->status.st_ino && status.st_size == follower->status.st_size)) {
        if (follower->series && follower->series->tables.count) {
            move_to_next_part(follower);
        }
        return true;
    }
    if (status.st_ino != follower->status.st_ino || status.st_size < follower->status.st_size) {
        start_over(follower);
    }
    follower->status = status;
    if (follower->series) {
        return series_grow(follower->series, err);
    }
    follower->series = series_open_growing(current_path(follower), err);
    return follower->series != NULL;
}

bool follower_wait(struct follower *follower, size_t *first, struct error *err) {
    signal(SIGINT, interrupt);
    bool is_first_look = !follower->status.st_ino;
    for (*first = SIZE_MAX; !interrupted; is_first_look = false) {
        if (!look(follower, err)) {
            return false;
        }
        size_t count = follower->series ? follower->series->tables.count : 0;
        if (count > follower->unseen) {
            *first = is_first_look ? count - 1 : follower->unseen;
            follower->unseen = count;
            return true;
        }
        struct timespec pause = clock_timespec(POLL_NS);
        nanosleep(&pause, NULL);
    }
    return true;
}

void follower_finish(struct follower *follower) {
    series_destroy(follower->series);
    free(follower->part);
}
