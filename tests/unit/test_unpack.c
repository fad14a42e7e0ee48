/* Names that each system's disk and libarchive treat in their own way. */
#include "tests/unit/two_trees.h"

#include "transfer/archive/archive_writer.h"

static const char end_marker[1024];

static void add_file(struct buffer *tar, const char *path, const char *text) {
    struct writer to = writer_to_buffer(tar);
    struct archive_writer writer = {.type = WRITE_TAR, .to = &to};
    struct writer content = archive_writer_content(&writer);
    struct file_stamp stamp = {.kind = FILE_REGULAR, .size = strlen(text)};
    struct error err;
    assert_true(archive_writer_open(&writer, &err) &&
                archive_writer_add(&writer, path, &stamp, NULL, &err) &&
                writer_write(&content, text, strlen(text), &err) &&
                archive_writer_finish(&writer, &err));
    archive_writer_free(&writer);
    buffer_resize(tar, tar->size - sizeof end_marker);
}

static bool take(struct two_trees *trees, struct buffer *tar) {
    buffer_add(tar, end_marker, sizeof end_marker);
    bool taken = two_trees_take(trees, tar);
    buffer_free(tar);
    return taken;
}

static void twins_in_case_are_two_files_or_are_refused_by_name(void **state) {
    struct two_trees *trees = *state;
    tree_write(trees->peer, "probe", "");
    bool ignores_case = tree_has(trees->peer, "PROBE");
    const char *const twins[][3] = {{"Makefile", "makefile", "makefile"},
                                    {"Docs/a", "docs/b", "docs"}};
    for (size_t i = 0; i < 2; i++) {
        struct buffer tar = {0};
        add_file(&tar, twins[i][0], "first");
        add_file(&tar, twins[i][1], "second");
        assert_int_equal(take(trees, &tar), !ignores_case);
        if (ignores_case) {
            assert_int_equal(trees->err.code, ERROR_UNSAFE_PATH);
            assert_contains(trees->err.message, twins[i][2]);
        } else {
            assert_true(tree_holds(trees->workspace->project, twins[i][0], "first"));
        }
    }
}

static void a_rename_in_case_alone_goes_through_a_delta(void **state) {
    struct two_trees *trees = *state;
    struct buffer tar = {0};
    add_file(&tar, "Docs/Readme", "old");
    assert_true(take(trees, &tar));
    tree_write(trees->peer, "docs/readme", "new");
    assert_true(two_trees_send_delta(trees, "Docs/Readme", "docs/readme"));
    assert_string_equal(two_trees_collect(trees), "");
}

static void make_posix(char *header, char type) {
    enum { CHECKSUM_AT = 148, TYPE_AT = 156, VERSION_AT = 262 };
    header[TYPE_AT] = type;
    memcpy(header + VERSION_AT, (char[]){'\0', '0', '0'}, 3);
    memset(header + CHECKSUM_AT, ' ', 8);
    unsigned sum = 0;
    for (size_t i = 0; i < 512; i++)
        sum += (unsigned char)header[i];
    snprintf(header + CHECKSUM_AT, 8, "%06o", sum & 0777777);
}

static void names_outside_ascii_keep_their_bytes(void **state) {
    struct two_trees *trees = *state;
    const char *const names[] = {"café", "说明"};
    for (size_t i = 0; i < 2; i++) {
        struct buffer tar = {0};
        char record[32];
        snprintf(record, sizeof record, "%d path=%s\n", 9 + (int)strlen(names[i]), names[i]);
        add_file(&tar, "header", record);
        add_file(&tar, "short", "pax");
        make_posix(tar.data, 'x');
        make_posix(tar.data + 1024, '0');
        add_file(&tar, "gnu/é说", "gnu");
        assert_true(take(trees, &tar));
        assert_true(tree_holds(trees->workspace->project, names[i], "pax"));
        assert_true(tree_holds(trees->workspace->project, "gnu/é说", "gnu"));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        two_trees_test(twins_in_case_are_two_files_or_are_refused_by_name),
        two_trees_test(a_rename_in_case_alone_goes_through_a_delta),
        two_trees_test(names_outside_ascii_keep_their_bytes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
