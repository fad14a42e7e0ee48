#include "server/run/lease.h"

#include "base/file.h"
#include "base/memory.h"
#include "base/os/system.h"
#include "base/text.h"
#include "base/thread.h"
#include "server/copy/family.h"
#include "server/live/standby.h"
#include "server/resume/kept.h"
#include "server/run/folders.h"
#include "server/run/home_record.h"
#include "server/store/workspaces.h"
#include "server/worker/worker.h"
#include "transfer/workspace/workspace.h"

struct leases {
    pthread_mutex_t mutex;
    /* A lease or a pin has gone, or copies are admitted. */
    pthread_cond_t changed;
    struct lease *first;
    struct pin *pins;
    /* An object whose keys are the ids for which lease_verify has nothing to do. */
    json_t *verified;
};

struct leases *leases_new(void) {
    struct leases *leases = memory_alloc(sizeof *leases);
    pthread_mutex_init(&leases->mutex, NULL);
    pthread_cond_init(&leases->changed, NULL);
    leases->verified = json_object();
    return leases;
}

void leases_free(struct leases *leases) {
    pthread_mutex_destroy(&leases->mutex);
    pthread_cond_destroy(&leases->changed);
    json_decref(leases->verified);
    free(leases);
}

uint64_t lease_incoming_bytes(const struct lease *lease) {
    int64_t before = lease->packed_before;
    if (before < 0)
        return 0;
    uint64_t packed = workspace_packed_bytes(lease->folder);
    /* The tree gets a copy. */
    return 2 * (packed - SMALLER(packed, (uint64_t)before));
}

struct leased leases_measure(struct leases *leases, int64_t peer_id) {
    LOCK_SCOPE(&leases->mutex);
    struct leased sum = {0};
    for (const struct lease *lease = leases->first; lease; lease = lease->next) {
        if (lease->peer_id != peer_id)
            continue;
        *(lease->id ? &sum.recorded : &sum.unrecorded) += lease->bytes;
        sum.unrecorded += lease_incoming_bytes(lease);
    }
    return sum;
}

/* With the leases locked. */
static struct lease *enlist(struct service *service, const char *area, const char *id) {
    struct lease *lease = memory_alloc(sizeof *lease);
    *lease = (struct lease){service, .folder = folder_path(service->state, area, id),
                            .packed_before = -1, .next = service->leases->first};
    service->leases->first = lease;
    return lease;
}

struct lease *lease_one_off(struct service *service) {
    AUTO_FREE char *id = folder_new_id();
    LOCK_SCOPE(&service->leases->mutex);
    struct lease *lease = enlist(service, ROOMS, id);
    lease->doomed = true;
    return lease;
}

/* These two with the leases locked. */
static const struct lease *find_lease(const struct leases *leases, const char *id) {
    const struct lease *lease = leases->first;
    while (lease && !text_equal(lease->id, id))
        lease = lease->next;
    return lease;
}

static bool is_pinned(const struct leases *leases, const char *id) {
    const struct pin *pin = leases->pins;
    while (pin && !text_equal(pin->id, id))
        pin = pin->next;
    return pin != NULL;
}

static bool in_use(struct error *err) {
    return error_set(err, ERROR_WORKSPACE_IN_USE,
                     "the workspace is in use by a run or an upload; wait for it, or cancel it");
}

static bool claim(struct service *service, const char *id, bool waits, struct lease **out,
                  struct error *err) {
    struct leases *leases = service->leases;
    LOCK_SCOPE(&leases->mutex);
    while (waits && !find_lease(leases, id) && is_pinned(leases, id))
        pthread_cond_wait(&leases->changed, &leases->mutex);
    if (find_lease(leases, id) || is_pinned(leases, id))
        return in_use(err);
    *out = enlist(service, WORKSPACES, id);
    (*out)->id = text_copy(id);
    (*out)->conversation = path_join((*out)->folder, CONVERSATION);
    return true;
}

bool lease_new(struct service *service, const struct peer *peer, struct lease **out,
               struct error *err) {
    AUTO_FREE char *id = folder_new_id();
    AUTO_LEASE struct lease *lease = NULL;
    if (!claim(service, id, false, &lease, err) || !workspaces_add(service->store, peer, id, err))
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
    if (!workspaces_get(service->store, peer, id, &record, err))
        return false;
    if (peer)
        kept_uploads_free_workspace(id, true);
    if (!claim(service, id, peer != NULL, &lease, err) ||
        !workspaces_get(service->store, peer, id, &record, err))
        return false;
    lease->version = lease->saved_version = record.version;
    lease->bytes = record.bytes;
    lease->peer_id = peer ? peer->id : 0;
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

static bool is_verified(const struct lease *lease) {
    LOCK_SCOPE(&lease->service->leases->mutex);
    return json_object_get(lease->service->leases->verified, lease->id) != NULL;
}

static void note_verified(const struct lease *lease) {
    LOCK_SCOPE(&lease->service->leases->mutex);
    json_object_set_new(lease->service->leases->verified, lease->id, json_true());
}

bool lease_verify(const struct lease *lease, const struct limits *limits, struct error *err) {
    if (!is_verified(lease) &&
        !worker_run(&(struct tree_job){JOB_CHECK, lease->folder, .limits = *limits}, err))
        return false;
    note_verified(lease);
    return true;
}

bool lease_begin_change(struct lease *lease, struct error *err) {
    if (lease->id && !workspaces_begin_change(lease->service->store, lease->id, err))
        return false;
    lease->version = 0;
    lease->changing = true;
    return true;
}

bool lease_begin_upload(struct lease *lease, const struct peer *peer, bool replaces,
                        struct error *err) {
    lease->peer_id = peer->id;
    if (replaces && lease->id)
        standbys_end(lease->service->standbys, lease->id);
    if (replaces && lease->id && !home_record_forget_setup(lease->folder, err))
        return false;
    /* With nothing to lose, files are made as they arrive, which is faster and needs less room. */
    bool holds_first_upload = lease->version == 1;
    lease->staging = lease->version > 1 || (holds_first_upload && !replaces);
    if (!lease->staging && !lease_begin_change(lease, err))
        return false;
    if (!lease->staging && holds_first_upload) {
        lease_discard_tree(lease->service->store, lease->id);
        lease->bytes = 0;
    }
    lease->packed_before = (int64_t)workspace_packed_bytes(lease->folder);
    return true;
}

/* An upload of the whole project ends a copy's use of its base. */
static uint64_t shared_bytes(const struct lease *lease) {
    AUTO_FREE char *base = workspace_base_path(lease->folder);
    uint64_t charge = family_charge(lease->folder);
    if (charge == 0 || file_exists(base))
        return charge;
    family_leave(lease->service->store, lease->folder);
    return 0;
}

bool lease_end_change(struct lease *lease, uint64_t disk_bytes, struct error *err) {
    lease->packed_before = -1;
    disk_bytes += lease->id ? home_record_bytes(lease->folder) + shared_bytes(lease) : 0;
    lease->bytes = disk_bytes;
    if (lease->id) {
        if (!workspaces_end_change(lease->service->store, lease->id, disk_bytes, &lease->version,
                                   err))
            return false;
        if (lease->staging)
            workspace_confirm(lease->folder);
        lease->saved_version = lease->version;
        note_verified(lease);
        lease->doomed = false;
    }
    lease->changing = lease->staging = false;
    return true;
}

void lease_discard_tree(struct store *store, const char *id) {
    AUTO_FREE char *folder = folder_path(store_folder(store), WORKSPACES, id);
    struct error err;
    family_leave(store, folder);
    folder_keep_only(folder, CONVERSATION);
    if (!workspaces_note_emptied(store, id, &err))
        fprintf(stderr, "guestroom: %s\n", err.message);
}

bool lease_roll_back(struct store *store, const char *id) {
    AUTO_FREE char *folder = folder_path(store_folder(store), WORKSPACES, id);
    if (workspace_roll_back(folder))
        return true;
    lease_discard_tree(store, id);
    return false;
}

void lease_admit_copies(struct lease *lease) {
    struct leases *leases = lease->service->leases;
    LOCK_SCOPE(&leases->mutex);
    lease->copy_version = lease->saved_version;
    pthread_cond_broadcast(&leases->changed);
}

void lease_bar_copies(struct lease *lease) {
    struct leases *leases = lease->service->leases;
    LOCK_SCOPE(&leases->mutex);
    lease->copy_version = 0;
    while (is_pinned(leases, lease->id))
        pthread_cond_wait(&leases->changed, &leases->mutex);
}

static void give_back(const struct lease *lease, bool is_whole) {
    struct leases *leases = lease->service->leases;
    LOCK_SCOPE(&leases->mutex);
    if (lease->id && !is_whole)
        json_object_del(leases->verified, lease->id);
    struct lease **link = &leases->first;
    while (*link != lease)
        link = &(*link)->next;
    *link = lease->next;
    pthread_cond_broadcast(&leases->changed);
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
    lease_bar_copies(lease);
    bool is_whole = !lease->doomed && !lease->changing;
    if (lease->id && (!is_whole || lease->staging))
        standbys_end(lease->service->standbys, lease->id);
    if (lease->doomed && unlist(lease)) {
        family_leave(lease->service->store, lease->folder);
        folder_discard(lease->folder);
    } else if (lease->changing) {
        lease_discard_tree(lease->service->store, lease->id);
    } else if (lease->staging) {
        is_whole = lease_roll_back(lease->service->store, lease->id);
    }
    give_back(lease, is_whole);
    free(lease->id);
    free(lease->folder);
    free(lease->conversation);
}

static bool enlist_pin(struct service *service, const char *id, struct pin **out,
                       struct error *err) {
    enum { PATIENCE_MS = 30 * 1000, LOOK_EVERY_MS = 100 };
    struct leases *leases = service->leases;
    LOCK_SCOPE(&leases->mutex);
    const struct lease *lease = NULL;
    for (int64_t start = os_steady_ms();;) {
        lease = find_lease(leases, id);
        bool barred = lease && lease->copy_version == 0;
        if (!barred && !is_pinned(leases, id))
            break;
        /* An upload takes as long as its peer likes. */
        if (barred && (lease->packed_before >= 0 || os_steady_ms() - start > PATIENCE_MS))
            return in_use(err);
        thread_wait_ms(&leases->changed, &leases->mutex, LOOK_EVERY_MS);
    }
    *out = memory_alloc(sizeof **out);
    **out = (struct pin){service,
                         text_copy(id),
                         folder_path(service->state, WORKSPACES, id),
                         .version = lease ? lease->copy_version : 0,
                         .idle = !lease,
                         .next = leases->pins};
    leases->pins = *out;
    return true;
}

bool pin_take(struct service *service, const struct peer *peer, const char *id, struct pin **out,
              struct error *err) {
    struct workspace_record record;
    AUTO_PIN struct pin *pin = NULL;
    if (!workspaces_get(service->store, peer, id, &record, err))
        return false;
    kept_uploads_free_workspace(id, false);
    if (!enlist_pin(service, id, &pin, err) ||
        !workspaces_get(service->store, peer, id, &record, err))
        return false;
    if (pin->idle)
        pin->version = record.version;
    pin->bytes = record.bytes;
    *out = STEAL(pin);
    return true;
}

void pin_release(struct pin **owner) {
    AUTO_FREE struct pin *pin = STEAL(*owner);
    if (!pin)
        return;
    struct leases *leases = pin->service->leases;
    LOCK_SCOPE(&leases->mutex);
    struct pin **link = &leases->pins;
    while (*link != pin)
        link = &(*link)->next;
    *link = pin->next;
    pthread_cond_broadcast(&leases->changed);
    free(pin->id);
    free(pin->folder);
}
