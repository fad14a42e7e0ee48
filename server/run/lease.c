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

/* NULL if another has it. */
static struct lease *claim(struct service *service, const char *id) {
    LOCK_SCOPE(&service->leases->mutex);
    if (json_object_get(service->leases->taken, id))
        return NULL;
    json_object_set_new(service->leases->taken, id, json_true());
    struct lease *lease = memory_alloc(sizeof *lease);
    *lease = (struct lease){service, text_copy(id),
                            .folder = folder_path(service->state, WORKSPACES, id)};
    return lease;
}

bool lease_new(struct service *service, const struct peer *peer, struct lease **out,
               struct error *err) {
    AUTO_FREE char *id = folder_new_id();
    AUTO_LEASE struct lease *lease = NULL;
    if (!lease_take(service, NULL, id, &lease, err))
        return false;
    lease->doomed = true;
    if (!workspaces_add(service->store, peer, id, err))
        return false;
    *out = STEAL(lease);
    return true;
}

static bool read_version(struct store *store, const struct peer *peer, const char *id, int64_t *out,
                         struct error *err) {
    AUTO_JSON json_t *record = NULL;
    if (peer && !workspaces_get(store, peer, id, &record, err))
        return false;
    *out = json_get_integer(record, "version");
    return true;
}

bool lease_take(struct service *service, const struct peer *peer, const char *id,
                struct lease **out, struct error *err) {
    /* Asked first so that a stranger can't hold it, and again since it may change until held. */
    int64_t version = 0;
    if (!read_version(service->store, peer, id, &version, err))
        return false;
    AUTO_LEASE struct lease *lease = claim(service, id);
    if (!lease)
        return error_set(
            err, ERROR_WORKSPACE_IN_USE,
            "the workspace is in use by a run or an upload; wait for it, or cancel it");
    if (!read_version(service->store, peer, id, &lease->version, err))
        return false;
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

bool lease_begin_change(struct lease *lease, enum lease_start start, struct error *err) {
    if (lease->id && !workspaces_unsettle(lease->service->store, lease->id, err))
        return false;
    lease->version = 0;
    if (lease->workspace)
        return true;
    AUTO_FREE char *tree = path_join(lease->folder, "tree");
    if (start == FROM_EMPTY_TREE)
        folder_discard(tree);
    return folder_make(tree, err) && workspace_open(tree, &lease->workspace, err);
}

bool lease_end_change(struct lease *lease, struct error *err) {
    struct service *service = lease->service;
    if (!lease->id) {
        uint64_t bytes = workspace_disk_bytes(lease->workspace);
        service->leases->one_off_bytes += bytes - lease->one_off_bytes;
        lease->one_off_bytes = bytes;
        return true;
    }
    if (!workspace_save(lease->workspace, err) ||
        !workspaces_settle(service->store, lease->id, workspace_disk_bytes(lease->workspace),
                           &lease->version, err))
        return false;
    lease->doomed = false;
    return true;
}

void lease_release(struct lease **owner) {
    AUTO_FREE struct lease *lease = STEAL(*owner);
    if (!lease)
        return;
    struct service *service = lease->service;
    workspace_close(lease->workspace);
    struct error ignored;
    /* On a full disk the record can't go first; then it is at least never taken for whole. */
    if (lease->doomed && (!lease->id || workspaces_remove(service->store, lease->id, &ignored) ||
                          lease->version == 0))
        folder_discard(lease->folder);
    service->leases->one_off_bytes -= lease->one_off_bytes;
    if (lease->id) {
        LOCK_SCOPE(&service->leases->mutex);
        json_object_del(service->leases->taken, lease->id);
    }
    free(lease->id);
    free(lease->folder);
}
