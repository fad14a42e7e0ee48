#include "tests/unit/unit.h"

#include "base/text.h"
#include "sandbox/macos/seatbelt_profile.h"
#include "sandbox/paths.h"

#define STATE "/Users/me/Library/guest \"room\")"
#define PROJECT STATE "/rooms/1/project"
#define HOME STATE "/rooms/1/home"
#define AGENT "/Users/me/.local/bin/agent"

static struct string_list command;

static const char *build_for(struct policy policy, const char *readable_path) {
    AUTO_STRINGS struct string_list readable = {0};
    string_list_add(&readable, readable_path);
    AUTO_STRINGS struct string_list program = {0};
    string_list_add(&program, AGENT);
    AUTO_STRINGS struct string_list hidden = {0};
    string_list_format(&hidden, "%s/etc/npmrc", readable_path);
    struct seatbelt_spec spec = {
        &policy, "/Users/me", STATE,    PROJECT, HOME,     STATE "/rooms/1/scratch",
        4000,    &readable,   &program, &hidden, &program,
    };
    string_list_free(&command);
    seatbelt_command(&spec, &command);
    return command.items[2];
}

static const char *build(bool edits, bool shell, const char *readable_path) {
    return build_for((struct policy){.on = {[CONTROL_EDITS] = edits, [CONTROL_SHELL] = shell}},
                     readable_path);
}

/* Reads the rules that take a parameter as Seatbelt does: the last that matches wins. */
static bool allows(const char *operation, const char *path) {
    AUTO_STRINGS struct string_list rules = {0};
    string_list_split(&rules, command.items[2], "\n");
    bool allowed = false;
    for (size_t i = 0; i < rules.count; i++) {
        const char *parameter = strstr(rules.items[i], "(param \"PATH");
        if (!parameter || !strstr(rules.items[i], operation))
            continue;
        long number = strtol(parameter + strlen("(param \"PATH"), NULL, 10);
        const char *named = strchr(command.items[3 + number], '=') + 1;
        if (strstr(rules.items[i], "(literal") ? text_equal(path, named)
                                               : path_is_within(path, named))
            allowed = text_starts_with(rules.items[i], "(allow");
    }
    return allowed;
}

TEST(paths_go_in_as_parameters_and_never_into_the_profile) {
    const char *profile = build(true, true, AGENT);
    assert_string_equal(command.items[0], "/usr/bin/sandbox-exec");
    assert_true(text_starts_with(profile, "(version 1)\n(deny default)\n"));
    assert_null(strstr(profile, "/Users/me"));
    assert_string_equal(command.items[command.count - 2], "--");
    assert_string_equal(command.items[command.count - 1], AGENT);

    int depth = 0;
    for (const char *c = profile; *c; c++)
        depth += (*c == '(') - (*c == ')');
    assert_int_equal(depth, 0);
}

TEST(the_users_secrets_and_other_runs_are_denied_even_inside_an_agents_folder) {
    const char *const agent_folders[] = {AGENT, "/Users/me/Library", "/Users"};
    for (size_t i = 0; i < 3; i++) {
        build(true, true, agent_folders[i]);
        assert_true(allows("file-read*", AGENT));
        assert_true(allows("file-read*", PROJECT "/main.c"));
        assert_false(allows("file-read*", "/Users/me/.ssh/id_ed25519"));
        assert_false(allows("file-read*", STATE "/guestroom.db"));
        assert_false(allows("file-read*", STATE "/rooms/10/project/main.c"));
    }
}

TEST(a_lent_toolchains_credentials_are_denied_wherever_it_lies) {
    build(true, true, "/opt/node");
    assert_true(allows("file-read*", "/opt/node/etc/settings"));
    assert_false(allows("file-read*", "/opt/node/etc/npmrc"));
}

TEST(writes_are_confined_to_the_run_and_with_edits_off_keep_out_of_the_project) {
    build(true, true, AGENT);
    assert_true(allows("file-write*", PROJECT "/main.c"));
    assert_false(allows("file-write*", AGENT));
    build(false, true, AGENT);
    assert_false(allows("file-write*", PROJECT "/main.c"));
    assert_true(allows("file-write*", HOME "/notes"));
}

TEST(with_the_shell_off_only_the_agent_may_start) {
    assert_contains(build(true, true, AGENT), "(allow process-exec)");
    assert_null(strstr(build(true, false, AGENT), "(allow process-exec)"));
    assert_true(allows("process-exec", AGENT));
    assert_false(allows("process-exec", "/bin/sh"));
}

TEST(the_gateway_is_the_only_address_and_the_keychain_is_not_served) {
    const char *profile = build(true, true, AGENT);
    const char *jail_listener =
        strstr(profile, "(allow network-outbound (remote ip \"localhost:4000\"))");
    assert_non_null(jail_listener);
    assert_ptr_equal(strstr(profile, " ip "), strstr(jail_listener, " ip "));
    assert_null(strstr(strchr(jail_listener, '\n'), " ip "));
    assert_null(strstr(profile, "com.apple.Sec"));
    assert_null(strstr(profile, "com.apple.sec"));
    assert_null(strstr(profile, "kern.proc"));
}

TEST(other_programs_are_closed_by_name_since_the_default_leaves_them_open) {
    const char *profile = build(true, true, AGENT);
    const char *denial = strstr(profile, "(deny process-info*");
    assert_non_null(denial);
    assert_contains(denial, "(allow signal process-info* (target self) (target same-sandbox))");
    assert_null(strstr(profile, "(allow sysctl-read)"));
}

TEST(codex_gets_its_services_but_no_other_programs_preferences) {
    const char *profile = build(true, false, AGENT);
    assert_contains(profile, "(global-name \"com.apple.SystemConfiguration.configd\")");
    assert_contains(profile, "(global-name \"com.apple.cfprefsd.agent\")");
    assert_contains(profile, "(ipc-posix-name-prefix \"apple.cfprefs.\")");
    assert_contains(profile, "(preference-domain \"com.openai.codex\")");
    assert_null(strstr(profile, "(allow user-preference-read)"));
}

TEST(the_users_temp_folder_is_not_served_so_that_mktemp_takes_the_runs) {
    const char *profile = build(true, true, AGENT);
    assert_null(strstr(profile, "dirhelper"));
    assert_null(strstr(profile, "opendirectoryd.membership"));
    assert_true(allows("file-write*", STATE "/rooms/1/scratch/tmp/tmp.x"));
}

TEST(the_projects_parents_may_be_listed_and_nothing_in_them_read) {
    build(true, true, AGENT);
    const char *const parents[] = {"/Users", "/Users/me", STATE, STATE "/rooms/1"};
    for (size_t i = 0; i < 4; i++)
        assert_true(allows("file-read-data", parents[i]));
    assert_false(allows("file-read", "/Users/me/.netrc"));
    assert_false(allows("file-read", "/Users/me/Documents"));
    assert_false(allows("file-read", STATE "/rooms/2"));
}

TEST(the_runs_folders_can_be_neither_replaced_nor_locked) {
    assert_contains(build(true, true, AGENT), "(deny file-write-flags");
    assert_true(allows("file-write", PROJECT "/src"));
    assert_false(allows("file-write", PROJECT));
    assert_false(allows("file-write", HOME));
    assert_false(allows("file-write", STATE "/rooms/1/scratch"));
}

TEST(a_shell_without_a_network_cannot_have_the_trust_service_fetch_for_it) {
    assert_null(strstr(build(true, true, AGENT), "trustd"));
    assert_contains(build(true, false, AGENT), "trustd");
    assert_contains(
        build_for((struct policy){.on = {[CONTROL_SHELL] = true, [CONTROL_NETWORK] = true}}, AGENT),
        "trustd");
}

TEST(a_toolchain_in_the_users_home_is_readable_and_no_more) {
    build(true, true, "/Users/me/.cargo/bin");
    assert_true(allows("file-read*", "/Users/me/.cargo/bin/cargo"));
    assert_false(allows("file-write*", "/Users/me/.cargo/bin/cargo"));
    assert_false(allows("file-read*", "/Users/me/.cargo/credentials.toml"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(paths_go_in_as_parameters_and_never_into_the_profile),
        cmocka_unit_test(the_users_secrets_and_other_runs_are_denied_even_inside_an_agents_folder),
        cmocka_unit_test(a_lent_toolchains_credentials_are_denied_wherever_it_lies),
        cmocka_unit_test(writes_are_confined_to_the_run_and_with_edits_off_keep_out_of_the_project),
        cmocka_unit_test(with_the_shell_off_only_the_agent_may_start),
        cmocka_unit_test(the_gateway_is_the_only_address_and_the_keychain_is_not_served),
        cmocka_unit_test(other_programs_are_closed_by_name_since_the_default_leaves_them_open),
        cmocka_unit_test(codex_gets_its_services_but_no_other_programs_preferences),
        cmocka_unit_test(the_users_temp_folder_is_not_served_so_that_mktemp_takes_the_runs),
        cmocka_unit_test(the_projects_parents_may_be_listed_and_nothing_in_them_read),
        cmocka_unit_test(the_runs_folders_can_be_neither_replaced_nor_locked),
        cmocka_unit_test(a_shell_without_a_network_cannot_have_the_trust_service_fetch_for_it),
        cmocka_unit_test(a_toolchain_in_the_users_home_is_readable_and_no_more),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
