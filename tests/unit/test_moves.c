/* What a collect does about a file whose new place is omitted, and what a peer tells of its rules.
 */
#include "tests/unit/two_trees.h"

#include "base/file.h"
#include "base/memory.h"
#include "transfer/tree/ignore.h"

static struct two_trees *with_project(void **state) {
    struct two_trees *trees = *state;
    tree_write(trees->peer, ".gitignore", "*.log\n");
    tree_write(trees->peer, "a", "the peer's own\n");
    assert_true(two_trees_upload(trees, ".gitignore a"));
    return trees;
}

static void move_and_edit(const struct two_trees *trees, const char *to) {
    AUTO_FREE char *old = path_join(trees->workspace->project, "a");
    tree_write(trees->workspace->project, to, "the peer's own\nsk-made-up\n");
    assert_true(os_remove_file(old));
}

static void a_file_that_gained_a_secret_as_it_moved_is_kept(void **state) {
    struct two_trees *trees = with_project(state);
    move_and_edit(trees, "b");
    assert_string_equal(two_trees_collect(trees), "deleted a, added b");

    with_project(state);
    move_and_edit(trees, "b");
    string_list_add(&trees->secret_paths, "b");
    assert_string_equal(two_trees_collect(trees), "omitted a, omitted b");
    /* The next run may have other secrets. */
    string_list_free(&trees->secret_paths);
    two_trees_save_and_reopen(trees);
    assert_string_equal(two_trees_collect(trees), "");
}

static void a_file_that_was_too_large_comes_when_it_fits(void **state) {
    struct two_trees *trees = with_project(state);
    tree_write(trees->workspace->project, "big", "0123456789");
    trees->limits.unpacked_bytes = 9;
    assert_string_equal(two_trees_collect(trees), "omitted big");
    assert_string_equal(two_trees_collect(trees), "");
    trees->limits.unpacked_bytes = 10;
    assert_string_equal(two_trees_collect(trees), "added big");
}

static void rules_are_handed_over_without_what_the_project_does_not_need(void **state) {
    (void)state;
    const char text[] = "# a remark\n*.o\n/payroll/\nclients/acme/plan\n/clients/*/site/out/\n"
                        "!**/site/keep.o\n/clients\n";
    struct ignore *rules = ignore_parse(NULL, "", text, strlen(text));
    struct buffer written = {0};
    ignore_write(rules, NULL, "clients/bolt/site", &written);
    assert_string_equal(written.data, "*.o\n/out/\n!/**/site/keep.o\n!/keep.o\n");
    buffer_free(&written);
    ignore_release(&rules);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        two_trees_test(a_file_that_gained_a_secret_as_it_moved_is_kept),
        two_trees_test(a_file_that_was_too_large_comes_when_it_fits),
        cmocka_unit_test(rules_are_handed_over_without_what_the_project_does_not_need),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
