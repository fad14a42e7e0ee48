/* server/live/standby.h: the agents' processes that wait for their workspace's next turn, and the
 * chats and editors that they wait for. It decides who has one and when it must go, and knows
 * nothing of what one is. */
#pragma once

#include "base/error.h"

#include <stddef.h>
#include <stdint.h>

/* Its owner sets the first four. */
struct standby {
    const char *workspace;
    int64_t peer_id;
    int64_t peer_at_once;
    /* Ends the process. It is called once, by any thread, with no lock held. */
    void (*end)(struct standby *standby);

    /* The rest is guarded. */
    enum { STANDBY_NEW, STANDBY_WAITING, STANDBY_TAKEN, STANDBY_ENDED } state;
    bool is_unwanted;
    int64_t parked_ms;
    /* When it was parked or last had a client, whichever was later. */
    int64_t attended_ms;
    struct standby *next;
};

struct standbys;

struct standbys *standbys_new(void);
/* For a host that shuts down: none waits from now on. */
void standbys_close(struct standbys *all);
/* Closes it, and waits for each standby_keep to return. */
void standbys_free(struct standbys *all);

/* A client has attached to the workspace (1), or left (-1). */
void standbys_count_client(struct standbys *all, const char *workspace, int change);
bool standbys_has_client(struct standbys *all, const char *workspace);

/* The workspace's, or NULL. The caller holds its lease, and must park or end what it gets. */
struct standby *standbys_take(struct standbys *all, const char *workspace);
/* For one that is new, or taken. After the first, its owner must call standby_keep. */
void standby_park(struct standbys *all, struct standby *standby);
void standby_end(struct standbys *all, struct standby *standby);
/* Ends the workspace's, if one waits. With its lease held, none is left after this. */
void standbys_end(struct standbys *all, const char *workspace);
/* The same without the lease: one that is taken is left alone. */
void standbys_end_waiting(struct standbys *all, const char *workspace);

/* Returns once it has ended. Ends it if it idles for `idle_ms`, has no client or is unwanted, or
 * when `is_allowed`, which is asked a few times a second, says no. */
void standby_keep(struct standbys *all, struct standby *standby, int64_t idle_ms,
                  bool (*is_allowed)(struct standby *standby));

/* A run that has its turn. */
struct slot_use {
    const char *workspace;
    int64_t peer_id;
};
/* A waiting process takes a slot as a run does. Those that have waited longest give way. */
void standbys_make_room(struct standbys *all, const struct slot_use *runs, size_t count,
                        int64_t host_at_once);
