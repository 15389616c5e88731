#include "agent/files.h"
#include "agent/headroom.h"
#include "tests/unit/unit.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static char root[64];

static void put(const char *name, const char *text) {
    struct path path;
    snprintf(path.text, sizeof path.text, "%s/%s", root, name);
    for (char *slash = path.text + strlen(root); (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(path.text, 0700);
    }
    FILE *file = fopen(path.text, "w");
    assert_non_null(file);
    fputs(text, file);
    fclose(file);
}

static void is_zero_when_nothing_can_be_read(void **state) {
    (void)state;
    assert_int_equal(headroom_below("/nowhere"), 0);
}

static void is_the_hosts_without_a_limit(void **state) {
    (void)state;
    put("proc/self/cgroup", "0::/\n");
    put("sys/fs/cgroup/memory.max", "max\n");
    put("sys/fs/cgroup/memory.current", "5000\n");
    assert_int_equal(headroom_below(root), 1000 * 1024);
}

static void takes_the_tightest_group_and_frees_its_cache(void **state) {
    (void)state;
    put("proc/self/cgroup", "0::/pod/app\n");
    put("sys/fs/cgroup/pod/app/memory.max", "900000\n");
    put("sys/fs/cgroup/pod/app/memory.current", "100000\n");
    put("sys/fs/cgroup/pod/memory.max", "500000\n");
    put("sys/fs/cgroup/pod/memory.current", "450000\n");
    put("sys/fs/cgroup/pod/memory.stat", "anon 1\nshmem 90000\ninactive_file 20000\nactive_file 3000\n");
    assert_int_equal(headroom_below(root), 73000);
}

static void finds_a_version_1_container_at_its_mount(void **state) {
    (void)state;
    put("proc/self/cgroup", "5:cpu:/docker/abc\n4:memory:/docker/abc\n0::/\n");
    put("sys/fs/cgroup/memory/memory.limit_in_bytes", "300000\n");
    put("sys/fs/cgroup/memory/memory.usage_in_bytes", "310000\n");
    assert_int_equal(headroom_below(root), 0);
    put("sys/fs/cgroup/memory/memory.stat", "inactive_file 1\ntotal_inactive_file 50000\n");
    assert_int_equal(headroom_below(root), 40000);
}

static int set_up(void **state) {
    (void)state;
    snprintf(root, sizeof root, "/tmp/gcprof-headroom-XXXXXX");
    assert_non_null(mkdtemp(root));
    put("proc/meminfo", "MemTotal:  9000 kB\nMemAvailable:    1000 kB\n");
    return 0;
}

static int remove_one(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status, (void)kind, (void)place;
    return remove(path);
}

static int tear_down(void **state) {
    (void)state;
    return nftw(root, remove_one, 8, FTW_DEPTH | FTW_PHYS);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(is_zero_when_nothing_can_be_read),
        TEST(is_the_hosts_without_a_limit),
        TEST(takes_the_tightest_group_and_frees_its_cache),
        TEST(finds_a_version_1_container_at_its_mount),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
