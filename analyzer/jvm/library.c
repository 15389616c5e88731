#include "analyzer/jvm/library.h"

#include "analyzer/jvm/paths.h"
#include "common/vec.h"

#include <libgen.h>
#include <limits.h>
#include <stdio.h>

char *library_create_path(struct error *err) {
    const char *chosen = getenv("GCPROF_AGENT");
    if (chosen && *chosen) {
        char *path = realpath(chosen, NULL);
        if (!path) {
            error_errno(err, "GCPROF_AGENT: %s", chosen);
        }
        return path;
    }
    /* A build tree, two files copied together, an installation that may have been moved, and one that has not. */
    static const char *const folders[] = {"../agent", ".", LIBDIR_FROM_BINDIR, LIBDIR};
    char program[PATH_MAX], candidate[2 * PATH_MAX];
    const char *home = realpath("/proc/self/exe", program) ? dirname(program) : "/";
    for (size_t i = 0; i < COUNT_OF(folders); i++) {
        snprintf(candidate, sizeof candidate, "%s/%s/libgcprof.so", folders[i][0] == '/' ? "" : home, folders[i]);
        char *path = realpath(candidate, NULL);
        if (path) {
            return path;
        }
    }
    error_set(err, "libgcprof.so is neither beside this program nor in " LIBDIR "; set GCPROF_AGENT to its path");
    return NULL;
}
