#include "analyzer/terminal.h"

#include "common/clock.h"
#include "common/format.h"
#include "common/table_view.h"
#include "common/text.h"

#include <stdarg.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define PROGRESS_DELAY_NS (400 * NS_PER_MS)
#define PROGRESS_INTERVAL_NS (100 * NS_PER_MS)
#define ERASE_LINE "\r\033[K"

static struct {
    int64_t due_ns; /* 0 before the first call. */
    bool visible;
} progress;

void say(const char *format, ...) {
    char line[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    progress_clear();
    fflush(stdout);
    fputs("gcprof: ", stderr);
    text_print(stderr, line);
    fputc('\n', stderr);
}

void progress_show(const char *label, uint64_t done, uint64_t total) {
    int64_t now = clock_ns();
    if (!progress.due_ns) {
        progress.due_ns = isatty(STDERR_FILENO) ? now + PROGRESS_DELAY_NS : INT64_MAX;
    }
    if (now < progress.due_ns) {
        return;
    }
    progress.due_ns = now + PROGRESS_INTERVAL_NS;
    progress.visible = true;
    if (total) {
        fprintf(stderr, ERASE_LINE "%s %.0f%%", label, 100.0 * (double)done / (double)total);
    } else {
        fprintf(stderr, ERASE_LINE "%s %s", label, format_size(done).text);
    }
}

void progress_clear(void) {
    if (progress.visible) {
        fputs(ERASE_LINE, stderr);
        progress.visible = false;
    }
}

static struct winsize terminal_size(void) {
    struct winsize size = {0};
    return ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 ? size : (struct winsize){0};
}

size_t terminal_columns(void) {
    size_t columns = terminal_size().ws_col;
    return columns ? columns : TABLE_DEFAULT_WIDTH;
}

size_t terminal_lines(void) {
    return terminal_size().ws_row;
}
