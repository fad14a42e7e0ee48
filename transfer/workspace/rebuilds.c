#include "transfer/workspace/rebuilds.h"

#include "base/memory.h"
#include "base/text.h"
#include "transfer/archive/tar_read.h"
#include "transfer/rsync/difference.h"
#include "transfer/rsync/frames.h"
#include "transfer/workspace/workspace_internal.h"

static bool find_bytes(const struct workspace *workspace, const char *path, struct slice *out) {
    const struct record *record = catalog_find(&workspace->catalog, path, strlen(path));
    if (!record || record->kind != FILE_REGULAR || !record_has_bytes(record))
        return false;
    *out = workspace_bytes_of(workspace, record);
    return true;
}

bool rebuilds_write_signatures(const struct workspace *workspace, const struct string_list *paths,
                               const struct writer *to, struct error *err) {
    for (size_t i = 0; i < paths->count; i++) {
        struct slice bytes;
        if (!(find_bytes(workspace, paths->items[i], &bytes) ? signature_write(bytes, to, err)
                                                             : frames_finish(to, err)))
            return false;
    }
    return true;
}

static bool mismatch(const struct rebuild *file, struct error *err) {
    return error_set(err, ERROR_DELTA_MISMATCH,
                     "\"%.300s\" can't be rebuilt from what the workspace holds; send it whole",
                     file->path);
}

bool rebuilds_add(struct rebuilds *rebuilds, const struct workspace *workspace,
                  const struct rebuild *file, struct error *err) {
    struct planned_rebuild planned = {.file = *file};
    if (!find_bytes(workspace, file->source, &planned.source))
        return mismatch(file, err);
    planned.file.path = text_copy(file->path);
    planned.file.source = NULL;
    rebuilds->items = memory_make_room(rebuilds->items, rebuilds->count, &rebuilds->capacity,
                                       sizeof *rebuilds->items);
    rebuilds->items[rebuilds->count++] = planned;
    return true;
}

static bool visit(struct planned_rebuild planned, const struct reader *body,
                  const struct member_visitor *visitor, struct error *err) {
    const struct rebuild *file = &planned.file;
    AUTO_REBUILDER struct rebuilder *rebuilder =
        file->differs ? rebuilder_new(planned.source, body) : NULL;
    const struct member member = {.name = file->path,
                                  .kind = FILE_REGULAR,
                                  .executable = file->executable,
                                  .size = file->size,
                                  .content = rebuilder ? rebuilder_reader(rebuilder)
                                                       : slice_reader(&planned.source)};
    size_t surplus = 0;
    return visitor->visit(visitor->context, &member, err) &&
           reader_read(&member.content, &(char){0}, 1, &surplus, err) &&
           (surplus == 0 || mismatch(file, err));
}

bool rebuilds_read(const struct rebuilds *rebuilds, const struct reader *body,
                   const struct member_visitor *visitor, struct error *err) {
    for (size_t i = 0; i < rebuilds->count; i++)
        if (!visit(rebuilds->items[i], body, visitor, err))
            return false;
    return tar_read(body, visitor, err);
}

bool rebuilds_check(const struct rebuilds *rebuilds, const struct workspace *workspace,
                    struct error *err) {
    for (size_t i = 0; i < rebuilds->count; i++) {
        const struct rebuild *file = &rebuilds->items[i].file;
        struct slice bytes;
        struct reader from = slice_reader(&bytes);
        struct fingerprint found;
        if (!find_bytes(workspace, file->path, &bytes) || bytes.size != file->size)
            return mismatch(file, err);
        if (!fingerprint_stream(&from, NULL, &found, err))
            return false;
        if (!fingerprint_equal(found, file->fingerprint))
            return mismatch(file, err);
    }
    return true;
}

void rebuilds_free(struct rebuilds *rebuilds) {
    for (size_t i = 0; i < rebuilds->count; i++)
        free(rebuilds->items[i].file.path);
    free(rebuilds->items);
}
