/* server/run/lease.h: the sole use of one project on disk, by an upload or a run.
 * A kept workspace is the host's side of a conversation: its tree, and what the agent remembers. */
#pragma once

#include "server/service.h"
#include "server/store/peers.h"

/* Which projects are in use now. */
struct leases;

struct leases *leases_new(void);
void leases_free(struct leases *leases);
/* The size of the one-off projects, which the store does not know of. */
uint64_t leases_one_off_bytes(struct leases *leases);

struct lease {
    struct service *service;
    /* The kept workspace's, or NULL for a one-off project. */
    char *id;
    char *folder;
    /* Where the agent's memory is kept between runs; NULL for a one-off project. */
    char *conversation;
    /* 0 while the tree is in no known state. */
    int64_t version;
    uint64_t bytes;
    /* A change has begun and not ended. */
    bool changing;
    /* Whether the folder goes when the lease does. */
    bool doomed;
};

#define AUTO_LEASE AUTO(lease_release)

struct lease *lease_one_off(struct service *service);
/* A new kept workspace, which goes again unless a change of it ends well. */
MUST_CHECK bool lease_new(struct service *service, const struct peer *peer, struct lease **out,
                          struct error *err);
/* ERROR_NOT_FOUND, or ERROR_WORKSPACE_IN_USE. A NULL peer takes anyone's. */
MUST_CHECK bool lease_take(struct service *service, const struct peer *peer, const char *id,
                           struct lease **out, struct error *err);
/* ERROR_WORKSPACE_CHANGED unless the last change ended and the tree is, if `version` is not 0, at
 * that version. */
MUST_CHECK bool lease_check_version(const struct lease *lease, int64_t version, struct error *err);

/* Bracket every change of the tree, so that one that is cut short is never taken for whole. */
MUST_CHECK bool lease_begin_change(struct lease *lease, struct error *err);
MUST_CHECK bool lease_end_change(struct lease *lease, uint64_t disk_bytes, struct error *err);

/* Accepts a pointer to NULL. */
void lease_release(struct lease **owner);

/* A tree whose change was cut short can only be replaced, and its size is unknown. This removes it
 * and keeps the conversation. */
void lease_discard_tree(struct store *store, const char *id);
