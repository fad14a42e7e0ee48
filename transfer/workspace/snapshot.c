#include "transfer/workspace/snapshot.h"

#include "base/file.h"
#include "base/memory.h"
#include "base/text.h"
#include "transfer/batcher.h"
#include "transfer/edits/edits.h"
#include "transfer/tree/entry_path.h"
#include "transfer/workspace/workspace_internal.h"

#include <inttypes.h>

struct sent_file {
    /* FILE_NONE if the peer has none. */
    enum file_kind kind;
    bool executable;
    struct slice bytes;
};

struct snapshot {
    const struct workspace *workspace;
    /* The latest first. */
    struct edits **turns;
    size_t count;
};

static void snapshot_free(struct snapshot *snapshot) {
    for (size_t i = 0; i < snapshot->count; i++)
        edits_release(&snapshot->turns[i]);
    free(snapshot->turns);
}

static bool open_turns(struct snapshot *snapshot, const char *folder, struct error *err) {
    AUTO_STRINGS struct string_list names = {0};
    if (!folder_list(folder, &names, err))
        return false;
    snapshot->turns = memory_alloc((names.count + 1) * sizeof(struct edits *));
    for (; snapshot->count < names.count; snapshot->count++) {
        AUTO_FREE char *path = text_format("%s/%zu", folder, names.count - snapshot->count);
        if (!edits_open(path, &snapshot->turns[snapshot->count], err))
            return false;
    }
    return true;
}

static struct sent_file file_of(const struct edits *edits, const struct file_version *version) {
    return (struct sent_file){version->kind, version->executable,
                              edits_version_slice(edits, version)};
}

static bool is_same(struct sent_file a, struct sent_file b) {
    enum { BLOCK = 16 * 1024 };
    struct reader readers[] = {slice_reader(&a.bytes), slice_reader(&b.bytes)};
    bool same = a.kind == b.kind && a.bytes.size == b.bytes.size;
    while (same && a.bytes.size > 0) {
        char blocks[2][BLOCK];
        size_t got[2];
        struct error err;
        same = reader_fill(&readers[0], blocks[0], BLOCK, &got[0], &err) &&
               reader_fill(&readers[1], blocks[1], BLOCK, &got[1], &err) && got[0] > 0 &&
               got[0] == got[1] && memcmp(blocks[0], blocks[1], got[0]) == 0;
    }
    return same;
}

/* An edit that the peer has since replaced with a version of its own is not taken back. */
static struct sent_file as_sent(const struct snapshot *snapshot, const char *path,
                                struct sent_file file) {
    for (size_t i = 0; i < snapshot->count; i++) {
        const struct edit *edit = edits_lookup(snapshot->turns[i], path);
        if (edit && !is_same(file, file_of(snapshot->turns[i], &edit->after)))
            break;
        if (edit)
            file = file_of(snapshot->turns[i], &edit->before);
    }
    return file;
}

static bool write_file(const struct snapshot *snapshot, const char *path, struct sent_file held,
                       const struct writer *to, struct error *err) {
    struct sent_file file = as_sent(snapshot, path, held);
    if (file.kind == FILE_NONE || entry_path_is_git(path))
        return true;
    AUTO_BUFFER struct buffer head = {0};
    buffer_format(&head, "M %s inline \"",
                  file.kind == FILE_LINK ? "120000"
                  : file.executable      ? "100755"
                                         : "100644");
    for (; *path; path++)
        if (strchr("\"\\\n", *path))
            buffer_format(&head, "\\%03o", (unsigned)*path);
        else
            buffer_add_byte(&head, *path);
    buffer_format(&head, "\"\ndata %" PRIu64 "\n", file.bytes.size);
    return writer_write(to, head.data, head.size, err) && slice_copy(file.bytes, to, err);
}

static bool write_deleted(const struct snapshot *snapshot, const struct edits *edits,
                          const struct writer *to, struct error *err) {
    for (size_t i = 0; i < edits->change_count; i++) {
        const char *path = edits->changes[i].path;
        const struct record *record =
            catalog_find(&snapshot->workspace->catalog, path, strlen(path));
        if (!(record && record_has_bytes(record)) &&
            !write_file(snapshot, path, (struct sent_file){0}, to, err))
            return false;
    }
    return true;
}

bool snapshot_write(const struct workspace *workspace, const char *unapplied,
                    const struct writer *to, struct error *err) {
    AUTO(snapshot_free) struct snapshot snapshot = {.workspace = workspace};
    AUTO_BATCHER struct batcher batcher = {.to = to};
    struct writer batched = batcher_writer(&batcher);
    if (!workspace_check_whole(workspace, err) || !open_turns(&snapshot, unapplied, err))
        return false;
    const struct catalog *catalog = &workspace->catalog;
    for (size_t i = 0; i < catalog->count; i++) {
        const struct record *record = &catalog->records[i];
        struct sent_file held = {record->kind, record->executable,
                                 workspace_bytes_of(workspace, record)};
        if (record_has_bytes(record) &&
            !write_file(&snapshot, catalog_path(catalog, record), held, &batched, err))
            return false;
    }
    for (size_t i = 0; i < snapshot.count; i++)
        if (!write_deleted(&snapshot, snapshot.turns[i], &batched, err))
            return false;
    return writer_write(&batched, "\ndone\n", strlen("\ndone\n"), err) &&
           batcher_flush(&batcher, err);
}
