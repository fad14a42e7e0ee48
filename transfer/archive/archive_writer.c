#include "transfer/archive/archive_writer.h"

#include "base/memory.h"
#include "transfer/archive/zip_names_internal.h"
#include "transfer/tree/fingerprint.h"

static la_ssize_t deliver(struct archive *archive, void *context, const void *bytes, size_t size) {
    (void)archive;
    struct archive_writer *writer = context;
    struct writer batched = batcher_writer(&writer->batcher);
    bool written = writer->batcher.to && writer->failure.code == ERROR_NONE &&
                   writer_write(&batched, bytes, size, &writer->failure);
    /* Told of a failure, the zip writer leaks its compressor. A tar writer must be told, or it
     * would fill the rest of its file with zeros. */
    return written || writer->type == WRITE_ZIP ? (la_ssize_t)size : ARCHIVE_FATAL;
}

/* A warning fails too: it means a changed name, or an outside program in place of zlib. */
static bool check(const struct archive_writer *writer, int status, struct error *err) {
    if (writer->failure.code != ERROR_NONE) {
        *err = writer->failure;
        return false;
    }
    const char *cause = archive_error_string(writer->archive);
    return status == ARCHIVE_OK || error_set(err, ERROR_SYSTEM, "cannot write the archive: %s",
                                             cause ? cause : "libarchive gives no cause");
}

bool archive_writer_open(struct archive_writer *writer, struct error *err) {
    struct archive *archive = writer->archive = archive_write_new();
    writer->entry = archive_entry_new();
    if (!archive || !writer->entry)
        abort();
    bool zip = writer->type == WRITE_ZIP;
    int status =
        zip ? archive_write_set_format_zip(archive) : archive_write_set_format_gnutar(archive);
    if (status == ARCHIVE_OK && zip)
        status = archive_write_set_options(archive, zip_names_options);
    if (status == ARCHIVE_OK && writer->type == WRITE_TAR_GZ)
        status = archive_write_add_filter_gzip(archive);
    /* With no time in gzip's header, the same files always give the same bytes. */
    if (status == ARCHIVE_OK && writer->type != WRITE_TAR)
        status = archive_write_set_options(archive, zip ? "compression-level=3"
                                                        : "compression-level=3,!timestamp");
    /* libarchive's blocks would copy every byte. The batcher copies only small writes. */
    archive_write_set_bytes_per_block(archive, 0);
    writer->batcher.to = writer->to;
    return check(writer, status, err) &&
           check(writer, archive_write_open(archive, writer, NULL, deliver, NULL), err);
}

bool archive_writer_add(struct archive_writer *writer, const char *path,
                        const struct file_stamp *stamp, const char *target, struct error *err) {
    struct archive_entry *entry = writer->entry;
    bool regular = stamp->kind == FILE_REGULAR;
    archive_entry_copy_pathname(entry, path);
    archive_entry_copy_symlink(entry, target);
    archive_entry_set_filetype(entry, regular ? AE_IFREG : target ? AE_IFLNK : AE_IFDIR);
    archive_entry_set_perm(entry, target                                   ? 0777
                                  : regular && !stamp_is_executable(stamp) ? 0644
                                                                           : 0755);
    archive_entry_set_size(entry, regular ? (la_int64_t)stamp->size : 0);
    archive_entry_set_mtime(entry, LARGER(stamp->mtime_ns, 0) / 1000000000, 0);
    int status = writer->type == WRITE_ZIP ? zip_names_write_header(writer->archive, entry)
                                           : archive_write_header(writer->archive, entry);
    return check(writer, status, err);
}

static bool write_content(void *context, const void *bytes, size_t size, struct error *err) {
    struct archive_writer *writer = context;
    bool taken = size == 0 || archive_write_data(writer->archive, bytes, size) == (la_ssize_t)size;
    return check(writer, taken ? ARCHIVE_OK : ARCHIVE_FATAL, err);
}

struct writer archive_writer_content(struct archive_writer *writer) {
    return (struct writer){write_content, writer};
}

bool archive_writer_finish(struct archive_writer *writer, struct error *err) {
    return check(writer, archive_write_close(writer->archive), err) &&
           batcher_flush(&writer->batcher, err);
}

void archive_writer_free(struct archive_writer *writer) {
    writer->batcher.to = NULL;
    /* After a failure, archive_write_free alone would leak the buffers. */
    if (writer->archive)
        archive_write_close(writer->archive);
    archive_write_free(writer->archive);
    archive_entry_free(writer->entry);
    batcher_free(&writer->batcher);
}
