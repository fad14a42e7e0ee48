/* server/run/lease.h: the sole use of one project on disk, by an upload or a run.
 * A kept workspace is the host's side of a conversation: its tree, and what the agent remembers. */
#pragma once

#include "policy/limits.h"
#include "server/service.h"
#include "server/store/peers.h"

/* Which projects are in use now. */
struct leases;

struct leases *leases_new(void);
void leases_free(struct leases *leases);

/* What a peer's leases hold, in bytes. */
struct leased {
    /* Kept workspaces, as the store has them. */
    uint64_t recorded;
    /* One-off projects and uploads under way, which the store does not know of. */
    uint64_t unrecorded;
};
struct leased leases_measure(struct leases *leases, int64_t peer_id);

struct lease {
    struct service *service;
    /* The kept workspace's, or NULL for a one-off project. */
    char *id;
    char *folder;
    /* Where the agent's memory is kept between runs; NULL for a one-off project. */
    char *conversation;
    /* 0 while the tree is in no known state. */
    int64_t version;
    /* The same, but a change that has only begun leaves it as it is. */
    int64_t saved_version;
    /* Other threads read these three. */
    _Atomic uint64_t bytes;
    /* 0 for a one-off project until its upload begins, and for a lease taken for no peer. */
    _Atomic int64_t peer_id;
    /* The size of the pack when the upload under way began, or -1. */
    _Atomic int64_t packed_before;
    /* A change has begun and not ended. */
    bool changing;
    /* An upload has begun that leaves the tree alone until all of it is found good. */
    bool staging;
    /* Whether the folder goes when the lease does. */
    bool doomed;
    /* The version that a copy gets while this is held, or 0 if none may be made. Guarded. */
    int64_t copy_version;
    struct lease *next;
};

#define AUTO_LEASE AUTO(lease_release)

struct lease *lease_one_off(struct service *service);
/* A new kept workspace, which goes again unless a change of it ends well. */
MUST_CHECK bool lease_new(struct service *service, const struct peer *peer, struct lease **out,
                          struct error *err);
/* ERROR_NOT_FOUND, or ERROR_WORKSPACE_IN_USE. It waits for a pin to go. A NULL peer takes anyone's,
 * and does not wait. */
MUST_CHECK bool lease_take(struct service *service, const struct peer *peer, const char *id,
                           struct lease **out, struct error *err);
/* ERROR_WORKSPACE_CHANGED unless the last change ended and the tree is, if `version` is not 0, at
 * that version. */
MUST_CHECK bool lease_check_version(const struct lease *lease, int64_t version, struct error *err);

/* A power cut may have harmed a workspace that this server has not itself saved or checked as it is
 * now. Such a one is checked. */
MUST_CHECK bool lease_verify(const struct lease *lease, const struct limits *limits,
                             struct error *err);

/* Bracket every change of the tree, so that one that is cut short is never taken for whole. */
MUST_CHECK bool lease_begin_change(struct lease *lease, struct error *err);
/* In place of that, for an upload. One that fails leaves the workspace as it was, unless it
 * `replaces` a tree that holds nothing but the peer's first upload. */
MUST_CHECK bool lease_begin_upload(struct lease *lease, const struct peer *peer, bool replaces,
                                   struct error *err);
/* What the upload under way will take for all that it has unpacked so far. */
uint64_t lease_incoming_bytes(const struct lease *lease);
MUST_CHECK bool lease_end_change(struct lease *lease, uint64_t disk_bytes, struct error *err);

/* Between these two, the pack and the index stay as they are, and the workspace may be pinned. The
 * second waits for a pin to go. */
void lease_admit_copies(struct lease *lease);
void lease_bar_copies(struct lease *lease);

/* Accepts a pointer to NULL. */
void lease_release(struct lease **owner);

/* A tree whose change was cut short can only be replaced, and its size is unknown. This removes it
 * and keeps the conversation. */
void lease_discard_tree(struct store *store, const char *id);
/* After an upload that did not end: frees what it stored, and discards a tree that it had touched.
 * False in that case. */
bool lease_roll_back(struct store *store, const char *id);

/* Holds a kept workspace still while it is copied. A workspace has one pin at a time. */
struct pin {
    struct service *service;
    char *id;
    char *folder;
    /* What the pack and the index hold; 0 if they are in no known state. */
    int64_t version;
    uint64_t bytes;
    /* No run has it, so its tree and its home hold still too. */
    bool idle;
    struct pin *next;
};

#define AUTO_PIN AUTO(pin_release)

/* ERROR_NOT_FOUND, or ERROR_WORKSPACE_IN_USE during an upload. It waits out other uses. */
MUST_CHECK bool pin_take(struct service *service, const struct peer *peer, const char *id,
                         struct pin **out, struct error *err);
/* Accepts a pointer to NULL. */
void pin_release(struct pin **owner);
