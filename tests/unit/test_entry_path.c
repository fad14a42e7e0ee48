#include "tests/unit/unit.h"

#include "base/memory.h"
#include "transfer/tree/entry_path.h"

static enum error_code verdict(const char *path, const char *os) {
    struct error err = {0};
    return entry_path_check(path, os, &err) ? ERROR_NONE : err.code;
}

TEST(a_path_that_climbs_out_is_refused_by_name) {
    struct error err = {0};
    assert_true(entry_path_check("src/..notes/...", "linux", &err));
    assert_false(entry_path_check("src/../../notes", "linux", &err));
    assert_contains(err.message, "src/../../notes");

    const char *const unsafe[] = {"", "/", "/etc/x", "..", "a/..", "a//b", "./a", "a/", "a/./b"};
    for (size_t i = 0; i < COUNT_OF(unsafe); i++)
        assert_int_equal(verdict(unsafe[i], "linux"), ERROR_UNSAFE_PATH);
}

TEST(tidying_keeps_what_makes_a_path_unsafe) {
    const char *const pairs[][2] = {
        {"./a//b/./c/", "a/b/c"}, {"./", ""}, {"//a", "/a"}, {"/", "/"}, {"a/../b", "a/../b"}};
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        char name[32];
        snprintf(name, sizeof name, "%s", pairs[i][0]);
        entry_path_tidy(name);
        assert_string_equal(name, pairs[i][1]);
    }
}

TEST(names_and_paths_have_a_longest_length) {
    char path[ENTRY_PATH_MOST + 2] = {0};
    memset(path, 'n', ENTRY_NAME_MOST);
    assert_int_equal(verdict(path, "linux"), ERROR_NONE);
    path[ENTRY_NAME_MOST] = 'n';
    assert_int_equal(verdict(path, "linux"), ERROR_TOO_LARGE);

    for (size_t i = 0; i < ENTRY_PATH_MOST; i++)
        path[i] = i % 2 ? '/' : 'd';
    assert_int_equal(verdict(path, "linux"), ERROR_NONE);
    path[ENTRY_PATH_MOST] = 'd';
    assert_int_equal(verdict(path, "linux"), ERROR_TOO_LARGE);
}

TEST(a_name_is_refused_only_where_it_cannot_exist) {
    const char *const not_on_windows[] = {"nul",  "src/aux.txt", "a:b",  "C:/x",   "..\\x",
                                          "end.", "end /a",      "COM1", "caf\xE9"};
    for (size_t i = 0; i < COUNT_OF(not_on_windows); i++) {
        assert_int_equal(verdict(not_on_windows[i], "linux"), ERROR_NONE);
        assert_int_equal(verdict(not_on_windows[i], "windows"), ERROR_UNSAFE_PATH);
    }
    assert_int_equal(verdict("null/café.txt", "windows"), ERROR_NONE);
    assert_int_equal(verdict("nul/café", "macos"), ERROR_NONE);
    assert_int_equal(verdict("caf\xE9", "macos"), ERROR_UNSAFE_PATH);
}

TEST(git_is_known_in_every_spelling) {
    const char *const git[] = {".git",   "a/.GiT/b",   "GIT~1/x",          ".git. . /x",
                               ".git:s", "a\\.git\\b", ".g\xE2\x80\x8Cit", "\xEF\xBB\xBF.git"};
    for (size_t i = 0; i < COUNT_OF(git); i++)
        assert_true(entry_path_is_git(git[i]));
    const char *const others[] = {".gitignore", ".github/x", "git", "a.git", "git~2", ".gi", ""};
    for (size_t i = 0; i < COUNT_OF(others); i++)
        assert_false(entry_path_is_git(others[i]));
    assert_int_equal(entry_path_git_length("sub/.git/hooks/x"), strlen("sub/.git"));
}

TEST(within_means_whole_parts) {
    assert_true(entry_path_is_within("a/b", "a"));
    assert_true(entry_path_is_within("a", "a"));
    assert_true(entry_path_is_within("a", ""));
    assert_false(entry_path_is_within("ab/c", "a"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_path_that_climbs_out_is_refused_by_name),
        cmocka_unit_test(tidying_keeps_what_makes_a_path_unsafe),
        cmocka_unit_test(names_and_paths_have_a_longest_length),
        cmocka_unit_test(a_name_is_refused_only_where_it_cannot_exist),
        cmocka_unit_test(git_is_known_in_every_spelling),
        cmocka_unit_test(within_means_whole_parts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
