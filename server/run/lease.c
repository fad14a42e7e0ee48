#include "server/run/lease.h"

#include "base/file.h"
#include "base/memory.h"
#include "base/text.h"
#include "server/run/folders.h"
#include "server/store/workspaces.h"

struct leases {
    pthread_mutex_t mutex;
    /* An object whose keys are the ids in use. */
    json_t *taken;
    _Atomic uint64_t one_off_bytes;
};

struct leases *leases_new(void) {
    struct leases *leases = memory_alloc(sizeof *leases);
    pthread_mutex_init(&leases->mutex, NULL);
    leases->taken = json_object();
    return leases;
}

void leases_free(struct leases *leases) {
    pthread_mutex_destroy(&leases->mutex);
    json_decref(leases->taken);
    free(leases);
}

uint64_t leases_one_off_bytes(struct leases *leases) {
    return leases->one_off_bytes;
}

struct lease *lease_one_off(struct service *service) {
    AUTO_FREE char *id = folder_new_id();
    struct lease *lease = memory_alloc(sizeof *lease);
    *lease =
        (struct lease){service, .folder = folder_path(service->state, ROOMS, id), .doomed = true};
    return lease;
}

static bool claim(struct service *service, const char *id, struct lease **out, struct error *err) {
    LOCK_SCOPE(&service->leases->mutex);
    if (json_object_get(service->leases->taken, id))
        return error_set(
            err, ERROR_WORKSPACE_IN_USE,
            "the workspace is in use by a run or an upload; wait for it, or cancel it");
    json_object_set_new(service->leases->taken, id, json_true());
    *out = memory_alloc(sizeof **out);
    **out = (struct lease){service, text_copy(id),
                           .folder = folder_path(service->state, WORKSPACES, id)};
    (*out)->conversation = path_join((*out)->folder, CONVERSATION);
    return true;
}

bool lease_new(struct service *service, const struct peer *peer, struct lease **out,
               struct error *err) {
    AUTO_FREE char *id = folder_new_id();
    AUTO_LEASE struct lease *lease = NULL;
    if (!claim(service, id, &lease, err) || !workspaces_add(service->store, peer, id, err))
        return false;
    lease->doomed = true;
    *out = STEAL(lease);
    return true;
}

bool lease_take(struct service *service, const struct peer *peer, const char *id,
                struct lease **out, struct error *err) {
    /* Read first so that a stranger can't hold it, and again since it may change until held. */
    struct workspace_record record;
    AUTO_LEASE struct lease *lease = NULL;
    if (!workspaces_get(service->store, peer, id, &record, err) ||
        !claim(service, id, &lease, err) || !workspaces_get(service->store, peer, id, &record, err))
        return false;
    lease->version = record.version;
    lease->bytes = record.bytes;
    *out = STEAL(lease);
    return true;
}

bool lease_check_version(const struct lease *lease, int64_t version, struct error *err) {
    if (lease->version == 0)
        return error_set(err, ERROR_WORKSPACE_CHANGED,
                         "the last upload or run in this workspace was cut short; send the whole "
                         "project again with PUT");
    if (version != 0 && version != lease->version)
        return error_set(err, ERROR_WORKSPACE_CHANGED,
                         "the workspace is at version %lld, not %lld; send the whole project again "
                         "with PUT",
                         (long long)lease->version, (long long)version);
    return true;
}

bool lease_begin_change(struct lease *lease, struct error *err) {
    if (lease->id && !workspaces_begin_change(lease->service->store, lease->id, err))
        return false;
    lease->version = 0;
    lease->changing = true;
    return true;
}

bool lease_end_change(struct lease *lease, uint64_t disk_bytes, struct error *err) {
    struct service *service = lease->service;
    uint64_t before = lease->bytes;
    lease->bytes = disk_bytes;
    if (!lease->id)
        service->leases->one_off_bytes += lease->bytes - before;
    else if (workspaces_end_change(service->store, lease->id, lease->bytes, &lease->version, err))
        lease->doomed = false;
    else
        return false;
    lease->changing = false;
    return true;
}

void lease_discard_tree(struct store *store, const char *id) {
    AUTO_FREE char *folder = folder_path(store_folder(store), WORKSPACES, id);
    struct error err;
    folder_keep_only(folder, CONVERSATION);
    if (!workspaces_note_emptied(store, id, &err))
        fprintf(stderr, "guestroom: %s\n", err.message);
}

static void give_back(const struct lease *lease) {
    struct leases *leases = lease->service->leases;
    LOCK_SCOPE(&leases->mutex);
    if (lease->id)
        json_object_del(leases->taken, lease->id);
    else
        leases->one_off_bytes -= lease->bytes;
}

/* On a full disk the record can't go first. The tree then may only if it is not listed as whole. */
static bool unlist(const struct lease *lease) {
    struct error disk_full;
    return !lease->id || workspaces_remove(lease->service->store, lease->id, &disk_full) ||
           lease->version == 0;
}

void lease_release(struct lease **owner) {
    AUTO_FREE struct lease *lease = STEAL(*owner);
    if (!lease)
        return;
    if (lease->doomed && unlist(lease))
        folder_discard(lease->folder);
    else if (lease->changing)
        lease_discard_tree(lease->service->store, lease->id);
    give_back(lease);
    free(lease->id);
    free(lease->folder);
    free(lease->conversation);
}
