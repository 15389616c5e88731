/* Makes calls from libgcprof.so fail, and no one else's. Give it to LD_PRELOAD, and also to -agentpath after gcprof,
 * with the options "CALL,PERIOD,SEED": one in PERIOD calls of that kind fails. CALL is malloc, thread or fork.
 * Each failure adds a byte to the file "injected". */
#include "common/random.h"

#include <dlfcn.h>
#include <errno.h>
#include <execinfo.h>
#include <fcntl.h>
#include <jni.h>
#include <link.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *old, size_t size);

#define CALLER __builtin_return_address(0)
#define NEXT(function) ((__typeof__(&function))dlsym(RTLD_NEXT, #function))

static char failing[16];
static uint64_t period;
static _Atomic uint64_t draws;
static uintptr_t agent_start, agent_end;
static int tally;
static long (*next_syscall)(long number, ...);

static bool fails(const char *call, const void *caller) {
    if ((uintptr_t)caller < agent_start || (uintptr_t)caller >= agent_end || strcmp(call, failing) != 0) {
        return false;
    }
    uint64_t state = draws++;
    bool chosen = random_below(&state, period) == 0 && write(tally, ".", 1) != 0;
    errno = ENOMEM;
    return chosen;
}

void *malloc(size_t size) {
    return fails("malloc", CALLER) ? NULL : __libc_malloc(size);
}

void *calloc(size_t nmemb, size_t size) {
    return fails("malloc", CALLER) ? NULL : __libc_calloc(nmemb, size);
}

void *realloc(void *ptr, size_t size) {
    return fails("malloc", CALLER) ? NULL : __libc_realloc(ptr, size);
}

char *strdup(const char *s) {
    size_t size = strlen(s) + 1;
    char *copy = fails("malloc", CALLER) ? NULL : __libc_malloc(size);
    return copy ? memcpy(copy, s, size) : NULL;
}

FILE *open_memstream(char **bufloc, size_t *sizeloc) {
    return fails("malloc", CALLER) ? NULL : NEXT(open_memstream)(bufloc, sizeloc);
}

/* The JVM creates some threads on the agent's behalf, so the whole stack counts. */
int pthread_create(pthread_t *newthread, const pthread_attr_t *attr, void *(*start_routine)(void *), void *arg) {
    void *frames[8];
    int depth = strcmp(failing, "thread") == 0 ? backtrace(frames, 8) : 0;
    for (int i = 0; i < depth; i++) {
        if ((uintptr_t)frames[i] >= agent_start && (uintptr_t)frames[i] < agent_end) {
            return fails("thread", frames[i]) ? EAGAIN : NEXT(pthread_create)(newthread, attr, start_routine, arg);
        }
    }
    return NEXT(pthread_create)(newthread, attr, start_routine, arg);
}

pid_t fork(void) {
    return fails("fork", CALLER) ? -1 : NEXT(fork)();
}

long syscall(long sysno, ...) {
    long words[6];
    va_list arguments;
    va_start(arguments, sysno);
    for (int i = 0; i < 6; i++) {
        words[i] = va_arg(arguments, long);
    }
    va_end(arguments);
    if (sysno == SYS_clone && fails("fork", CALLER)) {
        return -1;
    }
    next_syscall = next_syscall ? next_syscall : NEXT(syscall);
    return next_syscall(sysno, words[0], words[1], words[2], words[3], words[4], words[5]);
}

static int find_agent(struct dl_phdr_info *library, size_t size, void *unused) {
    (void)size, (void)unused;
    for (int i = 0; strstr(library->dlpi_name, "libgcprof.so") && i < library->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &library->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_X) {
            agent_start = library->dlpi_addr + segment->p_vaddr;
            agent_end = agent_start + segment->p_memsz;
        }
    }
    return 0;
}

JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM *vm, char *options, void *reserved) {
    (void)vm, (void)reserved;
    snprintf(failing, sizeof failing, "%s", strsep(&options, ","));
    period = strtoull(strsep(&options, ","), NULL, 10);
    draws = strtoull(options, NULL, 10) << 32;
    tally = open("injected", O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    dl_iterate_phdr(find_agent, NULL);
    return agent_start ? JNI_OK : JNI_ERR;
}
