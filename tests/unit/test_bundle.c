/* The peer's side of an upload: walking a tree and sending it. */
#include "tests/unit/two_trees.h"

#include "base/file.h"
#include "base/memory.h"
#include "base/text.h"
#include "transfer/archive/archive_library.h"
#include "transfer/archive/archive_writer.h"
#include "transfer/binary.h"
#include "transfer/tree/cursor.h"
#include "transfer/tree/folder_rules.h"
#include "transfer/tree/walk.h"

#include <errno.h>
#include <time.h>

struct lister {
    struct listing *files;
    /* Those of the top. */
    struct folder_rules rules;
};

static enum walk_step list_unignored(void *context, const struct walk_entry *entry,
                                     struct error *err) {
    struct lister *lister = context;
    struct folder_rules rules = folder_rules_enter(&lister->rules, "");
    bool read = folder_rules_read(&rules, entry->parent, "", err);
    bool ignored = folder_rules_ignore(&rules, entry->path, entry->stamp.kind == FILE_FOLDER);
    ignore_release(&rules.chain);
    if (!read)
        return WALK_FAIL;
    if (ignored)
        return WALK_PRUNE;
    if (entry->stamp.kind != FILE_FOLDER)
        listing_add(lister->files, entry->path, &entry->stamp);
    return WALK_ON;
}

static void list_peer(struct two_trees *trees, struct listing *out) {
    AUTO_DIR struct dir *top = dir_open(trees->peer);
    struct lister lister = {.files = out};
    struct walk_hooks hooks = {.visit = list_unignored, .context = &lister};
    assert_true(folder_rules_read(&lister.rules, top, "", &trees->err));
    assert_true(walk_tree(top, &hooks, &trees->err));
    ignore_release(&lister.rules.chain);
    listing_sort(out);
}

/* A link to the host, on which something happens after the first write. */
struct wire {
    struct buffer bytes;
    const char *top;
    const char *new_text;
};

static bool write_wire(void *context, const void *bytes, size_t size, struct error *err) {
    (void)err;
    struct wire *wire = context;
    if (wire->bytes.size == 0 && wire->new_text)
        tree_write(wire->top, "file", wire->new_text);
    buffer_add(&wire->bytes, bytes, size);
    return true;
}

static const struct packing local = {.is_local = true};

/* Returns how many bytes that took. */
static size_t upload(struct two_trees *trees, struct listing *files, struct packing packing,
                     struct wire wire) {
    AUTO_DIR struct dir *top = dir_open(trees->peer);
    wire.top = trees->peer;
    assert_true(
        bundle_write(top, files, packing, &(struct writer){write_wire, &wire}, &trees->err));
    AUTO_BUFFER struct buffer sent = wire.bytes;
    assert_true(two_trees_take(trees, &sent));
    return sent.size;
}

static void a_walk_and_a_bundle_carry_each_unignored_file(void **state) {
    struct two_trees *trees = *state;
    tree_write(trees->peer, ".gitignore", "f9\n");
    tree_write(trees->peer, "d7/.gitignore", "*\n");
    for (int i = 0; i < 400; i++) {
        char path[160];
        snprintf(path, sizeof path, "d%d/%0*d/f%d", i / 10, 88 + i / 10 % 8, 0, i % 10);
        tree_write(trees->peer, path, path);
    }
    struct listing files = LISTING_EMPTY;
    list_peer(trees, &files);
    assert_int_equal(files.count, 1 + 39 * 9);
    upload(trees, &files, (struct packing){0}, (struct wire){0});
    for (size_t i = 1; i < files.count; i++) {
        const char *path = files.files[i].path;
        assert_true(tree_holds(trees->workspace->project, path, path));
        assert_true(
            fingerprint_equal(files.files[i].fingerprint, fingerprint_of(path, strlen(path))));
    }
    listing_free(&files);
}

static void a_file_that_shrinks_while_it_is_read_arrives_whole(void **state) {
    struct two_trees *trees = *state;
    char *text = text_format("%*s", 1024 * 1024, "long");
    tree_write(trees->peer, "file", text);
    free(text);
    struct listing files = LISTING_EMPTY;
    list_peer(trees, &files);
    listing_add(&files, "gone/file", &files.files[0].stamp);
    upload(trees, &files, local, (struct wire){.new_text = "short"});
    assert_true(tree_holds(trees->workspace->project, "file", "short"));
    assert_true(fingerprint_equal(files.files[0].fingerprint, fingerprint_of("short", 5)));
    assert_int_equal(files.files[0].stamp.size, 5);
    assert_int_equal(files.files[1].stamp.kind, FILE_NONE);
    listing_free(&files);
}

static void a_local_upload_is_compressed_only_as_far_as_it_must_be(void **state) {
    struct two_trees *trees = *state;
    struct buffer text = {0};
    for (unsigned i = 0; text.size < 3 * MB; i++)
        buffer_format(&text, "%x ", i * 2654435761U);
    tree_write(trees->peer, "file", text.data);
    struct listing files = LISTING_EMPTY;
    list_peer(trees, &files);
    assert_true(upload(trees, &files, local, (struct wire){0}) > text.size * 9 / 10);
    assert_true(upload(trees, &files, (struct packing){0}, (struct wire){0}) < text.size * 6 / 10);
    size_t sent = upload(trees, &files, (struct packing){true, text.size / 5}, (struct wire){0});
    assert_in_range(sent, text.size * 6 / 10, text.size * 8 / 10);
    assert_true(tree_holds(trees->workspace->project, "file", text.data));
    listing_free(&files);
    buffer_free(&text);
}

static bool write_to_full_disk(void *context, const void *bytes, size_t size, struct error *err) {
    (void)context, (void)bytes, (void)size;
    return error_set(err, ERROR_DISK_FULL, "no room");
}

/* Of one empty file, from noon on 1 January 2001, UTC. */
static bool write_archive(enum archive_type type, const char *name, bool finish, struct writer to,
                          struct error *err) {
    AUTO_ARCHIVE_WRITER struct archive_writer writer = {.type = type, .to = &to};
    struct file_stamp stamp = {.kind = FILE_REGULAR, .mtime_ns = INT64_C(978350400000000000)};
    return archive_writer_open(&writer, err) &&
           archive_writer_add(&writer, name, &stamp, NULL, err) &&
           (!finish || archive_writer_finish(&writer, err));
}

static void an_archive_gets_its_end_only_when_it_is_finished(void **state) {
    struct two_trees *trees = *state;
    for (enum archive_type type = WRITE_TAR; type <= WRITE_ZIP; type++) {
        struct buffer bytes = {0};
        assert_true(write_archive(type, "café", false, writer_to_buffer(&bytes), &trees->err));
        assert_int_equal(bytes.size, 0);
        assert_true(write_archive(type, "café", true, writer_to_buffer(&bytes), &trees->err));
        assert_true(two_trees_take(trees, &bytes));
        assert_true(tree_holds(trees->workspace->project, "café", ""));
        buffer_free(&bytes);

        struct writer full = {write_to_full_disk, NULL};
        assert_false(write_archive(type, "café", true, full, &trees->err));
        assert_int_equal(trees->err.code, ERROR_DISK_FULL);
    }
}

static void a_failure_in_the_middle_of_a_file_keeps_its_cause(void **state) {
    struct two_trees *trees = *state;
    static uint32_t noise[128 * 1024];
    for (size_t i = 1; i < COUNT_OF(noise); i++)
        noise[i] = noise[i - 1] * 1664525U + 1013904223U;
    for (enum archive_type type = WRITE_TAR; type <= WRITE_ZIP; type++) {
        struct archive_writer writer = {.type = type,
                                        .to = &(struct writer){write_to_full_disk, NULL}};
        struct writer content = archive_writer_content(&writer);
        struct file_stamp stamp = {.kind = FILE_REGULAR, .size = 1024 * GB};
        assert_true(archive_writer_open(&writer, &trees->err) &&
                    archive_writer_add(&writer, "file", &stamp, NULL, &trees->err));
        assert_false(writer_write(&content, noise, sizeof noise, &trees->err));
        assert_int_equal(trees->err.code, ERROR_DISK_FULL);
        archive_writer_free(&writer);
    }
}

static void a_zip_marks_utf8_and_does_not_show_the_time_zone(void **state) {
    enum { FLAGS_AT = 6, TIME_AT = 10, UTF8_BIT = 11, HOUR_BIT = 11 };
    struct two_trees *trees = *state;
    static char zone[] = "TZ=EST5";
    putenv(zone);
    tzset();
    const uint64_t hours[] = {7, 12};
    for (size_t i = 0; i < COUNT_OF(hours); i++) {
        struct buffer zip = {0};
        assert_true(write_archive(WRITE_ZIP, "说明", true, writer_to_buffer(&zip), &trees->err));
        assert_int_equal(binary_number(zip.data + FLAGS_AT, 2) >> UTF8_BIT, 1);
        assert_int_equal(binary_number(zip.data + TIME_AT, 2) >> HOUR_BIT, hours[i]);
        buffer_free(&zip);
        archive_library_start();
    }
}

static void neither_cursor_nor_walk_follows_a_link(void **state) {
    struct two_trees *trees = *state;
    tree_write(trees->peer, "real/file", "");
    struct dir *top = dir_open(trees->peer);
    assert_true(dir_make_link(top, "link", "real"));
    struct cursor *cursor = cursor_new(top);
    assert_non_null(cursor_parent(cursor, "real/file"));
    assert_null(cursor_make_parent(cursor, "link/file"));
    assert_int_equal(errno, ENOTDIR);
    cursor_release(&cursor);
    dir_close(top);

    struct listing files = LISTING_EMPTY;
    list_peer(trees, &files);
    assert_int_equal(files.count, 2);
    assert_int_equal(files.files[0].stamp.kind, FILE_LINK);
    listing_free(&files);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        two_trees_test(a_walk_and_a_bundle_carry_each_unignored_file),
        two_trees_test(a_file_that_shrinks_while_it_is_read_arrives_whole),
        two_trees_test(a_local_upload_is_compressed_only_as_far_as_it_must_be),
        two_trees_test(an_archive_gets_its_end_only_when_it_is_finished),
        two_trees_test(a_failure_in_the_middle_of_a_file_keeps_its_cause),
        two_trees_test(a_zip_marks_utf8_and_does_not_show_the_time_zone),
        two_trees_test(neither_cursor_nor_walk_follows_a_link),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
