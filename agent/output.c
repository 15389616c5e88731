#include "agent/output.h"

#include "agent/destination.h"
#include "agent/spool.h"
#include "common/text.h"
#include "common/text_table.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define CONSOLE "/dev/stderr"

struct route {
    struct destination *destination;
    bool tables, dumps;
};

struct routes {
    struct route items[OPTIONS_MAX_FILES + 1];
    size_t count;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct routes routes;
static char *requested_text;

static void say_loss(const char *cause) {
    output_say("%s; output to it is dropped while that lasts", cause);
}

/* Messages and tables on stderr share one queue, so that neither tears the other. It lasts as long as the process. */
static struct destination *console(void) {
    static pthread_mutex_t creating = PTHREAD_MUTEX_INITIALIZER;
    static struct destination *destination;
    struct error ignored;
    pthread_mutex_lock(&creating);
    if (!destination) {
        destination = destination_create(CONSOLE, 0, false, say_loss, &ignored);
    }
    struct destination *result = destination;
    pthread_mutex_unlock(&creating);
    return result;
}

bool output_shares(const struct options *options, const char *name) {
    return file_kind(name) == FILE_TEXT && (options->summary || file_is_stream(name));
}

/* `gcprof attach` gives the absolute name of what may have been a relative one at start-up. */
static const char *relative_name(const char *name) {
    struct path folder;
    size_t length = getcwd(folder.text, sizeof folder.text) ? strlen(folder.text) : 0;
    return length && text_starts_with(name, folder.text) && name[length] == '/' ? name + length + 1 : name;
}

static struct destination *find(const struct routes *among, const char *pattern) {
    for (size_t i = 0; i < among->count; i++) {
        if (strcmp(relative_name(destination_pattern(among->items[i].destination)), relative_name(pattern)) == 0) {
            return among->items[i].destination;
        }
    }
    return NULL;
}

static void close_routes(const struct routes *closing, const struct routes *staying) {
    for (size_t i = 0; i < closing->count; i++) {
        const char *pattern = destination_pattern(closing->items[i].destination);
        if (strcmp(pattern, CONSOLE) != 0 && !find(staying, pattern)) {
            destination_destroy(closing->items[i].destination);
        }
    }
}

static bool add_route(struct routes *added, const struct options *options, const char *name, struct route route,
                      struct error *err) {
    if (strcmp(name, CONSOLE) == 0) {
        route.destination = console();
        error_no_memory(err);
    } else if (!(route.destination = find(&routes, name))) {
        mode_t mode = options->dump && route.dumps ? S_IRUSR | S_IWUSR : DEFFILEMODE;
        route.destination = destination_create(name, mode, options->summary, say_loss, err);
    }
    if (route.destination) {
        added->items[added->count++] = route;
    }
    return route.destination != NULL;
}

/* Tables or dumps that no file takes go to stderr. */
static bool add_routes(struct routes *added, const struct options *options, struct error *err) {
    struct route rest = {.tables = true, .dumps = options->dump};
    for (size_t i = 0; i < options->file_count; i++) {
        const char *name = options->files[i];
        bool is_hprof = file_is_hprof(name);
        struct route route = {.tables = true, .dumps = output_shares(options, name)};
        if (!is_hprof && !find(added, name) && !add_route(added, options, name, route, err)) {
            return false;
        }
        rest.tables &= is_hprof;
        rest.dumps &= !is_hprof && file_kind(name) != FILE_TEXT;
    }
    return !(rest.tables || rest.dumps) || add_route(added, options, CONSOLE, rest, err);
}

bool output_open(const struct options *options, struct error *err) {
    for (size_t i = 0; i < options->file_count; i++) {
        if (!file_probe(options->files[i], err)) {
            return false;
        }
    }
    struct routes added = {0};
    pthread_mutex_lock(&lock);
    bool opened = add_routes(&added, options, err);
    if (opened) {
        close_routes(&routes, &added);
        routes = added;
    } else {
        close_routes(&added, &routes);
    }
    pthread_mutex_unlock(&lock);
    for (size_t i = 0; opened && !options->dump && i < options->file_count; i++) {
        if (file_is_hprof(options->files[i])) {
            output_say("%s gets nothing without the option \"dump\"", options->files[i]);
        }
    }
    return opened;
}

static void keep_requested_text(const struct census *census, const struct table_view *view) {
    free(requested_text);
    requested_text = NULL;
    size_t size;
    FILE *out = open_memstream(&requested_text, &size);
    if (out) {
        text_table_print(out, census, view);
        fclose(out);
    }
}

void output_table(const struct census_run *run, const struct census *census) {
    const struct options *options = options_current();
    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < routes.count; i++) {
        if (routes.items[i].tables) {
            destination_table(routes.items[i].destination, options, run, census);
        }
    }
    if (census->event.kind == KIND_REQUEST) {
        keep_requested_text(census, &options->view);
    }
    pthread_mutex_unlock(&lock);
}

char *output_create_requested_text(void) {
    pthread_mutex_lock(&lock);
    char *text = requested_text ? strdup(requested_text) : NULL;
    pthread_mutex_unlock(&lock);
    return text;
}

bool output_takes_dumps(void) {
    bool takes = false;
    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < routes.count; i++) {
        takes |= routes.items[i].dumps;
    }
    pthread_mutex_unlock(&lock);
    return takes;
}

void output_dump(int fd, uint64_t gen) {
    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < routes.count; i++) {
        if (routes.items[i].dumps) {
            destination_dump(routes.items[i].destination, options_current(), fd, gen);
        }
    }
    pthread_mutex_unlock(&lock);
}

uint64_t output_lost_tables(void) {
    return destination_losses();
}

/* A writer that loses a table queues a message about it, which the second round waits for. */
bool output_flush(int64_t deadline_ns) {
    spool_flush_all(deadline_ns);
    return spool_flush_all(deadline_ns);
}

void output_say(const char *format, ...) {
    char text[1024], line[sizeof text + 16];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    char *printable = text_create_printable(text);
    snprintf(line, sizeof line, "gcprof: %.*s\n", (int)sizeof text, printable ? printable : text);
    free(printable);
    struct destination *destination = console();
    /* Without memory or a thread, the message matters most. */
    if (!destination || (!destination_message(destination, line) && !destination_is_stalled(destination))) {
        file_write(STDERR_FILENO, line, strlen(line));
    }
}
