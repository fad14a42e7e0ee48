#include "tests/unit/two_trees.h"

#include "base/file.h"
#include "base/memory.h"
#include "base/text.h"
#include "transfer/archive/delta.h"

int two_trees_setup(void **state) {
    if (scratch_setup(state) != 0)
        return -1;
    struct two_trees *trees = memory_alloc(sizeof *trees);
    *trees = (struct two_trees){.scratch = *state,
                                .peer = path_join(*state, "peer"),
                                .host = path_join(*state, "host"),
                                .edits_path = path_join(*state, "edits"),
                                .limits = limits_default()};
    *state = trees;
    return folder_make(trees->peer, &trees->err) && workspace_prepare(trees->host, &trees->err) &&
                   workspace_open(trees->host, SERVER_ID, &trees->workspace, &trees->err)
               ? 0
               : -1;
}

int two_trees_teardown(void **state) {
    AUTO_FREE struct two_trees *trees = *state;
    workspace_close(trees->workspace);
    string_list_free(&trees->secret_paths);
    buffer_free(&trees->summary);
    free(trees->edits_path);
    free(trees->host);
    free(trees->peer);
    *state = trees->scratch;
    return scratch_teardown(state);
}

void tree_write(const char *top, const char *path, const char *text) {
    AUTO_FREE char *file = path_join(top, path);
    AUTO_FREE char *folder = path_parent(file);
    struct error err;
    assert_true(folder_make(folder, &err));
    AUTO_CLOSE int fd = os_open(file, OPEN_UPDATE);
    assert_true(os_write(fd, text, strlen(text)) && os_truncate(fd, strlen(text)));
}

bool tree_holds(const char *top, const char *path, const char *text) {
    AUTO_FREE char *file = path_join(top, path);
    AUTO_BUFFER struct buffer bytes = {0};
    struct error err;
    return file_read(file, SIZE_MAX, &bytes, &err) && bytes.size == strlen(text) &&
           text_equal(buffer_text(&bytes), text);
}

bool tree_has(const char *top, const char *path) {
    AUTO_FREE char *file = path_join(top, path);
    return file_exists(file);
}

static bool send_after(struct two_trees *trees, struct buffer *wire, const char *paths) {
    AUTO_STRINGS struct string_list names = {0};
    string_list_split(&names, paths, " ");
    AUTO_LISTING struct listing files = LISTING_EMPTY;
    for (size_t i = 0; i < names.count; i++)
        listing_add(&files, names.items[i], &(struct file_stamp){0});
    bool is_delta = wire->size > 0;
    AUTO_DIR struct dir *top = dir_open(trees->peer);
    struct writer to = writer_to_buffer(wire);
    assert_true(bundle_write(top, &files, (struct packing){0}, &to, &trees->err));
    struct span sent = {wire->data, wire->size};
    struct reader from = reader_from_span(&sent);
    return (is_delta ? workspace_update : workspace_fill)(trees->workspace, &from, &trees->limits,
                                                          &trees->err);
}

bool two_trees_take(struct two_trees *trees, const struct buffer *archive) {
    struct span sent = {archive->data, archive->size};
    struct reader from = reader_from_span(&sent);
    return workspace_fill(trees->workspace, &from, &trees->limits, &trees->err);
}

bool two_trees_upload(struct two_trees *trees, const char *paths) {
    AUTO_BUFFER struct buffer wire = {0};
    return send_after(trees, &wire, paths);
}

bool two_trees_send_delta(struct two_trees *trees, const char *deletions, const char *paths) {
    AUTO_STRINGS struct string_list names = {0};
    string_list_split(&names, deletions, " ");
    AUTO_BUFFER struct buffer wire = {0};
    struct writer to = writer_to_buffer(&wire);
    assert_true(delta_write_head(&names, &to, &trees->err));
    return send_after(trees, &wire, paths);
}

const char *two_trees_collect(struct two_trees *trees) {
    struct collect_options options = {&trees->limits, &trees->secret_paths, .keep = true};
    AUTO_EDITS struct edits *edits = NULL;
    if (!workspace_collect(trees->workspace, &options, trees->edits_path, &trees->err) ||
        !edits_open(trees->edits_path, &edits, &trees->err))
        return trees->err.message;
    struct buffer *summary = &trees->summary;
    buffer_resize(summary, 0);
    for (size_t i = 0; i < edits->change_count; i++)
        buffer_format(summary, ", %s %s", edit_change_name(&edits->changes[i]),
                      edits->changes[i].path);
    for (size_t i = 0; i < edits->omitted_count; i++)
        buffer_format(summary, ", omitted %s", edits->omitted[i].path);
    return summary->size > 0 ? summary->data + 2 : "";
}

void two_trees_save_and_reopen(struct two_trees *trees) {
    assert_true(workspace_save(trees->workspace, &trees->err));
    workspace_close(STEAL(trees->workspace));
    assert_true(workspace_open(trees->host, SERVER_ID, &trees->workspace, &trees->err));
}
