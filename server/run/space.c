#include "server/run/space.h"

#include "base/memory.h"
#include "base/os/system.h"
#include "policy/disk_floor.h"
#include "server/live/watches.h"
#include "server/run/folders.h"
#include "server/store/holdings.h"
#include "server/store/settings.h"
#include "server/store/workspaces.h"

static void remove_unless_in_use(struct service *service, const char *id) {
    AUTO_LEASE struct lease *lease = NULL;
    struct error in_use;
    if (lease_take(service, NULL, id, &lease, &in_use))
        lease->doomed = true;
}

/* The room as one peer finds it. */
struct budget {
    struct disk disk;
    /* Of all peers. */
    uint64_t used;
    /* Whether it is disk_bytes that bounds the room, and not the disk. */
    bool by_limit;
    /* What this peer may have and what it has, both without fetched results. */
    uint64_t share, own;
    /* The part of that which is idle workspaces. */
    uint64_t own_idle;
    /* Of the peers that have a fetched result, the one who has most in all; or 0. */
    int64_t greediest;
};

static uint64_t less(uint64_t amount, uint64_t part) {
    return amount - SMALLER(amount, part);
}

static bool measure(const struct lease *lease, const struct limits *limits, struct budget *out,
                    struct error *err) {
    struct service *service = lease->service;
    AUTO_FREE struct holding *holdings = NULL;
    size_t count = 0;
    if (!holdings_list(service->store, &holdings, &count, err))
        return false;
    struct budget budget = {.disk = os_disk(service->state)};
    AUTO_FREE uint64_t *firm = memory_resize(NULL, count, sizeof *firm);
    for (uint64_t i = 0, most = 0; i < count; i++) {
        const struct holding *held = &holdings[i];
        struct leased leased = leases_measure(service->leases, held->peer_id);
        firm[i] = held->workspaces + held->unfetched + leased.unrecorded;
        budget.used += firm[i] + held->fetched;
        if (held->fetched > 0 && firm[i] + held->fetched > most) {
            most = firm[i] + held->fetched;
            budget.greediest = held->peer_id;
        }
        if (held->peer_id == lease->peer_id) {
            budget.own = firm[i];
            budget.own_idle = less(held->workspaces, leased.recorded);
        }
    }
    uint64_t room =
        less(budget.used + budget.disk.free.bytes, disk_floor(&budget.disk, FLOOR_NEW_WORK).bytes);
    budget.by_limit = limit_exceeded(limits->disk_bytes, room);
    room = budget.by_limit ? (uint64_t)limits->disk_bytes : room;
    uint64_t set_aside = room / 2 / LARGER(count, 1);
    for (size_t i = 0; i < count; i++)
        if (holdings[i].peer_id != lease->peer_id)
            room = less(room, LARGER(firm[i], set_aside));
    budget.share = LARGER(room, set_aside);
    *out = budget;
    return true;
}

bool space_drop_result(struct service *service, const char *id, enum drop_cause cause,
                       struct error *err) {
    AUTO_FREE char *folder = folder_path(service->state, RESULTS, id);
    bool noted = runs_note_dropped(service->store, id, cause, err);
    if (!noted && err->code != ERROR_DISK_FULL)
        return false;
    /* On a full disk the record can't go first. */
    folder_discard(folder);
    return noted || runs_note_dropped(service->store, id, cause, err);
}

/* Keeps the budget up to date. */
static bool drop_fetched(const struct lease *lease, const struct limits *limits,
                         uint64_t free_bytes, struct budget *budget, struct error *err) {
    struct service *service = lease->service;
    while (budget->greediest != 0 &&
           (limit_exceeded(limits->disk_bytes, budget->used) ||
            !disk_has_room(&budget->disk, FLOOR_NEW_WORK, (struct disk_amount){free_bytes, 0}))) {
        AUTO_STRINGS struct string_list ids = {0};
        if (!runs_oldest_fetched(service->store, budget->greediest, &ids, err) ||
            (ids.count > 0 && !space_drop_result(service, ids.items[0], DROP_EVICTED, err)) ||
            !measure(lease, limits, budget, err))
            return false;
    }
    return true;
}

bool space_free_disk(const struct lease *lease, const struct limits *limits, uint64_t bytes,
                     struct error *err) {
    struct budget budget;
    return measure(lease, limits, &budget, err) && drop_fetched(lease, limits, bytes, &budget, err);
}

static bool check_floor(const struct disk *disk, struct error *err) {
    return disk_has_room(disk, FLOOR_NEW_WORK, (struct disk_amount){0}) ||
           error_set(err, ERROR_DISK_FULL,
                     "the host's disk is nearly full and has no room for new work; try later, or "
                     "ask the host to free some space");
}

bool space_check_disk(struct service *service, const struct limits *limits, struct error *err) {
    const struct lease nobodys = {.service = service};
    struct budget budget = {.disk = os_disk(service->state)};
    return check_floor(&budget.disk, err) ||
           (measure(&nobodys, limits, &budget, err) &&
            drop_fetched(&nobodys, limits, 0, &budget, err) && check_floor(&budget.disk, err));
}

/* Workspaces make way only for the host's limit. A disk that is short may have been filled by
 * anyone, and be free again in a moment. */
static uint64_t evictable(const struct budget *budget) {
    return budget->by_limit ? budget->own_idle : 0;
}

bool space_allow(const struct lease *lease, const struct limits *limits, int64_t *out,
                 struct error *err) {
    uint64_t incoming = lease_incoming_bytes(lease);
    struct budget budget;
    if (!measure(lease, limits, &budget, err) ||
        !drop_fetched(lease, limits, lease->bytes + incoming, &budget, err))
        return false;
    uint64_t elsewhere = less(budget.own, evictable(&budget) + lease->bytes + incoming);
    *out = (int64_t)LARGER(less(budget.share, elsewhere), 1);
    return true;
}

bool space_check_attachments(const struct lease *lease, const struct limits *limits,
                             struct error *err) {
    int64_t allowed = 0;
    if (!space_allow(lease, limits, &allowed, err))
        return false;
    if (limit_exceeded(allowed, lease->bytes))
        return error_set(err, ERROR_DISK_FULL,
                         "the attachments do not fit in your share of the host's disk; wait for "
                         "your other runs, fetch or delete some results, or attach less");
    return space_check_disk(lease->service, limits, err);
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

bool space_make_fit(const struct lease *lease, const struct limits *limits, struct error *err) {
    struct budget budget;
    if (!measure(lease, limits, &budget, err))
        return false;
    uint64_t excess = less(budget.own, budget.share);
    if (excess > 0 && excess <= evictable(&budget)) {
        AUTO_STRINGS struct string_list own = {0};
        if (!workspaces_of_peer(lease->service->store, lease->peer_id, &own, err))
            return false;
        excess = free_bytes(lease->service, &own, excess) ? 0 : excess;
        if (!measure(lease, limits, &budget, err))
            return false;
    }
    /* A run's edits may be as large as its project. */
    if (!drop_fetched(lease, limits, lease->bytes, &budget, err) || !check_floor(&budget.disk, err))
        return false;
    return excess == 0 ||
           error_set(err, ERROR_DISK_FULL,
                     "the host has no room for this: your projects and unfetched results would "
                     "take %s, and your share is %s; fetch or delete some results (DELETE "
                     "/v1/runs/ID), or send less",
                     amount_show((int64_t)budget.own, UNIT_BYTES).text,
                     amount_show((int64_t)budget.share, UNIT_BYTES).text);
}

bool space_expire(struct service *service, struct error *err) {
    watches_expire(service);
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
