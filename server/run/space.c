#include "server/run/space.h"

#include "base/memory.h"
#include "base/os/system.h"
#include "server/run/folders.h"
#include "server/run/lease.h"
#include "server/store/runs.h"
#include "server/store/settings.h"
#include "server/store/workspaces.h"

static void remove_unless_in_use(struct service *service, const char *id) {
    AUTO_LEASE struct lease *lease = NULL;
    struct error in_use;
    if (lease_take(service, NULL, id, &lease, &in_use))
        lease->doomed = true;
}

static bool measure(struct service *service, uint64_t *out, struct error *err) {
    uint64_t workspaces = 0;
    uint64_t results = 0;
    if (!workspaces_disk_bytes(service->store, &workspaces, err) ||
        !runs_disk_bytes(service->store, &results, err))
        return false;
    *out = workspaces + results + leases_one_off_bytes(service->leases);
    return true;
}

/* Leases idle workspaces until they would free `wanted` bytes. Only then are they given up, so
 * that a project which can't fit anyway costs nobody theirs. */
static bool free_bytes(struct service *service, const struct string_list *idle, uint64_t wanted) {
    AUTO_FREE struct lease **held = memory_resize(NULL, idle->count, sizeof(struct lease *));
    size_t count = 0;
    uint64_t found = 0;
    for (size_t i = 0; i < idle->count && found < wanted; i++) {
        struct error in_use;
        if (lease_take(service, NULL, idle->items[i], &held[count], &in_use))
            found += held[count++]->bytes;
    }
    for (size_t i = 0; i < count; i++) {
        held[i]->doomed = found >= wanted;
        lease_release(&held[i]);
    }
    return found >= wanted;
}

bool space_make_fit(struct service *service, const struct limits *limits, struct error *err) {
    uint64_t used = 0;
    if (!measure(service, &used, err))
        return false;
    if (!limit_exceeded(limits->disk_bytes, used))
        return true;
    AUTO_STRINGS struct string_list idle = {0};
    if (!workspaces_idle(service->store, INT64_MAX, &idle, err))
        return false;
    return free_bytes(service, &idle, used - (uint64_t)limits->disk_bytes) ||
           error_set(err, ERROR_DISK_FULL,
                     "the host keeps at most %s of projects and results, and has no room for this; "
                     "try later, or send less",
                     amount_show(limits->disk_bytes, UNIT_BYTES).text);
}

bool space_expire(struct service *service, struct error *err) {
    struct limits limits;
    if (!settings_limits(service->store, NULL, &limits, err))
        return false;
    int64_t before = limits.keep_seconds ? os_now_ms() - limits.keep_seconds * 1000 : 0;
    AUTO_STRINGS struct string_list workspaces = {0};
    AUTO_STRINGS struct string_list runs = {0};
    if (!workspaces_idle(service->store, before, &workspaces, err) ||
        !runs_expired(service->store, before, &runs, err))
        return false;

    for (size_t i = 0; i < workspaces.count; i++)
        remove_unless_in_use(service, workspaces.items[i]);
    for (size_t i = 0; i < runs.count; i++) {
        AUTO_FREE char *folder = folder_path(service->state, RESULTS, runs.items[i]);
        if (!runs_remove(service->store, runs.items[i], err))
            return false;
        folder_discard(folder);
    }
    return true;
}
