#include "tests/unit/two_trees.h"

#include "base/file.h"
#include "base/memory.h"
#include "base/text.h"
#include "transfer/edits/secret_search.h"
#include "transfer/workspace/workspace_internal.h"

static const char *project(const struct two_trees *trees) {
    return trees->workspace->project;
}

static struct two_trees *with_project(void **state) {
    struct two_trees *trees = *state;
    tree_write(trees->peer, "a", "one");
    tree_write(trees->peer, "d/e/b", "two");
    tree_write(trees->peer, "d/c", "three");
    assert_true(two_trees_upload(trees, "a d/c d/e/b"));
    return trees;
}

static void a_delta_is_no_change_and_takes_the_folders_that_it_empties(void **state) {
    struct two_trees *trees = with_project(state);
    two_trees_save_and_reopen(trees);
    tree_write(trees->peer, "a", "ONE");
    tree_write(trees->peer, "n/ew", "new");
    assert_true(two_trees_send_delta(trees, "d/e/b missing no/such/file", "a n/ew"));
    assert_true(tree_holds(project(trees), "a", "ONE") &&
                tree_holds(project(trees), "n/ew", "new"));
    assert_true(tree_has(project(trees), "d") && !tree_has(project(trees), "d/e"));
    assert_string_equal(two_trees_collect(trees), "");

    assert_true(two_trees_send_delta(trees, "d/c", ""));
    assert_false(tree_has(project(trees), "d"));
    assert_true(two_trees_send_delta(trees, "", "d/e/b"));
    assert_string_equal(two_trees_collect(trees), "");
}

static void a_delta_replaces_what_is_in_its_way(void **state) {
    struct two_trees *trees = with_project(state);
    free(trees->peer);
    trees->peer = path_join(trees->scratch, "later");
    tree_write(trees->peer, "a/inside", "file to folder");
    tree_write(trees->peer, "d", "folder to file");
    assert_true(two_trees_send_delta(trees, "", "a/inside d"));
    assert_true(tree_holds(project(trees), "a/inside", "file to folder"));
    assert_true(tree_holds(project(trees), "d", "folder to file"));
    assert_string_equal(two_trees_collect(trees), "");
}

static void a_delta_follows_no_link_that_an_agent_left(void **state) {
    struct two_trees *trees = with_project(state);
    tree_write(trees->scratch, "outside/x", "the host's");
    struct dir *top = dir_open(project(trees));
    assert_true(dir_make_link(top, "door", "../../outside"));
    dir_close(top);
    assert_string_equal(two_trees_collect(trees), "added door");

    tree_write(trees->peer, "door/x", "the peer's");
    assert_true(two_trees_send_delta(trees, "door/x", "door/x"));
    assert_true(tree_holds(project(trees), "door/x", "the peer's"));
    assert_true(tree_holds(trees->scratch, "outside/x", "the host's"));
}

static void limits_hold_for_the_whole_tree_after_a_delta(void **state) {
    struct two_trees *trees = with_project(state);
    trees->limits.entries = 5;
    tree_write(trees->peer, "more", "1");
    assert_true(two_trees_send_delta(trees, "a", "more"));
    assert_false(two_trees_send_delta(trees, "", "a"));
    assert_contains(trees->err.message, "more than 5 files and folders");
    assert_false(workspace_check_whole(trees->workspace, &trees->err));

    trees->limits = (struct limits){.unpacked_bytes = 11};
    assert_true(two_trees_upload(trees, "a d/c d/e/b"));
    assert_true(two_trees_send_delta(trees, "", "a"));
    assert_false(two_trees_send_delta(trees, "", "more"));
    assert_int_equal(trees->err.code, ERROR_TOO_LARGE);
}

static void a_bad_delta_is_refused_before_it_changes_anything(void **state) {
    struct two_trees *trees = with_project(state);
    const struct {
        struct span bytes;
        enum error_code code;
    } cases[] = {
        {{"not a delta at all", 18}, ERROR_BAD_REQUEST},
        {{"GR-DELTA\2\0\0\0\1\0a", 15}, ERROR_NEWER_FORMAT},
        {{"GR-DELTA\1\0\0\0\2\0a", 15}, ERROR_BAD_REQUEST},
        {{"GR-DELTA\1\0\0\0\2\0a\0", 16}, ERROR_UNSAFE_PATH},
        {{"GR-DELTA\1\0\0\0\7\0../pack", 21}, ERROR_UNSAFE_PATH},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct span bytes = cases[i].bytes;
        struct reader from = reader_from_span(&bytes);
        assert_false(workspace_update(trees->workspace, &from, &trees->limits, &trees->err));
        assert_int_equal(trees->err.code, cases[i].code);
        assert_string_equal(two_trees_collect(trees), "");
    }
}

/* Plays a coarse clock: the write leaves the stamp that the catalog already has. */
static void write_unstamped(struct two_trees *trees, const char *text, int64_t verified_after) {
    tree_write(project(trees), "a", text);
    AUTO_FREE char *file = path_join(project(trees), "a");
    struct file_stamp stamp;
    assert_true(os_stat(file, &stamp));
    record_set_stamp(catalog_find(&trees->workspace->catalog, "a", 1), &stamp);
    trees->workspace->verified_ns = stamp.ctime_ns + verified_after;
}

static void a_write_in_the_upload_s_last_clock_tick_is_seen(void **state) {
    struct two_trees *trees = with_project(state);
    write_unstamped(trees, "ONE", 0);
    assert_string_equal(two_trees_collect(trees), "modified a");
    /* With an older stamp the bytes are not read, which is what makes a turn cheap. */
    write_unstamped(trees, "one", 1);
    assert_string_equal(two_trees_collect(trees), "");
}

static void a_secret_is_in_no_byte_of_the_edits(void **state) {
    struct two_trees *trees = with_project(state);
    char *across_blocks = text_format("%*s", 64 * 1024 + 3, "sk-made-up");
    tree_write(project(trees), "plain", across_blocks);
    assert_string_equal(two_trees_collect(trees), "added plain");

    two_trees_save_and_reopen(trees);
    struct string_list secrets = {0};
    string_list_add(&secrets, "sk-made-up");
    tree_write(project(trees), "dump", across_blocks);
    free(across_blocks);
    tree_write(project(trees), "a", "KEY=sk-made-up");
    tree_write(project(trees), "sk-made-up.txt", "");
    tree_write(project(trees), "near", "sk-made-u");
    assert_string_equal(two_trees_collect(trees),
                        "modified a, added dump, added near, added sk-made-up.txt");
    assert_true(secret_search(&secrets, trees->edits_path, &trees->secret_paths, &trees->err));
    workspace_close(STEAL(trees->workspace));
    assert_true(workspace_open(trees->host, SERVER_ID, &trees->workspace, &trees->err));
    assert_string_equal(two_trees_collect(trees),
                        "added near, omitted a, omitted dump, omitted sk-made-up.txt");
    assert_true(secret_mask_names(&secrets, trees->edits_path, &trees->err));
    string_list_free(&secrets);
    string_list_free(&trees->secret_paths);
    struct buffer edits = {0};
    assert_true(file_read(trees->edits_path, SIZE_MAX, &edits, &trees->err));
    assert_null(text_find_bytes(edits.data, edits.size, "sk-made-up", 10));
    assert_non_null(text_find_bytes(edits.data, edits.size, "**********.txt", 14));
    buffer_free(&edits);

    /* The peer still has the old bytes, so going back to them is no change. */
    tree_write(project(trees), "a", "one");
    assert_string_equal(two_trees_collect(trees), "");
}

static void disk_use_does_not_grow_with_the_turns(void **state) {
    struct two_trees *trees = with_project(state);
    for (int turn = 0; turn < 12; turn++) {
        char *text = text_format("%*d", 300 * 1024, turn);
        tree_write(project(trees), "a", text);
        free(text);
        assert_string_equal(two_trees_collect(trees), "modified a");
        two_trees_save_and_reopen(trees);
        assert_in_range(workspace_disk_bytes(trees->workspace), 600 * KB, 2 * MB);
    }
    tree_write(project(trees), "d/c", "three");
    assert_string_equal(two_trees_collect(trees), "");
}

static void the_catalog_forgets_what_is_gone(void **state) {
    struct two_trees *trees = with_project(state);
    assert_true(two_trees_send_delta(trees, "d", ""));
    two_trees_save_and_reopen(trees);
    assert_int_equal(trees->workspace->catalog.count, 2);
    tree_write(project(trees), "a", "ONE");
    assert_string_equal(two_trees_collect(trees), "modified a");
}

static bool reopen_with_index_byte(struct two_trees *trees, uint64_t offset, char byte) {
    two_trees_save_and_reopen(trees);
    AUTO_CLOSE int fd = os_open(trees->workspace->index_path, OPEN_UPDATE);
    assert_true(os_write_at(fd, &byte, 1, offset));
    workspace_close(STEAL(trees->workspace));
    return workspace_open(trees->host, SERVER_ID, &trees->workspace, &trees->err);
}

static void a_damaged_index_asks_for_an_upload_and_a_newer_one_is_refused(void **state) {
    struct two_trees *trees = with_project(state);
    assert_true(reopen_with_index_byte(trees, 150, 'x'));
    assert_false(two_trees_send_delta(trees, "", "a"));
    assert_int_equal(trees->err.code, ERROR_WORKSPACE_CHANGED);
    assert_true(two_trees_upload(trees, "a"));
    assert_false(tree_has(project(trees), "d"));

    assert_false(reopen_with_index_byte(trees, 8, 99));
    assert_int_equal(trees->err.code, ERROR_NEWER_FORMAT);
    assert_true(tree_holds(trees->host, "project/a", "one"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        two_trees_test(a_delta_is_no_change_and_takes_the_folders_that_it_empties),
        two_trees_test(a_delta_replaces_what_is_in_its_way),
        two_trees_test(a_delta_follows_no_link_that_an_agent_left),
        two_trees_test(limits_hold_for_the_whole_tree_after_a_delta),
        two_trees_test(a_bad_delta_is_refused_before_it_changes_anything),
        two_trees_test(a_write_in_the_upload_s_last_clock_tick_is_seen),
        two_trees_test(a_secret_is_in_no_byte_of_the_edits),
        two_trees_test(disk_use_does_not_grow_with_the_turns),
        two_trees_test(the_catalog_forgets_what_is_gone),
        two_trees_test(a_damaged_index_asks_for_an_upload_and_a_newer_one_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
