#include "client/delta/rebuild_plan.h"

#include "base/file.h"
#include "base/memory.h"
#include "base/text.h"
#include "base/units.h"
#include "client/remote/download_file.h"
#include "transfer/rsync/difference.h"
#include "transfer/rsync/frames.h"
#include "transfer/tree/cursor.h"

enum {
    /* A smaller file takes no longer to send than to name twice. */
    SMALLEST_COPY = 256,
    /* A smaller one is sent in less time than a signature takes to come. */
    SMALLEST_DIFFERENCE = 128 * KB,
    /* They must fit in one small request. */
    MOST_SIGNED_PATH_BYTES = 32 * KB,
    MOST_SIGNED_PATHS = 1000,
    MOST_SIGNATURE_BYTES = 64 * MB,
};

static bool is_regular(const struct mirror_entry *entry, uint64_t smallest) {
    return entry && entry->kind == FILE_REGULAR && entry->size >= smallest;
}

static void plan_to_rebuild(struct rebuild_plan *plan, struct listed_file *file,
                            const struct mirror *mirror, const struct mirror_entry *source,
                            bool differs) {
    file->is_rebuilt = true;
    plan->rebuilds[plan->count++] =
        (struct rebuild){.path = file->path,
                         .source = (char *)mirror_path(mirror, source),
                         .differs = differs,
                         .executable = stamp_is_executable(&file->stamp),
                         .size = file->stamp.size,
                         .fingerprint = file->fingerprint};
}

static int compare_fingerprints(const void *a, const void *b) {
    return memcmp(&(*(struct listed_file *const *)a)->fingerprint,
                  &(*(struct listed_file *const *)b)->fingerprint, sizeof(struct fingerprint));
}

/* A file that can't be read is left for bundle_write to name. */
static size_t fingerprint_files(const struct rebuild_plan *plan, struct listed_file **out) {
    AUTO_CURSOR struct cursor *cursor = cursor_new(plan->top);
    size_t count = 0;
    for (size_t i = 0; i < plan->files->count; i++) {
        struct listed_file *file = &plan->files->files[i];
        if (file->stamp.kind != FILE_REGULAR || file->stamp.size < SMALLEST_COPY)
            continue;
        AUTO_CLOSE int fd = cursor_open_file(cursor, file->path);
        struct reader bytes = slice_reader(&(struct slice){fd, 0, file->stamp.size});
        struct error ignored;
        if (fd >= 0 && !bundle_makes_executable(fd) &&
            fingerprint_stream(&bytes, NULL, &file->fingerprint, &ignored))
            out[count++] = file;
    }
    qsort(out, count, sizeof(struct listed_file *), compare_fingerprints);
    return count;
}

static void plan_copies(struct rebuild_plan *plan, const struct mirror *mirror,
                        struct listed_file **sorted, size_t count) {
    for (size_t i = 0; count > 0 && i < mirror_count(mirror); i++) {
        const struct mirror_entry *entry = mirror_at(mirror, i);
        if (!is_regular(entry, SMALLEST_COPY))
            continue;
        const struct listed_file *wanted = &(struct listed_file){.fingerprint = entry->fingerprint};
        struct listed_file **same =
            bsearch(&wanted, sorted, count, sizeof(struct listed_file *), compare_fingerprints);
        if (!same || (*same)->is_rebuilt)
            continue;
        while (same > sorted && compare_fingerprints(same - 1, &wanted) == 0)
            same--;
        for (; same < sorted + count && compare_fingerprints(same, &wanted) == 0; same++)
            plan_to_rebuild(plan, *same, mirror, entry, false);
    }
}

static json_t *plan_differences(struct rebuild_plan *plan, const struct mirror *mirror,
                                struct listed_file **files, size_t count) {
    json_t *paths = json_array();
    size_t path_bytes = 0;
    for (size_t i = 0; i < count && path_bytes < MOST_SIGNED_PATH_BYTES &&
                       json_array_size(paths) < MOST_SIGNED_PATHS;
         i++) {
        const struct mirror_entry *old = mirror_find(mirror, files[i]->path);
        /* JSON can't hold a name that is not UTF-8, and then nothing is appended. */
        if (files[i]->is_rebuilt || files[i]->stamp.size < SMALLEST_DIFFERENCE ||
            !is_regular(old, SMALLEST_DIFFERENCE) ||
            json_array_append_new(paths, json_string(files[i]->path)) != 0)
            continue;
        path_bytes += strlen(files[i]->path) + strlen("\"\",");
        plan_to_rebuild(plan, files[i], mirror, old, true);
    }
    return paths;
}

static bool fetch_signatures(const struct remote *remote, struct call call, struct buffer *out,
                             struct error *err) {
    AUTO_FREE char *file = project_new_draft_path(remote->project);
    bool fetched = download_file(remote, call, file, err) &&
                   (file_read(file, MOST_SIGNATURE_BYTES, out, err) ||
                    error_set(err, ERROR_DELTA_MISMATCH, "the host's signatures are too long"));
    os_remove_file(file);
    return fetched;
}

bool rebuild_plan_make(const struct remote *remote, const struct mirror *mirror,
                       struct listing *files, struct rebuild_plan *out, struct error *err) {
    *out =
        (struct rebuild_plan){remote->project->top, files,
                              .rebuilds = memory_alloc((files->count + 1) * sizeof *out->rebuilds)};
    AUTO_FREE struct listed_file **known =
        memory_alloc((files->count + 1) * sizeof(struct listed_file *));
    size_t count = fingerprint_files(out, known);
    plan_copies(out, mirror, known, count);
    AUTO_JSON json_t *paths = plan_differences(out, mirror, known, count);
    if (json_array_size(paths) == 0)
        return true;
    AUTO_JSON json_t *body = json_pack("{sO}", "paths", paths);
    AUTO_FREE char *route = text_format("/v1/workspaces/%s/signatures", mirror->workspace);
    return fetch_signatures(remote, (struct call){.method = "POST", .path = route, .json = body},
                            &out->signatures, err);
}

/* A file that has changed since it was fingerprinted fails the host's check. */
static bool write_difference(const struct rebuild *file, struct cursor *cursor,
                             const struct reader *signatures, const struct writer *to,
                             struct error *err) {
    AUTO_BUFFER struct buffer signature = {0};
    struct reader unframed = frames_reader(&(struct frames){.from = signatures});
    struct writer keep = writer_to_buffer(&signature);
    AUTO_CLOSE int fd = cursor_open_file(cursor, file->path);
    struct reader bytes = slice_reader(&(struct slice){fd, 0, file->size});
    if (fd < 0 || !stream_copy(&unframed, &keep, err))
        return error_set(err, ERROR_DELTA_MISMATCH, "%s can't be sent as a difference", file->path);
    return difference_write((struct span){signature.data, signature.size}, &bytes, to, err);
}

bool rebuild_plan_write(const struct rebuild_plan *plan, const struct string_list *deletions,
                        struct packing packing, const struct writer *to, struct error *err) {
    AUTO_ZSTD_WRITER struct zstd_writer *zstd = zstd_writer_new(packing, to);
    struct writer packed = zstd_writer_input(zstd);
    if (!delta_write_compact_mark(to, err) ||
        !delta_write_compact_head(plan->rebuilds, plan->count, deletions, &packed, err))
        return false;
    AUTO_CURSOR struct cursor *cursor = cursor_new(plan->top);
    struct reader signatures =
        reader_from_span(&(struct span){plan->signatures.data, plan->signatures.size});
    for (const struct rebuild *file = plan->rebuilds; file < plan->rebuilds + plan->count; file++) {
        if (file->differs && !write_difference(file, cursor, &signatures, &packed, err))
            return false;
        plan->files->tar_bytes += file->size;
    }
    return bundle_write(plan->top, plan->files, (struct packing){.is_local = true}, &packed, err) &&
           zstd_writer_finish(zstd, err);
}

void rebuild_plan_free(struct rebuild_plan *plan) {
    for (size_t i = 0; plan->files && i < plan->files->count; i++)
        plan->files->files[i].is_rebuilt = false;
    free(plan->rebuilds);
    buffer_free(&plan->signatures);
    *plan = (struct rebuild_plan){0};
}
