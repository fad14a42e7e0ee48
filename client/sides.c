#include "client/sides.h"

#include "base/text.h"
#include "transfer/entry_path.h"

bool side_equal(const struct edit_side *a, const struct edit_side *b) {
    return a->kind == b->kind &&
           (a->kind == FILE_NONE || memcmp(a->hash, b->hash, sizeof a->hash) == 0);
}

bool side_load(const struct edits *edits, const struct edit_side *side, struct buffer *out,
               struct error *err) {
    struct writer to = writer_to_buffer(out);
    return side->kind == FILE_NONE || edits_copy_side(edits, side, &to, err);
}

bool side_copy(const struct edits *edits, const struct edit_side *side, struct edits_writer *to,
               struct edit_side *out, struct error *err) {
    struct slice slice = edits_side_slice(edits, side);
    struct reader bytes = slice_reader(&slice);
    *out = *side;
    if (side->kind == FILE_NONE)
        return true;
    if (!edits_writer_store(to, &bytes, out, err))
        return false;
    return side_equal(side, out) ||
           error_set(err, ERROR_ARCHIVE_CORRUPT,
                     "the edits are damaged: a file does not match its hash; run again");
}

bool side_fingerprint(const struct edits *edits, const struct edit_side *side,
                      struct fingerprint *out, struct error *err) {
    struct slice slice = edits_side_slice(edits, side);
    struct reader bytes = slice_reader(&slice);
    return fingerprint_stream(&bytes, NULL, out, err);
}

static int compare_edit(const void *path, const void *edit) {
    return strcmp(path, ((const struct edit *)edit)->path);
}

const struct edit *edits_lookup(const struct edits *edits, const char *path) {
    if (!edits || edits->change_count == 0)
        return NULL;
    return bsearch(path, edits->changes, edits->change_count, sizeof(struct edit), compare_edit);
}

bool edits_put_file_above(const struct edits *edits, const char *path) {
    for (const char *slash = path; *slash && (slash = strchr(slash + 1, '/'));) {
        AUTO_FREE char *above = text_copy_part(path, (size_t)(slash - path));
        const struct edit *edit = edits_lookup(edits, above);
        if (edit && edit->after.kind != FILE_NONE)
            return true;
    }
    return false;
}

/* The bytes of a file, or the target of a link. */
struct content {
    int fd;
    char *target;
    struct span unread;
    struct reader reader;
};

static void content_close(struct content *content) {
    cleanup_close(&content->fd);
    free(content->target);
}

static bool content_open(const struct dir *parent, const char *name, enum file_kind kind,
                         struct content *out) {
    if (kind != FILE_LINK) {
        out->fd = dir_open_file(parent, name);
        out->reader = reader_from_fd(&out->fd);
        return out->fd >= 0;
    }
    out->target = dir_read_link(parent, name);
    out->unread = (struct span){out->target, out->target ? strlen(out->target) : 0};
    out->reader = reader_from_span(&out->unread);
    return out->target != NULL;
}

bool fingerprint_at(const struct dir *parent, const char *name, enum file_kind kind,
                    struct fingerprint *out) {
    AUTO(content_close) struct content content = {.fd = -1};
    struct error ignored;
    return content_open(parent, name, kind, &content) &&
           fingerprint_stream(&content.reader, NULL, out, &ignored);
}

bool side_is_in_project(const struct edits *edits, const struct edit_side *side,
                        struct cursor *project, const char *path) {
    struct error ignored;
    if (!entry_path_check(path, "linux", &ignored))
        return false;
    const struct dir *parent = cursor_parent(project, path);
    struct file_stamp stamp;
    if (!parent || !dir_stat(parent, path_name(path), &stamp) || stamp.kind == FILE_FOLDER)
        return side->kind == FILE_NONE;
    struct fingerprint found;
    struct fingerprint wanted;
    return stamp.kind == side->kind &&
           fingerprint_at(parent, path_name(path), stamp.kind, &found) &&
           side_fingerprint(edits, side, &wanted, &ignored) && fingerprint_equal(found, wanted);
}

bool side_store_from(const struct dir *parent, const char *name, const struct file_stamp *stamp,
                     struct edits_writer *to, struct edit_side *out, struct error *err) {
    AUTO(content_close) struct content content = {.fd = -1};
    if (!content_open(parent, name, stamp->kind, &content))
        return error_system(err, "cannot read it");
    *out =
        (struct edit_side){.kind = stamp->kind,
                           .executable = stamp->kind == FILE_REGULAR && stamp_is_executable(stamp)};
    return edits_writer_store(to, &content.reader, out, err);
}
