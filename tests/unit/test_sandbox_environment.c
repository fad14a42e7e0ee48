#include "tests/unit/unit.h"

#include "base/text.h"
#include "sandbox/environment.h"

static struct string_list variables;
static const char *host_path;

/* A host where every variable is set. */
static const char *host_variable(const char *name) {
    return text_equal(name, "PATH") ? host_path : "from-host";
}

static void build(const char *system, struct policy policy, const char *own_variable) {
    bool windows = text_equal(system, "windows");
    host_path = windows ? "C:\\Tools;.;bin;C:\\Windows" : "/opt/bin:.::node_modules/.bin:/usr/bin";
    struct jail_view view = {"/run/project", windows ? "C:/run/home" : "/run/home",
                             "http://127.0.0.1:4000", false};
    struct environment_spec spec = {system, &policy, &view, "/run/tmp", NULL, "KEY", host_variable};
    AUTO_LAUNCH struct launch launch = {0};
    if (own_variable)
        string_list_add(&launch.environment, own_variable);
    string_list_free(&variables);
    environment_build(&spec, &launch, &variables);
}

static bool has(const char *variable) {
    return string_list_has(&variables, variable);
}

static size_t count_named(const char *start) {
    size_t count = 0;
    for (size_t i = 0; i < variables.count; i++)
        count += text_starts_with_any_case(variables.items[i], start);
    return count;
}

static const struct policy trusted = {.on = {[CONTROL_NETWORK] = true}};

TEST(only_harmless_variables_come_from_the_host) {
    build("linux", trusted, NULL);
    struct string_list kept = {0};
    for (size_t i = 0; i < variables.count; i++)
        if (text_ends_with(variables.items[i], "=from-host"))
            string_list_adopt(&kept,
                              text_copy_part(variables.items[i], strcspn(variables.items[i], "=")));
    char *names = string_list_join(&kept, " ");
    assert_string_equal(names,
                        "TZ SSL_CERT_FILE SSL_CERT_DIR NODE_EXTRA_CA_CERTS DEVELOPER_DIR SDKROOT");
    assert_true(has("HOME=/run/home") && has("XDG_CONFIG_HOME=/run/home/.config"));
    assert_true(has("TMPDIR=/run/tmp"));
    free(names);
    string_list_free(&kept);
}

TEST(on_macos_claude_code_is_told_the_temp_folder) {
    build("macos", trusted, NULL);
    assert_true(has("CLAUDE_CODE_TMPDIR=/run/tmp"));
}

TEST(no_entry_of_the_search_path_leads_into_the_project) {
    build("linux", trusted, NULL);
    assert_true(has("PATH=/opt/bin:/usr/bin"));
    build("windows", trusted, NULL);
    assert_true(has("PATH=C:\\Tools;C:\\Windows"));
}

TEST(the_proxy_is_announced_unless_the_jail_is_off_and_the_network_on) {
    build("linux", trusted, NULL);
    assert_int_equal(count_named("HTTPS_PROXY="), 0);

    build("linux", (struct policy){0}, NULL);
    assert_true(has("https_proxy=http://guestroom:KEY@127.0.0.1:4000"));
    build("linux", (struct policy){.on = {[CONTROL_JAIL] = true, [CONTROL_NETWORK] = true}}, NULL);
    assert_true(has("HTTP_PROXY=http://guestroom:KEY@127.0.0.1:4000"));
    assert_true(has("NO_PROXY=127.0.0.1,localhost"));
}

TEST(windows_profile_folders_are_redirected_and_system_ones_kept) {
    build("windows", trusted, NULL);
    assert_true(has("USERPROFILE=C:\\run\\home"));
    assert_true(has("APPDATA=C:\\run\\home\\AppData\\Roaming"));
    assert_true(has("LOCALAPPDATA=C:\\run\\home\\AppData\\Local"));
    assert_true(has("HOMEDRIVE=C:") && has("HOMEPATH=\\run\\home") && has("TEMP=\\run\\tmp"));
    assert_true(has("SystemRoot=from-host"));
}

TEST(an_agents_variable_replaces_the_jails_and_on_windows_in_any_case) {
    build("linux", trusted, "TERM=xterm");
    assert_true(has("TERM=xterm"));
    assert_int_equal(count_named("TERM="), 1);

    build("windows", (struct policy){0}, "Path=D:\\bin");
    assert_true(has("Path=D:\\bin"));
    assert_int_equal(count_named("PATH="), 1);
    assert_int_equal(count_named("HTTPS_PROXY="), 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_harmless_variables_come_from_the_host),
        cmocka_unit_test(on_macos_claude_code_is_told_the_temp_folder),
        cmocka_unit_test(no_entry_of_the_search_path_leads_into_the_project),
        cmocka_unit_test(the_proxy_is_announced_unless_the_jail_is_off_and_the_network_on),
        cmocka_unit_test(windows_profile_folders_are_redirected_and_system_ones_kept),
        cmocka_unit_test(an_agents_variable_replaces_the_jails_and_on_windows_in_any_case),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
