#include "agent/hotspot/snapshot.h"

#include "agent/files.h"
#include "agent/headroom.h"
#include "agent/hotspot/heap.h"
#include "agent/hotspot/workers.h"
#include "common/clock.h"
#include "common/vec.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define MEGABYTE (UINT64_C(1) << 20)
#define HUGE_PAGE (2 * MEGABYTE)
#define MAX_LEFT_OUT 256
#define WATCH_MS 10
/* The child is given up with this much still free: more than a process can touch between two looks. */
#define RESERVE (96 * MEGABYTE)

struct span {
    vm_addr start, end;
};

static bool kernel_always_uses_huge_pages(void) {
    char modes[64] = "";
    int fd = open("/sys/kernel/mm/transparent_hugepage/enabled", O_RDONLY | O_CLOEXEC);
    bool always = fd >= 0 && read(fd, modes, sizeof modes - 1) > 0 && strstr(modes, "[always]");
    if (fd >= 0) {
        close(fd);
    }
    return always;
}

bool snapshot_is_possible(uint64_t heap_used, bool unasked) {
    static bool checked, is_private, has_huge_pages;
    if (!checked) {
        /* A heap in a file or in shared memory is not copied on write, and reserved huge pages may have no spares. */
        bool transparent = vm_flag_is_on("UseTransparentHugePages");
        vm_addr file = vm_flag("AllocateHeapAt");
        is_private = !(file && vm_word(file)) && (transparent || !vm_flag_is_on("UseLargePages"));
        has_huge_pages = transparent || kernel_always_uses_huge_pages();
        checked = true;
    }
    /* A full collection can copy all that is in use. The collector's own tables and the marks come on top. */
    return is_private && !(unasked && has_huge_pages) && headroom_bytes() >= heap_used + heap_used / 8 + 2 * RESERVE;
}

/* Pages that are left out of the fork cost no time to map, and no fault when the application next fills them. */
static size_t find_unused(struct span *spans) {
    size_t count = 0;
    struct span run = {0};
    for (size_t i = 0; i <= heap.count && count < MAX_LEFT_OUT; i++) {
        const struct stretch *stretch = i < heap.count ? &heap.stretches[i] : NULL;
        if (stretch && stretch->top == run.end) {
            run.end = stretch->end;
            continue;
        }
        run = (struct span){(run.start + HUGE_PAGE - 1) & ~(HUGE_PAGE - 1), run.end & ~(HUGE_PAGE - 1)};
        if (run.start < run.end) {
            spans[count++] = run;
        }
        run = stretch ? (struct span){stretch->top, stretch->end} : run;
    }
    return count;
}

static void advise(const struct span *spans, size_t count, int advice) {
    for (size_t i = 0; i < count; i++) {
        madvise(vm_pointer(spans[i].start), spans[i].end - spans[i].start, advice);
    }
}

static void close_between(unsigned first, unsigned last) {
    if (first <= last && syscall(SYS_close_range, first, last, 0) != 0) {
        for (unsigned fd = first, limit = (unsigned)sysconf(_SC_OPEN_MAX); fd <= last && fd < limit; fd++) {
            close((int)fd);
        }
    }
}

/* An inherited socket would keep its port bound, and an inherited pipe would keep its reader waiting. */
static void close_all_but(int pipe, const int *descriptors, size_t count) {
    for (unsigned from = 0;;) {
        unsigned next = (unsigned)pipe >= from ? (unsigned)pipe : UINT32_MAX;
        for (size_t i = 0; i < count; i++) {
            next =
                (unsigned)descriptors[i] >= from && (unsigned)descriptors[i] < next ? (unsigned)descriptors[i] : next;
        }
        if (next > from) {
            close_between(from, next - 1);
        }
        if (next == UINT32_MAX) {
            return;
        }
        from = next + 1;
    }
}

/* With the JVM's signal handlers, a crash here would run the parent's OnError command and delete its files. */
static void become_child(const struct snapshot *snapshot, pid_t parent, const int *descriptors, size_t count) {
    for (int number = 1; number < NSIG; number++) {
        signal(number, number == SIGPIPE || number == SIGXFSZ ? SIG_IGN : SIG_DFL);
    }
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent) {
        _exit(EXIT_FAILURE);
    }
    close_all_but(snapshot->pipe, descriptors, count);
    int score = open("/proc/self/oom_score_adj", O_WRONLY);
    if (score >= 0) {
        file_write(score, "1000", 4);
        close(score);
    }
    prctl(PR_SET_NAME, "gcprof snapshot");
    prctl(PR_SET_DUMPABLE, 0);
    /* Time enough for a dump at 5 MB/s. */
    alarm((unsigned)(300 + snapshot->heap_used / MEGABYTE / 5));
    workers_forget();
}

bool snapshot_fork(struct snapshot *snapshot, const int *descriptors, size_t count) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) {
        return false;
    }
    struct span unused[MAX_LEFT_OUT];
    size_t unused_count = find_unused(unused);
    pid_t parent = getpid();
    int64_t start = clock_thread_ns();
    *snapshot = (struct snapshot){.pipe = ends[1], .heap_used = heap_used()};
    advise(unused, unused_count, MADV_DONTFORK);
    snapshot->pid = fork();
    if (snapshot->pid == 0) {
        become_child(snapshot, parent, descriptors, count);
        return true;
    }
    advise(unused, unused_count, MADV_DOFORK);
    snapshot->fork_ns = clock_thread_ns() - start;
    snapshot->pipe = ends[0];
    close(ends[1]);
    if (snapshot->pid < 0) {
        close(ends[0]);
    }
    return snapshot->pid > 0;
}

bool snapshot_write(void *snapshot, void *bytes, size_t size) {
    return file_write(((struct snapshot *)snapshot)->pipe, bytes, size);
}

bool snapshot_read(void *context, void *bytes, size_t size) {
    struct snapshot *snapshot = context;
    for (size_t done = 0; done < size;) {
        if (*snapshot->cancelled) {
            return error_set(&snapshot->failure, "the JVM is exiting");
        }
        if (poll(&(struct pollfd){.fd = snapshot->pipe, .events = POLLIN}, 1, WATCH_MS) <= 0) {
            if (headroom_bytes() < RESERVE) {
                return error_set(&snapshot->failure, "gave up the snapshot, because memory ran short");
            }
            continue;
        }
        ssize_t count = read(snapshot->pipe, (char *)bytes + done, size - done);
        if (count == 0 || (count < 0 && errno != EINTR)) {
            return error_set(&snapshot->failure, "the snapshot's process ended early");
        }
        done += count > 0 ? (size_t)count : 0;
    }
    return true;
}

int64_t snapshot_end(struct snapshot *snapshot) {
    struct rusage usage = {0};
    close(snapshot->pipe);
    /* If the application has reaped the child itself, the number may by now be another process's. */
    if (wait4(snapshot->pid, NULL, WNOHANG, &usage) == 0) {
        kill(snapshot->pid, SIGKILL);
        while (wait4(snapshot->pid, NULL, 0, &usage) < 0 && errno == EINTR) {
        }
    }
    return (usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * NS_PER_S +
           (usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) * 1000;
}
