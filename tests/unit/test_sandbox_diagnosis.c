#include "tests/unit/unit.h"

#include "base/file.h"
#include "base/memory.h"
#include "sandbox/choice.h"
#include "sandbox/probe/diagnosis.h"

#define REFUSED "bwrap: No permissions to create a new namespace, likely because the kernel does"
#define REFUSED_OLD "bwrap: No permissions to creating new namespace, likely because the kernel"
#define LOOPBACK "bwrap: loopback: Failed RTM_NEWADDR: Operation not permitted"
#define UID_MAP "bwrap: setting up uid map: Permission denied"

static const struct {
    const char *complaint;
    struct machine machine;
    const char *cause;
    const char *remedy;
} failures[] = {
    {NULL, {0}, "not installed", "apt install bubblewrap"},
    {NULL, {.wsl = WSL_1}, "WSL1", "wsl --set-version"},
    {"bwrap: Creating new namespace failed: Invalid argument", {.wsl = WSL_1}, "WSL1", "NAME 2"},
    {LOOPBACK, {0}, "AppArmor", "bwrap-userns-restrict"},
    {LOOPBACK, {.in_container = true}, "AppArmor", "bwrap-userns-restrict"},
    {UID_MAP, {.apparmor_restricts = true}, "AppArmor", "apparmor_parser -r"},
    {UID_MAP,
     {.in_container = true, .apparmor_restricts = true},
     "container's host",
     "On the host"},
    {UID_MAP, {.in_container = true}, "container", "seccomp=unconfined"},
    {REFUSED, {.namespaces_need_root = true}, "switched off", "unprivileged_userns_clone=1"},
    {REFUSED_OLD, {0}, "switched off", "unprivileged_userns_clone=1"},
    {REFUSED, {.in_container = true}, "container", "seccomp=unconfined"},
    {REFUSED, {.in_container = true}, "user namespaces", "_clone=1"},
    {REFUSED, {.in_container = true, .namespaces_need_root = true}, "switched off", "_clone=1"},
    {"bwrap: Creating new namespace failed: Operation not permitted",
     {.in_container = true},
     "container",
     "seccomp=unconfined"},
    {"bwrap: Creating new namespace failed: nesting depth or /proc/sys/user/max_*_namespaces "
     "exceeded (ENOSPC)",
     {0},
     "used up",
     "user.max_user_namespaces"},
    {"bwrap: Creating new namespace failed, likely because the kernel does not support user "
     "namespaces.",
     {0},
     "built without",
     "CONFIG_USER_NS"},
    {"bwrap: Failed to make / slave: Permission denied", {0}, "container", "apparmor=unconfined"},
    {"bwrap: Can't mount proc on /newroot/proc: Operation not permitted",
     {0},
     "container",
     "systempaths=unconfined"},
    {"bwrap: Can't set hostname to guestroom: Operation not permitted",
     {0},
     "container",
     "seccomp=unconfined"},
    {"bwrap: Failed to mount tmpfs: Permission denied", {0}, "SELinux", "label=type:spc_t"},
    {"bwrap: Unknown option --as-pid-1", {0}, "too old", "0.4"},
    {"bwrap: execvp /.helper: Permission denied", {0}, "state folder", "noexec"},
    {"Segmentation fault", {0}, "could not make", "GUESTROOM_BWRAP"},
};

TEST(each_way_that_bubblewrap_fails_gets_its_own_cause_and_remedy) {
    for (size_t i = 0; i < COUNT_OF(failures); i++) {
        struct diagnosis found = diagnose_bubblewrap(failures[i].complaint, &failures[i].machine);
        assert_contains(found.cause, failures[i].cause);
        assert_contains(found.remedy, failures[i].remedy);
    }
}

TEST(windows_gets_the_three_recommendations) {
    assert_contains(diagnose_windows().remedy, "API keys");
    assert_contains(diagnose_windows().remedy, "Hardened or Read-only");
    assert_contains(diagnose_windows().remedy, "WSL2");
}

TEST(a_nested_sandbox_on_macos_is_named) {
    struct machine mac = {0};
    const char *nested = "sandbox-exec: sandbox_apply: Operation not permitted";
    assert_contains(diagnose_seatbelt(nested, &mac).cause, "nest");
    assert_contains(diagnose_seatbelt(NULL, &mac).cause, "Seatbelt");
}

static void put(const char *root, const char *name, const char *text) {
    struct error err;
    char *path = path_join(root, name);
    char *folder = path_parent(path);
    assert_true(folder_make(folder, &err));
    assert_true(file_replace(path, text, strlen(text), SURVIVE_CRASH, &err));
    free(folder);
    free(path);
}

static enum wsl wsl_of(const char *root, const char *release) {
    put(root, "proc/sys/kernel/osrelease", release);
    return machine_read(root).wsl;
}

static void wsl2_is_told_from_wsl1_and_from_a_cloud_kernel(void **state) {
    assert_int_equal(wsl_of(*state, "4.4.0-19041-Microsoft\n"), WSL_1);
    assert_int_equal(wsl_of(*state, "5.15.153.1-microsoft-standard-WSL2\n"), WSL_2);
    assert_int_equal(wsl_of(*state, "4.19.104-microsoft-standard\n"), WSL_2);
    assert_int_equal(wsl_of(*state, "5.15.0-1057-microsoft-azure\n"), WSL_NONE);
    assert_int_equal(wsl_of(*state, "6.6.0-custom\n"), WSL_NONE);

    put(*state, "run/WSL/8_interop", "");
    assert_int_equal(wsl_of(*state, "6.6.0-custom\n"), WSL_2);
    assert_int_equal(wsl_of(*state, "4.4.0-19041-Microsoft\n"), WSL_1);
}

static void wsl2_is_no_container_but_docker_on_its_kernel_is(void **state) {
    put(*state, "proc/sys/kernel/osrelease", "5.15.153.1-microsoft-standard-WSL2\n");
    put(*state, "run/systemd/container", "wsl\n");
    struct machine machine = machine_read(*state);
    assert_false(machine.in_container);
    assert_string_equal(machine_platform(&machine), "wsl2");

    put(*state, ".dockerenv", "");
    machine = machine_read(*state);
    assert_true(machine.in_container);
    assert_string_not_equal(machine_platform(&machine), "wsl2");
}

static void a_changed_kernel_setting_is_noticed(void **state) {
    const char *const changes[][2] = {
        {"proc/sys/kernel/apparmor_restrict_unprivileged_userns", "1\n"},
        {"proc/sys/kernel/unprivileged_userns_clone", "0\n"},
        {"proc/sys/user/max_user_namespaces", "0\n"},
    };
    for (size_t i = 0; i < COUNT_OF(changes); i++) {
        put(*state, changes[i][0], "10\n");
        struct machine before = machine_read(*state);
        put(*state, changes[i][0], changes[i][1]);
        struct machine after = machine_read(*state);
        assert_false(machine_equal(&before, &after));
    }
}

static void a_folder_on_a_windows_drive_is_recognised(void **state) {
    put(*state, "proc/mounts",
        "/dev/sdc / ext4 rw,relatime 0 0\n"
        "C:\\134 /mnt/c 9p rw,noatime,aname=drvfs;path=C:\\;uid=1000 0 0\n"
        "D: /d drvfs rw,noatime 0 0\n"
        "tmpfs /mnt/c/fast tmpfs rw 0 0\n");
    assert_true(machine_is_windows_drive(*state, "/mnt/c/Users/me/guestroom"));
    assert_true(machine_is_windows_drive(*state, "/d"));
    assert_false(machine_is_windows_drive(*state, "/data"));
    assert_false(machine_is_windows_drive(*state, "/mnt/c/fast/guestroom"));
}

TEST(no_run_falls_back_to_the_soft_jail_unless_both_sides_allow_it) {
    for (unsigned bits = 0; bits < 16; bits++) {
        struct sandbox_status status = {.available = bits & 1, .mechanism = "bubblewrap"};
        struct policy policy = {
            .on[CONTROL_JAIL] = bits & 2, .allow_soft = bits & 4, .require_kernel = bits & 8};
        bool kernel = status.available && policy.on[CONTROL_JAIL];
        bool host_allows_soft = !policy.on[CONTROL_JAIL] || policy.allow_soft;

        struct jail_facts facts;
        struct error err = {0};
        bool runs = jail_choose_with(&status, &policy, &facts, &err);
        assert_int_equal(runs, kernel || (host_allows_soft && !policy.require_kernel));
        assert_int_equal(err.code, runs ? ERROR_NONE : ERROR_NO_JAIL);
        assert_string_equal(facts.mechanism, kernel ? "bubblewrap" : "none");
        assert_int_equal(facts.files_confined, kernel);
        assert_int_equal(facts.project_read_only, kernel);
        assert_int_equal(facts.available, status.available);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_way_that_bubblewrap_fails_gets_its_own_cause_and_remedy),
        cmocka_unit_test(windows_gets_the_three_recommendations),
        cmocka_unit_test(a_nested_sandbox_on_macos_is_named),
        scratch_test(wsl2_is_told_from_wsl1_and_from_a_cloud_kernel),
        scratch_test(wsl2_is_no_container_but_docker_on_its_kernel_is),
        scratch_test(a_changed_kernel_setting_is_noticed),
        scratch_test(a_folder_on_a_windows_drive_is_recognised),
        cmocka_unit_test(no_run_falls_back_to_the_soft_jail_unless_both_sides_allow_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
