#include "agent/files.h"
#include "common/vec.h"
#include "tests/unit/unit.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool lacks_unnamed_files;

/* Stands in for the C library's, to play a file system such as NFS. */
int open(const char *file, int oflag, ...) {
    va_list arguments;
    va_start(arguments, oflag);
    bool is_unnamed = (oflag & O_TMPFILE) == O_TMPFILE;
    mode_t mode = is_unnamed || oflag & O_CREAT ? va_arg(arguments, mode_t) : 0;
    va_end(arguments);
    errno = EOPNOTSUPP;
    return is_unnamed && lacks_unnamed_files ? -1 : openat(AT_FDCWD, file, oflag, mode);
}

/* Checks the names and contents of the files in the current folder, hidden ones too, and removes them. */
static void take_files(const char *expected) {
    char found[512] = "";
    glob_t names;
    assert_int_equal(glob("*", GLOB_PERIOD, NULL, &names), 0);
    for (size_t i = 0, length = 0; i < names.gl_pathc; i++) {
        char text[16] = "";
        int fd = open(names.gl_pathv[i], O_RDONLY);
        if (read(fd, text, sizeof text - 1) >= 0) {
            length += (size_t)sprintf(found + length, "%s=%s ", names.gl_pathv[i], text);
            unlink(names.gl_pathv[i]);
        }
        close(fd);
    }
    globfree(&names);
    assert_string_equal(found, expected);
}

static void patterns_expand(void **state) {
    (void)state;
    struct path path;
    struct error err;
    char expected[64], pattern[PATH_MAX];
    snprintf(expected, sizeof expected, "%d-41-%%n-%%x-%%", getpid());
    assert_true(file_expand(&path, "%p-%n-%%n-%x-%", 41, &err));
    assert_string_equal(path.text, expected);
    assert_true(file_varies("a%%%n") && !file_varies("a%%n") && !file_varies("%p%"));

    for (size_t i = 0; i + 2 < sizeof pattern; i += 2) {
        memcpy(pattern + i, "%t", 3);
    }
    assert_false(file_expand(&path, pattern, 0, &err));
    assert_non_null(strstr(err.text, "too long"));
}

static void a_taken_name_gets_a_number_before_its_extension(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"a.b.jsonl", "a.b.1.jsonl= a.b.jsonl= "},
        {"a.hprof.gz", "a.1.hprof.gz= a.hprof.gz= "},
        {"./plain", "plain= plain.1= "},
        {".log", ".log= .log.1= "},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        for (unsigned round = 0; round < 2; round++) {
            struct path path;
            struct error err;
            unsigned number = 0;
            assert_true(file_expand(&path, cases[i][0], 0, &err));
            assert_int_equal(close(file_create(&path, &number, S_IRUSR, &err)), 0);
            assert_int_equal(number, round);
        }
        take_files(cases[i][1]);
    }
}

static void write_draft(const char *text, bool (*complete)(struct draft *draft, struct error *err)) {
    struct draft draft;
    struct error err;
    assert_true(draft_init(&draft, "a.prom", S_IRUSR | S_IWUSR, &err));
    assert_true(file_write(draft.fd, text, strlen(text)));
    assert_true(!complete || complete(&draft, &err));
    draft_finish(&draft);
}

static void a_draft_is_whole_or_gone(void **state) {
    (void)state;
    for (int round = 0; round < 2; round++) {
        lacks_unnamed_files = round;
        write_draft("dropped", NULL);
        take_files("");
        write_draft("first", draft_publish);
        write_draft("second", draft_publish);
        write_draft("third", draft_replace);
        take_files("a.1.prom=second a.prom=third ");
    }
}

static void a_probe_finds_what_would_fail_later(void **state) {
    (void)state;
    char too_long[NAME_MAX + 2] = "";
    memset(too_long, 'x', NAME_MAX + 1);
    const char *const wrong[] = {"missing/a.txt", ".", "folder/", "", "/dev/fd/999", too_long};
    struct error err;
    for (size_t i = 0; i < COUNT_OF(wrong); i++) {
        assert_false(file_probe(wrong[i], &err));
    }
    assert_true(file_probe("a-%n.txt", &err) && file_probe("/dev/null", &err) && file_probe("/dev/stderr", &err));
    take_files("");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(patterns_expand),
        cmocka_unit_test(a_taken_name_gets_a_number_before_its_extension),
        cmocka_unit_test(a_draft_is_whole_or_gone),
        cmocka_unit_test(a_probe_finds_what_would_fail_later),
    };
    char folder[] = "/tmp/gcprof-files-XXXXXX";
    if (!mkdtemp(folder) || chdir(folder) != 0) {
        return EXIT_FAILURE;
    }
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    return rmdir(folder) == 0 ? failures : EXIT_FAILURE;
}
