/* The cgroups here are ordinary folders: what is written is checked, not what a kernel makes of it.
 */
#include "tests/unit/unit.h"

#include "base/file.h"
#include "base/text.h"
#include "sandbox/cgroup.h"

static void put(const char *folder, const char *name, const char *text) {
    struct error err;
    char *path = path_join(folder, name);
    assert_true(file_replace(path, text, strlen(text), SURVIVE_CRASH, &err));
    free(path);
}

static bool holds(const char *folder, const char *name, const char *wanted) {
    AUTO_FREE char *path = path_join(folder, name);
    AUTO_BUFFER struct buffer text = {0};
    struct error err;
    return file_read(path, KB, &text, &err) && text_equal(buffer_text(&text), wanted);
}

static void a_cgroup_is_taken_only_with_both_controllers_and_nobody_else_in_it(void **state) {
    put(*state, "cgroup.controllers", "cpu memory pids\n");
    put(*state, "cgroup.procs", "10\n11\n");
    assert_false(cgroup_claim(*state));

    put(*state, "cgroup.controllers", "cpu pids\n");
    put(*state, "cgroup.procs", "10\n");
    assert_false(cgroup_claim(*state));
    assert_false(cgroup_is_claimed(*state));

    put(*state, "cgroup.controllers", "cpu memory pids\n");
    assert_true(cgroup_claim(*state));
    assert_true(cgroup_is_claimed(*state));
    assert_true(holds(*state, "cgroup.subtree_control", "+memory +pids"));
}

static void a_run_gets_its_limits_and_the_one_that_it_hits_is_named(void **state) {
    struct limits limits = {.memory_bytes = MB, .processes = 20};
    char *run = cgroup_make(*state, 1234, &limits);
    assert_true(holds(run, "memory.max", "1048576") && holds(run, "pids.max", "21"));
    assert_true(holds(run, "cgroup.procs", "1234"));

    struct error err = {0};
    put(run, "memory.events", "low 0\nhigh 0\nmax 7\noom 0\noom_kill 0\n");
    put(run, "pids.events", "max 0\n");
    assert_true(cgroup_check(run, &limits, &err));

    put(run, "pids.events", "max 3\n");
    assert_false(cgroup_check(run, &limits, &err));
    assert_contains(err.message, "20 processes");

    put(run, "memory.events", "low 0\nhigh 0\nmax 9\noom 1\noom_kill 2\n");
    assert_false(cgroup_check(run, &limits, &err));
    assert_contains(err.message, "1 MB of memory");
    free(run);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(a_cgroup_is_taken_only_with_both_controllers_and_nobody_else_in_it),
        scratch_test(a_run_gets_its_limits_and_the_one_that_it_hits_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
