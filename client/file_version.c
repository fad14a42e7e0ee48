#include "client/file_version.h"

#include "transfer/tree/content.h"
#include "transfer/tree/entry_path.h"

bool file_version_equal(const struct file_version *a, const struct file_version *b) {
    return a->kind == b->kind &&
           (a->kind == FILE_NONE || memcmp(a->hash, b->hash, sizeof a->hash) == 0);
}

bool file_version_load(const struct edits *edits, const struct file_version *version,
                       struct buffer *out, struct error *err) {
    struct writer to = writer_to_buffer(out);
    return version->kind == FILE_NONE || edits_copy_version(edits, version, &to, err);
}

bool file_version_copy(const struct edits *edits, const struct file_version *version,
                       struct edits_writer *to, struct file_version *out, struct error *err) {
    struct slice slice = edits_version_slice(edits, version);
    struct reader bytes = slice_reader(&slice);
    *out = *version;
    if (version->kind == FILE_NONE)
        return true;
    if (!edits_writer_store(to, &bytes, out, err))
        return false;
    return file_version_equal(version, out) ||
           error_set(err, ERROR_ARCHIVE_CORRUPT,
                     "the edits are damaged: a file does not match its hash; run again");
}

bool file_version_fingerprint(const struct edits *edits, const struct file_version *version,
                              struct fingerprint *out, struct error *err) {
    struct slice slice = edits_version_slice(edits, version);
    struct reader bytes = slice_reader(&slice);
    return fingerprint_stream(&bytes, NULL, out, err);
}

bool fingerprint_at(const struct dir *parent, const char *name, enum file_kind kind,
                    struct fingerprint *out) {
    AUTO_CONTENT struct content content = CONTENT_CLOSED;
    struct error ignored;
    return content_open(parent, name, kind, UINT64_MAX, &content) &&
           fingerprint_stream(&content.reader, NULL, out, &ignored);
}

bool file_version_is_in_project(const struct edits *edits, const struct file_version *version,
                                struct cursor *project, const char *path) {
    struct error ignored;
    if (!entry_path_check(path, "linux", &ignored))
        return false;
    const struct dir *parent = cursor_parent(project, path);
    struct file_stamp stamp;
    if (!parent || !dir_stat(parent, path_name(path), &stamp) || stamp.kind == FILE_FOLDER)
        return version->kind == FILE_NONE;
    struct fingerprint found;
    struct fingerprint wanted;
    return stamp.kind == version->kind &&
           fingerprint_at(parent, path_name(path), stamp.kind, &found) &&
           file_version_fingerprint(edits, version, &wanted, &ignored) &&
           fingerprint_equal(found, wanted);
}

bool file_version_store_from(const struct dir *parent, const char *name,
                             const struct file_stamp *stamp, struct edits_writer *to,
                             struct file_version *out, struct error *err) {
    AUTO_CONTENT struct content content = CONTENT_CLOSED;
    if (!content_open(parent, name, stamp->kind, UINT64_MAX, &content))
        return error_system(err, "cannot read it");
    *out = (struct file_version){.kind = stamp->kind,
                                 .executable =
                                     stamp->kind == FILE_REGULAR && stamp_is_executable(stamp)};
    return edits_writer_store(to, &content.reader, out, err);
}
