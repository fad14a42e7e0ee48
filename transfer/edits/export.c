#include "transfer/edits/export.h"

#include "transfer/archive/deflater.h"
#include "transfer/archive/tar_write.h"
#include "transfer/archive/zip_write.h"
#include "transfer/batcher.h"

static bool add_to_tar(const struct edits *edits, const struct edit *edit, int64_t mtime_ns,
                       const struct writer *to, struct error *err) {
    const struct file_version *side = &edit->after;
    struct file_stamp stamp = {.kind = side->kind,
                               .mode = side->executable ? 0755 : 0644,
                               .size = side->size,
                               .mtime_ns = mtime_ns};
    if (side->kind == FILE_REGULAR)
        return tar_write_header(to, edit->path, &stamp, NULL, err) &&
               edits_copy_side(edits, side, to, err) &&
               tar_write_padding(to, side->size, side->size, err);
    AUTO_BUFFER struct buffer target = {0};
    struct writer to_target = writer_to_buffer(&target);
    return edits_copy_side(edits, side, &to_target, err) &&
           tar_write_header(to, edit->path, &stamp, buffer_text(&target), err);
}

static bool write_tar_gz(const struct edits *edits, int64_t mtime_ns, const struct writer *to,
                         struct error *err) {
    AUTO_DEFLATER struct deflater *deflater = deflater_new(DEFLATE_GZIP, to);
    struct writer tar = deflater_writer(deflater);
    for (size_t i = 0; i < edits->change_count; i++) {
        const struct edit *edit = &edits->changes[i];
        if (edit->after.kind != FILE_NONE && !add_to_tar(edits, edit, mtime_ns, &tar, err))
            return false;
    }
    return tar_write_end(&tar, err) && deflater_finish(deflater, err);
}

static bool write_zip(const struct edits *edits, int64_t mtime_ns, const struct writer *to,
                      struct error *err) {
    AUTO(zip_writer_free) struct zip_writer zip = {.to = to, .mtime_ns = mtime_ns};
    for (size_t i = 0; i < edits->change_count; i++) {
        const struct edit *edit = &edits->changes[i];
        if (edit->after.kind != FILE_NONE && !zip_writer_add(&zip, edits, edit, err))
            return false;
    }
    return zip_writer_finish(&zip, err);
}

bool export_write(const struct edits *edits, enum export_format format, const struct writer *to,
                  struct error *err) {
    /* Files get the time of the run, so the same edits always give the same archive. */
    struct file_stamp made = {0};
    if (edits->change_count > 0 && !os_stat_fd(edits->fd, &made))
        return error_system(err, "cannot read the edits file");
    AUTO_BATCHER struct batcher batcher = {.to = to};
    struct writer batched = batcher_writer(&batcher);
    return (format == EXPORT_ZIP ? write_zip : write_tar_gz)(edits, made.mtime_ns, &batched, err) &&
           batcher_flush(&batcher, err);
}
