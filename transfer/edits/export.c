#include "transfer/edits/export.h"

#include "transfer/archive/archive_writer.h"

static bool add_file(struct archive_writer *archive, const struct edits *edits,
                     const struct edit *edit, int64_t mtime_ns, struct error *err) {
    const struct file_version *version = &edit->after;
    struct file_stamp stamp = {.kind = version->kind,
                               .mode = version->executable ? 0755 : 0644,
                               .size = version->size,
                               .mtime_ns = mtime_ns};
    struct writer content = archive_writer_content(archive);
    if (version->kind == FILE_REGULAR)
        return archive_writer_add(archive, edit->path, &stamp, NULL, err) &&
               edits_copy_version(edits, version, &content, err);
    AUTO_BUFFER struct buffer target = {0};
    struct writer to_target = writer_to_buffer(&target);
    return edits_copy_version(edits, version, &to_target, err) &&
           archive_writer_add(archive, edit->path, &stamp, buffer_text(&target), err);
}

/* Once a download has begun, it can no longer say why a name can't be written. */
static bool check_zip_names(const struct edits *edits, struct error *err) {
    AUTO_ARCHIVE_WRITER struct archive_writer trial = {.type = WRITE_ZIP};
    if (!archive_writer_open(&trial, err))
        return false;
    for (size_t i = 0; i < edits->change_count; i++) {
        const struct edit *edit = &edits->changes[i];
        if (edit->after.kind != FILE_NONE &&
            !archive_writer_add(&trial, edit->path, &(struct file_stamp){0}, NULL, err))
            return false;
    }
    return true;
}

bool export_write(const struct edits *edits, enum export_format format, const struct writer *to,
                  struct error *err) {
    if (format == EXPORT_ZIP && !check_zip_names(edits, err))
        return false;
    /* Files get the time of the run, so the same edits always give the same archive. */
    struct file_stamp made = {0};
    if (edits->change_count > 0 && !os_stat_fd(edits->fd, &made))
        return error_system(err, "cannot read the edits file");
    AUTO_ARCHIVE_WRITER struct archive_writer archive = {
        .type = format == EXPORT_ZIP ? WRITE_ZIP : WRITE_TAR_GZ, .to = to};
    if (!archive_writer_open(&archive, err))
        return false;
    for (size_t i = 0; i < edits->change_count; i++) {
        const struct edit *edit = &edits->changes[i];
        if (edit->after.kind != FILE_NONE && !add_file(&archive, edits, edit, made.mtime_ns, err))
            return false;
    }
    return archive_writer_finish(&archive, err);
}
