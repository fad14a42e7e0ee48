#include "tests/unit/unit.h"

#include "base/memory.h"
#include "transfer/tree/ignore.h"

static bool ignores(const char *text, const char *path, bool is_folder) {
    AUTO_IGNORE struct ignore *rules = ignore_parse(NULL, "", text, strlen(text));
    return ignore_matches(rules, path, is_folder);
}

TEST(patterns_mean_what_they_mean_to_git) {
    /* The rules, a file that they ignore, and one that they do not. */
    const char *const cases[][3] = {
        {"*.o", "src/a.o", "a.oo"},
        {"/top", "top", "sub/top"},
        {"a/b", "a/b", "x/a/b"},
        {"a/*", "a/b", "a/b/c"},
        {"**/b", "b", "ab"},
        {"a/**", "a/b/c", "a"},
        {"a/**/z", "a/z", "a/bz"},
        {"a/**/b/**/z", "a/b/x/b/z", "a/x/z"},
        {"/a**b", "axb", "a/b"},
        {"?.c", "a.c", "ab.c"},
        {"[a-c]", "b", "-"},
        {"[!a-c]", "d", "b"},
        {"[]-]", "]", "a"},
        {"[[:digit:]]x", "7x", "ax"},
        {"[open\nb", "b", "[open"},
        {"#a\n\\#b", "#b", "#a"},
        {"\\!a\n\\*", "!a", "b"},
        {"a  \nb\\ ", "b ", "a "},
        {"*.log\n!keep.log", "a.log", "keep.log"},
        {"\xEF\xBB\xBF"
         "a\r\nb\r\n",
         "a", "a\r"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        if (!ignores(cases[i][0], cases[i][1], false) || ignores(cases[i][0], cases[i][2], false))
            fail_msg("misread: %s", cases[i][0]);
}

TEST(a_final_slash_matches_only_folders) {
    assert_true(ignores("build/", "sub/build", true));
    assert_false(ignores("build/", "sub/build", false));
}

TEST(a_deeper_file_overrides_and_is_anchored_to_its_folder) {
    const char outer_text[] = "*.log\n";
    const char inner_text[] = "!keep.log\n/here\n";
    struct ignore *outer = ignore_parse(NULL, "", outer_text, strlen(outer_text));
    struct ignore *inner = ignore_parse(outer, "sub", inner_text, strlen(inner_text));
    ignore_release(&outer);
    assert_true(ignore_matches(inner, "sub/a.log", false));
    assert_false(ignore_matches(inner, "sub/keep.log", false));
    assert_true(ignore_matches(inner, "sub/here", false));
    assert_false(ignore_matches(inner, "sub/deep/here", false));
    ignore_release(&inner);
}

TEST(case_is_ignored_all_along_a_chain_that_starts_so) {
    const char text[] = "*.LOG\n/out/[a-c]\n";
    struct ignore *first = ignore_any_case();
    struct ignore *outer = ignore_parse(first, "", "", 0);
    struct ignore *inner = ignore_parse(outer, "", text, strlen(text));
    assert_true(ignore_matches(inner, "a.Log", false) && ignore_matches(inner, "OUT/B", false));
    assert_false(ignore_matches(inner, "OUT/D", false));
    assert_false(ignores(text, "a.Log", false) || ignores(text, "OUT/B", false));
    ignore_release(&first);
    ignore_release(&outer);
    ignore_release(&inner);
}

/* Plain backtracking would not end on these. */
TEST(many_stars_are_matched_in_reasonable_time) {
    assert_false(ignores("*a*a*a*a*a*a*a*a*a*a*a*a*a*a*a*a*a*a*a*a[b]",
                         "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa",
                         false));
    assert_false(ignores(
        "**/a/**/a/**/a/**/a/**/a/**/a/**/a/**/a/**/a/**/a/**/a/**/a/**/a/[b]",
        "a/a/a/a/a/a/a/a/a/a/a/a/a/a/a/a/a/a/a/a/a/a/a/a/a/a/a/a/a/a/a/a/a/a/a/a/a", false));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(patterns_mean_what_they_mean_to_git),
        cmocka_unit_test(a_final_slash_matches_only_folders),
        cmocka_unit_test(a_deeper_file_overrides_and_is_anchored_to_its_folder),
        cmocka_unit_test(case_is_ignored_all_along_a_chain_that_starts_so),
        cmocka_unit_test(many_stars_are_matched_in_reasonable_time),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
