#include "transfer/archive/bundle.h"

#include "base/file.h"
#include "base/file_system.h"
#include "transfer/archive/archive_writer.h"
#include "transfer/slice.h"
#include "transfer/tree/cursor.h"
#include "transfer/tree/link_target.h"

#include <errno.h>

enum { MOST_TRIES = 3, TAR_BLOCK = 512, TAR_NAME_BYTES = 100 };

static bool leave_out(struct listed_file *file) {
    file->stamp = (struct file_stamp){0};
    return true;
}

static bool leave_out_if_gone(struct listed_file *file, struct error *err) {
    if (errno != ENOENT && errno != ENOTDIR && errno != ELOOP && errno != EINVAL)
        return error_system(err, "cannot read %s", file->path);
    return leave_out(file);
}

bool bundle_makes_executable(int fd) {
    char start[2] = "";
    size_t got = 0;
    return !file_modes_are_kept() && os_read_at(fd, start, sizeof start, 0, &got) &&
           memcmp(start, "#!", sizeof start) == 0;
}

/* A file that shrinks meanwhile falls short of its header. Zeros fill the gap, and it is sent
 * again: of two members with one name, the later counts. */
static bool send_regular(const struct dir *parent, struct listed_file *file,
                         struct archive_writer *tar, struct error *err) {
    AUTO_CLOSE int fd = dir_open_file(parent, path_name(file->path));
    if (fd < 0)
        return leave_out_if_gone(file, err);
    for (int tries = 0; tries < MOST_TRIES; tries++) {
        if (!os_stat_fd(fd, &file->stamp))
            return error_system(err, "cannot read %s", file->path);
        if (file->stamp.kind != FILE_REGULAR)
            return leave_out(file);
        struct slice content = {fd, 0, file->stamp.size};
        struct reader from = slice_reader(&content);
        struct file_stamp sent = file->stamp;
        sent.mode |= bundle_makes_executable(fd) ? 0111 : 0;
        struct writer to = archive_writer_content(tar);
        if (!archive_writer_add(tar, file->path, &sent, NULL, err) ||
            !fingerprint_stream(&from, &to, &file->fingerprint, err))
            return false;
        if (content.size == 0)
            return true;
    }
    return error_set(err, ERROR_CONFLICT,
                     "%s keeps shrinking while it is read; stop what writes it, or ignore it",
                     file->path);
}

static bool send_link(const struct dir *parent, const char *real_top, struct listed_file *file,
                      struct archive_writer *tar, struct error *err) {
    AUTO_FREE char *target = dir_read_link(parent, path_name(file->path));
    if (!target)
        return leave_out_if_gone(file, err);
    file->fingerprint = fingerprint_of(target, strlen(target));
    AUTO_FREE char *relative =
        real_top ? link_target_relative_here(real_top, file->path, target) : NULL;
    return archive_writer_add(tar, file->path, &file->stamp, relative ? relative : target, err);
}

static bool send_file(struct cursor *cursor, const char *real_top, struct listed_file *file,
                      struct archive_writer *tar, struct error *err) {
    const struct dir *parent = cursor_parent(cursor, file->path);
    if (!parent || (file->stamp.kind != FILE_REGULAR &&
                    !dir_stat(parent, path_name(file->path), &file->stamp)))
        return leave_out_if_gone(file, err);
    switch (file->stamp.kind) {
    case FILE_REGULAR:
        return send_regular(parent, file, tar, err);
    case FILE_LINK:
        return send_link(parent, real_top, file, tar, err);
    case FILE_FOLDER:
        return archive_writer_add(tar, file->path, &file->stamp, NULL, err);
    default:
        return leave_out(file);
    }
}

struct meter {
    const struct writer *to;
    _Atomic uint64_t *bytes;
};

static bool write_metered(void *context, const void *bytes, size_t size, struct error *err) {
    const struct meter *meter = context;
    *meter->bytes += size;
    return writer_write(meter->to, bytes, size, err);
}

static bool send_tar(const struct dir *top, struct listing *files, const struct writer *to,
                     struct error *err) {
    AUTO_CURSOR struct cursor *cursor = cursor_new(top);
    struct meter meter = {to, &files->tar_bytes};
    struct writer metered = {write_metered, &meter};
    AUTO_ARCHIVE_WRITER struct archive_writer tar = {.type = WRITE_TAR, .to = &metered};
    if (!archive_writer_open(&tar, err))
        return false;
    for (size_t i = 0; i < files->count; i++)
        if (!files->files[i].is_rebuilt &&
            !send_file(cursor, files->real_top, &files->files[i], &tar, err))
            return false;
    return archive_writer_finish(&tar, err);
}

bool bundle_write(const struct dir *top, struct listing *files, struct packing packing,
                  const struct writer *to, struct error *err) {
    if (packing.is_local && packing.must_save == 0)
        return send_tar(top, files, to, err);
    AUTO_ZSTD_WRITER struct zstd_writer *zstd = zstd_writer_new(packing, to);
    struct writer squeezed = zstd_writer_input(zstd);
    return send_tar(top, files, &squeezed, err) && zstd_writer_finish(zstd, err);
}

static uint64_t padded(uint64_t size) {
    return (size + TAR_BLOCK - 1) / TAR_BLOCK * TAR_BLOCK;
}

uint64_t tar_member_size(const char *path, const struct file_stamp *stamp) {
    size_t name = strlen(path) + (stamp->kind == FILE_FOLDER);
    uint64_t long_name = name > TAR_NAME_BYTES ? TAR_BLOCK + padded(name + 1) : 0;
    uint64_t long_target = stamp->kind == FILE_LINK ? 2 * TAR_BLOCK : 0;
    return long_name + long_target + TAR_BLOCK + padded(stamp->size);
}
