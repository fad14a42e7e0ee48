#include "server/live/standby.h"

#include "base/json.h"
#include "base/memory.h"
#include "base/os/system.h"
#include "base/text.h"
#include "base/thread.h"
#include "policy/limits.h"

enum { LOOK_EVERY_MS = 250, RECONNECT_MS = 10 * 1000 };

struct standbys {
    pthread_mutex_t mutex;
    pthread_cond_t changed;
    /* The one that was parked last comes first. */
    struct standby *first;
    /* By workspace: how many are attached. */
    json_t *clients;
    size_t threads;
    bool is_closed;
};

struct standbys *standbys_new(void) {
    struct standbys *all = memory_alloc(sizeof *all);
    pthread_mutex_init(&all->mutex, NULL);
    pthread_cond_init(&all->changed, NULL);
    all->clients = json_object();
    return all;
}

void standbys_close(struct standbys *all) {
    LOCK_SCOPE(&all->mutex);
    all->is_closed = true;
    pthread_cond_broadcast(&all->changed);
}

void standbys_free(struct standbys *all) {
    standbys_close(all);
    pthread_mutex_lock(&all->mutex);
    while (all->threads > 0)
        pthread_cond_wait(&all->changed, &all->mutex);
    pthread_mutex_unlock(&all->mutex);
    pthread_mutex_destroy(&all->mutex);
    pthread_cond_destroy(&all->changed);
    json_decref(all->clients);
    free(all);
}

static struct standby *find(const struct standbys *all, const char *workspace) {
    struct standby *standby = all->first;
    while (standby && !text_equal(standby->workspace, workspace))
        standby = standby->next;
    return standby;
}

static void unlist(struct standbys *all, const struct standby *standby) {
    for (struct standby **link = &all->first; *link; link = &(*link)->next)
        if (*link == standby) {
            *link = standby->next;
            return;
        }
}

void standbys_count_client(struct standbys *all, const char *workspace, int change) {
    LOCK_SCOPE(&all->mutex);
    json_int_t count = json_get_integer(all->clients, workspace) + change;
    if (count > 0)
        json_object_set_new(all->clients, workspace, json_integer(count));
    else
        json_object_del(all->clients, workspace);
    struct standby *standby = find(all, workspace);
    if (standby)
        standby->attended_ms = os_steady_ms();
}

bool standbys_has_client(struct standbys *all, const char *workspace) {
    LOCK_SCOPE(&all->mutex);
    return json_object_get(all->clients, workspace) != NULL;
}

/* No run has one whose lease the caller holds, so one that is taken is being ended. */
static struct standby *take(struct standbys *all, const char *workspace, bool has_lease) {
    LOCK_SCOPE(&all->mutex);
    struct standby *standby = NULL;
    while ((standby = find(all, workspace)) && standby->state == STANDBY_TAKEN && has_lease)
        pthread_cond_wait(&all->changed, &all->mutex);
    if (!standby || standby->state == STANDBY_TAKEN)
        return NULL;
    standby->state = STANDBY_TAKEN;
    return standby;
}

struct standby *standbys_take(struct standbys *all, const char *workspace) {
    return take(all, workspace, true);
}

void standby_park(struct standbys *all, struct standby *standby) {
    LOCK_SCOPE(&all->mutex);
    all->threads += standby->state == STANDBY_NEW;
    unlist(all, standby);
    standby->next = all->first;
    all->first = standby;
    standby->state = STANDBY_WAITING;
    standby->is_unwanted = false;
    standby->parked_ms = standby->attended_ms = os_steady_ms();
}

void standby_end(struct standbys *all, struct standby *standby) {
    if (!standby)
        return;
    standby->end(standby);
    LOCK_SCOPE(&all->mutex);
    unlist(all, standby);
    standby->state = STANDBY_ENDED;
    pthread_cond_broadcast(&all->changed);
}

void standbys_end(struct standbys *all, const char *workspace) {
    standby_end(all, take(all, workspace, true));
}

void standbys_end_waiting(struct standbys *all, const char *workspace) {
    standby_end(all, take(all, workspace, false));
}

static bool is_due(const struct standbys *all, const struct standby *standby, int64_t idle_ms) {
    int64_t now = os_steady_ms();
    bool is_attended = json_object_get(all->clients, standby->workspace) ||
                       now - standby->attended_ms < RECONNECT_MS;
    return all->is_closed || standby->is_unwanted || !is_attended ||
           limit_exceeded(idle_ms, (uint64_t)(now - standby->parked_ms));
}

void standby_keep(struct standbys *all, struct standby *standby, int64_t idle_ms,
                  bool (*is_allowed)(struct standby *standby)) {
    pthread_mutex_lock(&all->mutex);
    for (bool allowed = true; standby->state != STANDBY_ENDED;) {
        bool ends =
            standby->state == STANDBY_WAITING && (!allowed || is_due(all, standby, idle_ms));
        if (ends)
            standby->state = STANDBY_TAKEN;
        else
            thread_wait_ms(&all->changed, &all->mutex, LOOK_EVERY_MS);
        pthread_mutex_unlock(&all->mutex);
        if (ends)
            standby_end(all, standby);
        else
            allowed = allowed && is_allowed(standby);
        pthread_mutex_lock(&all->mutex);
    }
    all->threads--;
    pthread_cond_broadcast(&all->changed);
    pthread_mutex_unlock(&all->mutex);
}

static bool takes_own_slot(const struct standby *standby, const struct slot_use *runs,
                           size_t count) {
    for (size_t i = 0; i < count; i++)
        if (text_equal(runs[i].workspace, standby->workspace))
            return false;
    return standby->state == STANDBY_WAITING && !standby->is_unwanted;
}

void standbys_make_room(struct standbys *all, const struct slot_use *runs, size_t count,
                        int64_t host_at_once) {
    LOCK_SCOPE(&all->mutex);
    uint64_t taken = count;
    for (struct standby *standby = all->first; standby; standby = standby->next) {
        if (!takes_own_slot(standby, runs, count))
            continue;
        uint64_t by_peer = 0;
        for (size_t i = 0; i < count; i++)
            by_peer += runs[i].peer_id == standby->peer_id;
        for (const struct standby *newer = all->first; newer != standby; newer = newer->next)
            by_peer += newer->peer_id == standby->peer_id && takes_own_slot(newer, runs, count);
        standby->is_unwanted = limit_exceeded(host_at_once, taken + 1) ||
                               limit_exceeded(standby->peer_at_once, by_peer + 1);
        if (standby->is_unwanted)
            pthread_cond_broadcast(&all->changed);
        else
            taken++;
    }
}
