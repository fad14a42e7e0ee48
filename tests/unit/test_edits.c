#include "tests/unit/two_trees.h"

#include "base/file.h"
#include "transfer/edits/edits_internal.h"
#include "transfer/edits/patch.h"

/* Leaves the bytes of an edits file with one added file in `out`. */
static struct two_trees *with_edits(void **state, struct buffer *out) {
    struct two_trees *trees = *state;
    assert_true(two_trees_upload(trees, ""));
    tree_write(trees->workspace->project, "a", "text\n");
    assert_string_equal(two_trees_collect(trees), "added a");
    assert_true(file_read(trees->edits_path, SIZE_MAX, out, &trees->err));
    return trees;
}

static enum error_code make_patch(struct two_trees *trees, const char *bytes, size_t size) {
    assert_true(file_replace(trees->edits_path, bytes, size, SURVIVE_CRASH, &trees->err));
    AUTO_EDITS struct edits *edits = NULL;
    AUTO_BUFFER struct buffer patch = {0};
    struct writer to = writer_to_buffer(&patch);
    bool made =
        edits_open(trees->edits_path, &edits, &trees->err) && patch_write(edits, &to, &trees->err);
    return made ? ERROR_NONE : trees->err.code;
}

static void an_edits_file_cut_anywhere_is_refused(void **state) {
    struct buffer file = {0};
    struct two_trees *trees = with_edits(state, &file);
    assert_int_equal(make_patch(trees, file.data, file.size), ERROR_NONE);
    for (size_t size = 0; size < file.size; size++)
        assert_int_equal(make_patch(trees, file.data, size), ERROR_CORRUPT_STATE);
    buffer_free(&file);
}

static void bytes_that_do_not_match_their_hash_are_refused(void **state) {
    struct buffer file = {0};
    struct two_trees *trees = with_edits(state, &file);
    file.data[EDITS_HEAD_BYTES] = 'T';
    assert_int_equal(make_patch(trees, file.data, file.size), ERROR_CORRUPT_STATE);
    buffer_free(&file);
}

static void a_newer_edits_file_is_refused_as_newer(void **state) {
    struct buffer file = {0};
    struct two_trees *trees = with_edits(state, &file);
    file.data[BINARY_MAGIC_BYTES]++;
    assert_int_equal(make_patch(trees, file.data, file.size), ERROR_NEWER_FORMAT);
    buffer_free(&file);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        two_trees_test(an_edits_file_cut_anywhere_is_refused),
        two_trees_test(bytes_that_do_not_match_their_hash_are_refused),
        two_trees_test(a_newer_edits_file_is_refused_as_newer),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
