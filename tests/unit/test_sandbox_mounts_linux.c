#include "tests/unit/unit.h"

#include "base/text.h"
#include "sandbox/linux/mounts.h"

static char options[16 * 1024];

static const char *options_of(struct mounts *mounts) {
    AUTO_STRINGS struct string_list words = {0};
    mounts_add_options(mounts, &words);
    AUTO_FREE char *line = string_list_join(&words, " ");
    text_store(options, sizeof options, line);
    mounts_free(mounts);
    return options;
}

static const char *options_for(const char *shown, const char *hidden) {
    struct mounts mounts = {0};
    string_list_split(&mounts.shown, shown, " ");
    string_list_split(&mounts.hidden, hidden, " ");
    return options_of(&mounts);
}

TEST(the_state_folder_is_covered_where_a_system_folder_would_show_it) {
    assert_string_equal(options_for("/usr", "/usr/local/state"),
                        "--ro-bind /usr /usr --tmpfs /usr/local/state "
                        "--remount-ro /usr/local/state");
    assert_string_equal(options_for("/usr", "/usr-state"), "--ro-bind /usr /usr");
}

TEST(an_agent_that_lies_in_a_hidden_folder_is_shown_alone) {
    assert_string_equal(options_for("/usr/state/agent /usr /usr/bin/node", "/usr/state"),
                        "--ro-bind /usr /usr --tmpfs /usr/state "
                        "--ro-bind /usr/state/agent /usr/state/agent --remount-ro /usr/state");
}

TEST(a_hidden_folder_is_not_shown_even_by_name) {
    assert_string_equal(options_for("/home/me", "/home/me"), "");
}

TEST(no_secret_of_etc_and_no_way_to_windows_is_shown) {
    struct mounts mounts = {0};
    mounts_add_system(&mounts, true);
    assert_contains(options_of(&mounts), "--ro-bind /usr /usr");
    const char *const unwanted[] = {" /etc ",           "/etc/shadow", "/etc/ssh", "/etc/ssl ",
                                    "/etc/ssl/private", " /run",       " /mnt",    " /init",
                                    " /home",           " /root"};
    for (size_t i = 0; i < sizeof unwanted / sizeof *unwanted; i++)
        assert_null(strstr(options, unwanted[i]));
}

TEST(with_the_shell_off_no_folder_of_programs_is_shown) {
    struct mounts mounts = {0};
    mounts_add_system(&mounts, false);
    assert_contains(options_of(&mounts), "--ro-bind /usr/lib");
    assert_null(strstr(options, "--ro-bind /usr /usr"));
    assert_null(strstr(options, "--ro-bind /usr/bin"));
    assert_null(strstr(options, "--ro-bind /bin"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_state_folder_is_covered_where_a_system_folder_would_show_it),
        cmocka_unit_test(an_agent_that_lies_in_a_hidden_folder_is_shown_alone),
        cmocka_unit_test(a_hidden_folder_is_not_shown_even_by_name),
        cmocka_unit_test(no_secret_of_etc_and_no_way_to_windows_is_shown),
        cmocka_unit_test(with_the_shell_off_no_folder_of_programs_is_shown),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
