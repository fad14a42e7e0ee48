#include "tests/unit/unit.h"

#include "base/text.h"
#include "sandbox/macos/seatbelt_profile.h"
#include "sandbox/paths.h"

#define STATE "/Users/me/Library/guest \"room\")"
#define PROJECT STATE "/rooms/1/project"
#define HOME STATE "/rooms/1/home"
#define AGENT "/Users/me/.local/bin/agent"

static struct string_list command;

static const char *build(bool edits, bool shell, const char *readable_path) {
    struct policy policy = {.on = {[CONTROL_EDITS] = edits, [CONTROL_SHELL] = shell}};
    AUTO_STRINGS struct string_list readable = {0};
    string_list_add(&readable, readable_path);
    AUTO_STRINGS struct string_list program = {0};
    string_list_add(&program, AGENT);
    struct seatbelt_spec spec = {
        &policy, "/Users/me", STATE,    PROJECT,  HOME, STATE "/rooms/1/scratch",
        4000,    &readable,   &program, &program,
    };
    string_list_free(&command);
    seatbelt_command(&spec, &command);
    return command.items[2];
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
        if (path_is_within(path, strchr(command.items[3 + number], '=') + 1))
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

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(paths_go_in_as_parameters_and_never_into_the_profile),
        cmocka_unit_test(the_users_secrets_and_other_runs_are_denied_even_inside_an_agents_folder),
        cmocka_unit_test(writes_are_confined_to_the_run_and_with_edits_off_keep_out_of_the_project),
        cmocka_unit_test(with_the_shell_off_only_the_agent_may_start),
        cmocka_unit_test(the_gateway_is_the_only_address_and_the_keychain_is_not_served),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
