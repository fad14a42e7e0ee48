#include "client/run/sync.h"

#include "base/channel.h"
#include "base/memory.h"
#include "base/text.h"
#include "base/thread.h"
#include "client/delta/rebuild_plan.h"
#include "client/run/unapplied.h"
#include "transfer/archive/bundle.h"
#include "transfer/archive/delta.h"
#include "transfer/edits/export.h"

#include <inttypes.h>

enum {
    CHANNEL_BYTES = MB,
    /* Above this, base64 costs a slow link more than the round trips of a PATCH do. */
    MOST_CARRIED_BYTES = 64 * KB,
};

/* One thread reads, hashes and packs the files while the other encrypts and sends. */
struct packer {
    const struct sync *upload;
    /* NULL unless this is a delta. */
    const struct string_list *deletions;
    /* Unless it is NULL, its files are sent in place of the survey's. */
    const struct edits *edits;
    /* What the host is to rebuild. It is empty unless this is a compact delta. */
    struct rebuild_plan plan;
    struct packing packing;
    struct channel *channel;
    uint64_t total;
    /* What has gone into the channel, and what has been sent on from it. */
    _Atomic uint64_t packed;
    uint64_t taken;
    /* If it proves to be small, it is left for the run's request. */
    bool may_wait;
    /* What was read from the channel to find that out. */
    struct buffer start;
};

static bool write_body(const struct packer *packer, const struct writer *to, struct error *err) {
    const struct sync *upload = packer->upload;
    if (packer->plan.count > 0)
        return rebuild_plan_write(&packer->plan, packer->deletions, packer->packing, to, err);
    if (packer->deletions && !delta_write_head(packer->deletions, to, err))
        return false;
    return packer->edits ? export_write(packer->edits, EXPORT_TAR_GZ, to, err)
                         : bundle_write(upload->remote->project->top, &upload->survey->to_send,
                                        packer->packing, to, err);
}

/* How well a project packs is known only once it is packed. */
static bool write_packed(void *context, const void *bytes, size_t size, struct error *err) {
    struct packer *packer = context;
    int64_t most = packer->upload->host_info->limits.upload_bytes;
    struct writer to = channel_writer(packer->channel);
    packer->packed += size;
    if (limit_exceeded(most, packer->packed))
        return error_set(err, ERROR_TOO_LARGE,
                         "even packed, the upload is over the limit of %s on %s; name what the "
                         "agent does not need in .guestroomignore, or ask the host to raise the "
                         "upload_bytes limit",
                         amount_show(most, UNIT_BYTES).text, packer->upload->remote->host.name);
    return writer_write(&to, bytes, size, err);
}

static void *pack(void *context) {
    struct packer *packer = context;
    struct writer to = {write_packed, packer};
    struct error err = {0};
    if (write_body(packer, &to, &err))
        channel_finish(packer->channel);
    else
        channel_fail(packer->channel, &err);
    return NULL;
}

static void tick(void *context, uint64_t received) {
    (void)received;
    const struct packer *packer = context;
    double share = (double)packer->taken / (double)LARGER(packer->packed, 1);
    remote_tick(packer->upload->remote, ACTIVITY_SENDING,
                (uint64_t)(share * (double)packer->upload->survey->to_send.tar_bytes),
                packer->total);
}

static bool read_packed(void *context, void *bytes, size_t capacity, size_t *got,
                        struct error *err) {
    struct packer *packer = context;
    struct reader rest = channel_reader(packer->channel);
    if (packer->start.size > 0) {
        *got = SMALLER(capacity, packer->start.size);
        memcpy(bytes, packer->start.data, *got);
        buffer_drop_front(&packer->start, *got);
    } else if (!reader_read(&rest, bytes, capacity, got, err)) {
        return false;
    }
    packer->taken += *got;
    return true;
}

static bool call_with_packed(struct packer *packer, json_t **answer, struct error *err) {
    const struct mirror *mirror = &packer->upload->slot->mirror;
    bool is_new = *mirror->workspace == '\0';
    AUTO_FREE char *path = text_format("/v1/workspaces%s%s", is_new ? "" : "/", mirror->workspace);
    AUTO_FREE char *condition = text_format("If-Match: %" PRId64, mirror->version);
    const struct call call = {.method = packer->deletions ? "PATCH"
                                        : is_new          ? "POST"
                                                          : "PUT",
                              .path = path,
                              .headers = {packer->deletions ? condition : NULL},
                              .upload = &(struct reader){read_packed, packer},
                              .tick = tick,
                              .context = packer};
    return connection_call_json(packer->upload->remote->connection, &call, answer, err);
}

static bool send_or_keep(struct sync *upload, struct packer *packer, struct error *err) {
    struct mirror *mirror = &upload->slot->mirror;
    struct reader packed = channel_reader(packer->channel);
    struct reader start = reader_from_bounded(&(struct bounded){&packed, MOST_CARRIED_BYTES});
    struct writer keep = writer_to_buffer(&packer->start);
    if (packer->may_wait && !stream_copy(&start, &keep, err))
        return false;
    if (packer->may_wait && packer->start.size < MOST_CARRIED_BYTES) {
        buffer_add(&upload->delta, packer->start.data, packer->start.size);
        upload->bytes += upload->delta.size;
        return true;
    }
    AUTO_JSON json_t *answer = NULL;
    bool sent = call_with_packed(packer, &answer, err);
    upload->bytes += connection_sent(upload->remote->connection);
    if (!sent)
        return false;
    if (!id_is_sound(json_get_text(answer, "id")))
        return error_set(err, ERROR_BAD_REQUEST, "the host gave the workspace no proper id");
    text_store(mirror->workspace, sizeof mirror->workspace, json_get_text(answer, "id"));
    mirror->version = json_get_integer(answer, "version");
    return true;
}

static bool send_packed(struct sync *upload, struct packer packer, struct error *err) {
    packer.upload = upload;
    upload->survey->to_send.tar_bytes = 0;
    packer.channel = channel_new(CHANNEL_BYTES);
    pthread_t thread;
    bool started = thread_start(pack, &packer, &thread, err);
    bool sent = started && send_or_keep(upload, &packer, err);
    channel_fail(packer.channel, &(struct error){.code = ERROR_CANCELLED});
    if (started)
        pthread_join(thread, NULL);
    channel_free(packer.channel);
    buffer_free(&packer.start);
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

static bool send_compact(struct sync *upload, struct packer packer, struct error *err) {
    bool sent = rebuild_plan_make(upload->remote, &upload->slot->mirror, &upload->survey->to_send,
                                  &packer.plan, err) &&
                send_packed(upload, packer, err);
    rebuild_plan_free(&packer.plan);
    return sent;
}

static bool send_files(struct sync *upload, const struct string_list *deletions, bool may_wait,
                       struct error *err) {
    struct listing *files = &upload->survey->to_send;
    uint64_t bytes = 0;
    for (size_t i = 0; i < files->count; i++)
        bytes += tar_member_size(files->files[i].path, &files->files[i].stamp);
    files->real_top = upload->remote->project->root;
    const struct packer packer = {.deletions = deletions,
                                  .packing = packing_for(upload, bytes),
                                  .total = bytes,
                                  .may_wait = may_wait};
    if (deletions && host_info_has(upload->host_info, "differences")) {
        bool sent = send_compact(upload, packer, err);
        if (sent || err->code != ERROR_DELTA_MISMATCH)
            return sent;
    }
    return send_packed(upload, packer, err);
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
    const struct mirror *mirror = &upload->slot->mirror;
    for (size_t i = 0; i < mirror_count(mirror); i++) {
        const struct mirror_entry *entry = mirror_at(mirror, i);
        const char *path = mirror_path(mirror, entry);
        if (entry->kind != FILE_NONE && !entry->shared &&
            !unapplied_covers(upload->slot->unapplied, path))
            string_list_add(out, path);
    }
}

static void record(const struct sync *upload, const struct string_list *deletions) {
    struct mirror *mirror = &upload->slot->mirror;
    for (size_t i = 0; i < deletions->count; i++) {
        struct mirror_entry *entry = mirror_put(mirror, deletions->items[i]);
        mirror_entry_reset(entry, FILE_NONE);
        if (upload->delta.size > 0)
            mirror_entry_promise(entry);
    }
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
        if (upload->delta.size > 0)
            mirror_entry_promise(entry);
    }
}

static bool send_project(struct sync *upload, bool is_last, struct error *err) {
    AUTO_STRINGS struct string_list deletions = {0};
    bool is_delta = upload->slot->mirror.version != 0;
    struct listing *files = &upload->survey->to_send;
    leave_out_unapplied(files, upload->slot->unapplied);
    list_deletions(upload, &deletions);
    if (is_delta && files->count + deletions.count == 0)
        return true;
    if (!send_files(upload, is_delta ? &deletions : NULL,
                    is_delta && is_last && sync_may_use_request(upload), err))
        return false;
    upload->files += files->count;
    upload->deleted += deletions.count;
    record(upload, &deletions);
    return true;
}

/* Whatever another conversation left in the way of the edits is deleted first. */
static bool send_unapplied(struct sync *upload, struct error *err) {
    const struct edits *unapplied = upload->slot->unapplied;
    struct mirror *mirror = &upload->slot->mirror;
    AUTO_STRINGS struct string_list deletions = {0};
    for (size_t i = 0; i < mirror_count(mirror); i++) {
        const char *path = mirror_path(mirror, mirror_at(mirror, i));
        if (mirror_at(mirror, i)->kind != FILE_NONE && unapplied_covers(unapplied, path))
            string_list_add(&deletions, path);
    }
    if (!send_packed(upload, (struct packer){.deletions = &deletions, .edits = unapplied}, err))
        return false;
    for (size_t i = 0; i < deletions.count; i++)
        mirror_entry_reset(mirror_put(mirror, deletions.items[i]), FILE_NONE);
    for (size_t i = 0; i < unapplied->change_count; i++)
        upload->files += unapplied->changes[i].after.kind != FILE_NONE;
    return unapplied_put_in(unapplied, mirror, err);
}

bool sync_project(struct sync *upload, struct error *err) {
    struct slot *slot = upload->slot;
    slot->mirror.has_safe_moves = host_info_has(upload->host_info, "safe_moves");
    bool lacks_edits = slot->unapplied && !unapplied_is_in(slot->unapplied, &slot->mirror);
    return send_project(upload, !lacks_edits, err) &&
           (!lacks_edits || unapplied_is_in(slot->unapplied, &slot->mirror) ||
            send_unapplied(upload, err));
}

bool sync_may_use_request(const struct sync *upload) {
    return !upload->is_stepwise && host_info_has(upload->host_info, "run_delta");
}

bool sync_drop_delta(struct sync *upload, struct error *err) {
    if (upload->delta.size == 0)
        return true;
    buffer_free(&upload->delta);
    upload->files = upload->deleted = 0;
    return project_load_mirror(upload->remote->project, upload->slot->name, &upload->slot->mirror,
                               err);
}
