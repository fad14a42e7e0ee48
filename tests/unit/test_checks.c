/* The judgements of `doctor` and `invite` about machines unlike the one that runs the tests. */
#include "tests/unit/unit.h"

#include "server/doctor/checks_internal.h"
#include "server/reach/interfaces.h"

/* Takes `checks`. */
static void assert_finding(json_t *checks, const char *status, const char *words) {
    assert_int_equal(json_array_size(checks), 1);
    assert_string_equal(json_get_text(json_array_get(checks, 0), "status"), status);
    assert_contains(json_get_text(json_array_get(checks, 0), "message"), words);
    json_decref(checks);
}

static json_t *folder_findings(uint32_t mode, const char *platform, bool on_windows_drive) {
    json_t *checks = json_array();
    struct sandbox_status sandbox = {.platform = platform,
                                     .state_on_windows_drive = on_windows_drive};
    check_state_folder(checks, "/state", mode, &sandbox);
    return checks;
}

TEST(a_state_folder_on_a_windows_drive_is_noted) {
    assert_finding(folder_findings(0777, "wsl2", true), "warning", "Windows drive");
    assert_finding(folder_findings(0700, "wsl2", false), "ok", "/state");
}

TEST(a_state_folder_that_others_can_enter_is_noted) {
    assert_finding(folder_findings(0750, "linux", false), "warning", "other users");
    assert_finding(folder_findings(0777, "windows", false), "ok", "/state");
}

TEST(a_jail_without_landlock_or_proc_is_noted) {
    struct sandbox_status sandbox = {
        .mechanism = "bubblewrap", .resource_control = "cgroup v2", .landlock = true};
    json_t *checks = json_array();
    check_jail_gaps(checks, &sandbox);
    assert_finding(checks, "ok", "cgroup v2");

    sandbox.landlock = false;
    sandbox.without_proc = true;
    checks = json_array();
    check_jail_gaps(checks, &sandbox);
    assert_string_equal(json_get_text(json_array_get(checks, 0), "name"), "landlock");
    assert_contains(json_get_text(json_array_get(checks, 1), "remedy"), "systempaths=unconfined");
    json_decref(checks);

    sandbox.shows_roots_files = true;
    checks = json_array();
    check_jail_gaps(checks, &sandbox);
    assert_contains(json_get_text(json_array_get(checks, 1), "remedy"), "ordinary user");
    json_decref(checks);
}

static json_t *disk_findings(int64_t free_bytes) {
    json_t *checks = json_array();
    struct limits limits = limits_default();
    check_disk(checks, (uint64_t)free_bytes, &limits);
    return checks;
}

TEST(free_disk_is_held_against_the_largest_project) {
    assert_finding(disk_findings(50 * GB), "ok", "50 GB free");
    assert_finding(disk_findings(3 * GB), "warning", "only 3 GB");
    assert_finding(disk_findings(10 * MB), "failed", "only 10 MB");
}

static void assert_ranked(const char *addresses, bool with_ipv6, const char *expected) {
    struct string_list given = {0};
    struct string_list ranked = {0};
    struct ip_range own[8] = {0};
    string_list_split(&given, addresses, " ");
    for (size_t i = 0; i < given.count; i++)
        assert_true(ip_parse(given.items[i], &own[i].address));
    reach_rank(own, given.count, with_ipv6, &ranked);
    char *joined = string_list_join(&ranked, " ");
    assert_string_equal(joined, expected);
    free(joined);
    string_list_free(&given);
    string_list_free(&ranked);
}

TEST(an_invite_prefers_the_address_that_others_can_reach) {
    assert_ranked("127.0.0.1 172.17.0.1 169.254.3.4 192.168.1.20", false,
                  "192.168.1.20 172.17.0.1");
    assert_ranked("10.0.0.5 203.0.113.9", false, "203.0.113.9 10.0.0.5");
    assert_ranked("::1 fe80::1 2001:db8::5 10.0.0.5", true, "10.0.0.5 2001:db8::5");
    assert_ranked("127.0.0.1 2001:db8::5", false, "127.0.0.1");
    assert_ranked("", false, "127.0.0.1");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_state_folder_on_a_windows_drive_is_noted),
        cmocka_unit_test(a_jail_without_landlock_or_proc_is_noted),
        cmocka_unit_test(a_state_folder_that_others_can_enter_is_noted),
        cmocka_unit_test(free_disk_is_held_against_the_largest_project),
        cmocka_unit_test(an_invite_prefers_the_address_that_others_can_reach),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
