#include "client/run/sync.h"

#include "base/channel.h"
#include "base/text.h"
#include "base/thread.h"
#include "client/run/unapplied.h"
#include "transfer/archive/bundle.h"
#include "transfer/archive/delta.h"

#include <inttypes.h>

enum { CHANNEL_BYTES = MB };

/* One thread reads, hashes and packs the files while the other encrypts and sends. */
struct packer {
    const struct sync *upload;
    /* NULL unless this is a delta. */
    const struct string_list *deletions;
    struct packing packing;
    struct channel *channel;
    uint64_t total;
};

static void *pack(void *context) {
    struct packer *packer = context;
    const struct sync *upload = packer->upload;
    struct writer to = channel_writer(packer->channel);
    struct error err = {0};
    if ((!packer->deletions || delta_write_head(packer->deletions, &to, &err)) &&
        bundle_write(upload->remote->project->top, &upload->survey->to_send, packer->packing, &to,
                     &err))
        channel_finish(packer->channel);
    else
        channel_fail(packer->channel, &err);
    return NULL;
}

static void tick(void *context, uint64_t received) {
    (void)received;
    const struct packer *packer = context;
    remote_tick(packer->upload->remote, ACTIVITY_SENDING, packer->upload->survey->to_send.tar_bytes,
                packer->total);
}

static bool send_packed(struct packer *packer, json_t **answer, struct error *err) {
    const struct mirror *mirror = &packer->upload->conversation->mirror;
    bool is_new = *mirror->workspace == '\0';
    AUTO_FREE char *path = text_format("/v1/workspaces%s%s", is_new ? "" : "/", mirror->workspace);
    AUTO_FREE char *condition = text_format("If-Match: %" PRId64, mirror->version);
    struct reader packed = channel_reader(packer->channel);
    const struct call call = {.method = packer->deletions ? "PATCH"
                                        : is_new          ? "POST"
                                                          : "PUT",
                              .path = path,
                              .headers = {packer->deletions ? condition : NULL},
                              .upload = &packed,
                              .tick = tick,
                              .context = packer};
    pthread_t thread;
    if (!thread_start(pack, packer, &thread, err))
        return false;
    bool sent = connection_call_json(packer->upload->remote->connection, &call, answer, err);
    channel_fail(packer->channel, &(struct error){.code = ERROR_CANCELLED});
    pthread_join(thread, NULL);
    return sent;
}

static struct packing packing_for(const struct sync *upload, uint64_t tar_bytes) {
    int64_t most = upload->host_info->limits.upload_bytes;
    /* For the tar's end, the deletions, and files that have grown since the survey. */
    uint64_t with_margin = tar_bytes + tar_bytes / 100 + 4 * KB;
    return (struct packing){
        .is_local = upload->host_info->is_local,
        .must_save = limit_exceeded(most, with_margin) ? with_margin - (uint64_t)most : 0};
}

static bool send_files(const struct sync *upload, const struct string_list *deletions,
                       json_t **answer, struct error *err) {
    struct listing *files = &upload->survey->to_send;
    uint64_t bytes = 0;
    for (size_t i = 0; i < files->count; i++)
        bytes += tar_member_size(files->files[i].path, &files->files[i].stamp);
    files->tar_bytes = 0;
    files->real_top = upload->remote->project->root;
    struct packer packer = {.upload = upload,
                            .deletions = deletions,
                            .packing = packing_for(upload, bytes),
                            .total = bytes};
    packer.channel = channel_new(CHANNEL_BYTES);
    bool sent = send_packed(&packer, answer, err);
    channel_free(packer.channel);
    return sent;
}

static void leave_out_unapplied(struct listing *files, const struct edits *unapplied) {
    size_t kept = 0;
    for (size_t i = 0; i < files->count; i++) {
        if (unapplied_covers(unapplied, files->files[i].path))
            free(files->files[i].path);
        else
            files->files[kept++] = files->files[i];
    }
    files->count = kept;
}

static void list_deletions(const struct sync *upload, struct string_list *out) {
    const struct mirror *mirror = &upload->conversation->mirror;
    for (size_t i = 0; i < mirror_count(mirror); i++) {
        const struct mirror_entry *entry = mirror_at(mirror, i);
        const char *path = mirror_path(mirror, entry);
        if (entry->kind != FILE_NONE && !entry->shared &&
            !unapplied_covers(upload->conversation->unapplied, path))
            string_list_add(out, path);
    }
}

static void record(const struct sync *upload, const struct string_list *deletions) {
    struct mirror *mirror = &upload->conversation->mirror;
    for (size_t i = 0; i < deletions->count; i++)
        mirror_entry_reset(mirror_put(mirror, deletions->items[i]), FILE_NONE);
    for (size_t i = 0; i < upload->survey->to_send.count; i++) {
        const struct listed_file *file = &upload->survey->to_send.files[i];
        struct mirror_entry *entry = mirror_put(mirror, file->path);
        bool was_sent = file->stamp.kind == FILE_REGULAR || file->stamp.kind == FILE_LINK;
        entry->kind = (uint8_t)(was_sent ? file->stamp.kind : FILE_SPECIAL);
        entry->stamp = was_sent ? mirror_stamp(&file->stamp, upload->survey->started_ms) : 0;
        entry->fingerprint = file->fingerprint;
        entry->size = file->stamp.size;
        entry->executable = stamp_is_executable(&file->stamp);
        entry->shared = true;
    }
}

bool sync_project(struct sync *upload, struct error *err) {
    struct mirror *mirror = &upload->conversation->mirror;
    AUTO_STRINGS struct string_list deletions = {0};
    AUTO_JSON json_t *answer = NULL;
    bool is_delta = mirror->version != 0;
    mirror->has_safe_moves = host_info_has(upload->host_info, "safe_moves");
    leave_out_unapplied(&upload->survey->to_send, upload->conversation->unapplied);
    list_deletions(upload, &deletions);
    upload->files = upload->survey->to_send.count;
    upload->deleted = deletions.count;
    if (is_delta && upload->files + upload->deleted == 0)
        return true;

    bool sent = send_files(upload, is_delta ? &deletions : NULL, &answer, err);
    upload->bytes += connection_sent(upload->remote->connection);
    if (!sent)
        return false;
    if (!id_is_sound(json_get_text(answer, "id")))
        return error_set(err, ERROR_BAD_REQUEST, "the host gave the workspace no proper id");
    text_store(mirror->workspace, sizeof mirror->workspace, json_get_text(answer, "id"));
    mirror->version = json_get_integer(answer, "version");
    record(upload, &deletions);
    return true;
}
