/* server/store/workspaces.h: which workspaces are kept, whose they are, and at what version. */
#pragma once

#include "server/store/peers.h"

struct workspace_record {
    char id[32];
    /* 0 while it is half changed: from the start of a change to its tree until that change has
     * succeeded. */
    int64_t version;
    uint64_t bytes;
    int64_t used_ms;
};

json_t *workspace_record_to_json(const struct workspace_record *record);

MUST_CHECK bool workspaces_add(struct store *store, const struct peer *peer, const char *id,
                               struct error *err);
MUST_CHECK bool workspaces_begin_change(struct store *store, const char *id, struct error *err);
/* Gives it its next version. */
MUST_CHECK bool workspaces_end_change(struct store *store, const char *id, uint64_t bytes,
                                      int64_t *version, struct error *err);
/* `more` may be negative. One that holds nothing is left so. */
MUST_CHECK bool workspaces_add_bytes(struct store *store, const char *id, int64_t more,
                                     struct error *err);
MUST_CHECK bool workspaces_note_emptied(struct store *store, const char *id, struct error *err);
MUST_CHECK bool workspaces_remove(struct store *store, const char *id, struct error *err);
/* Those whose first upload never ended, so that no peer has their id. */
MUST_CHECK bool workspaces_remove_unborn(struct store *store, struct error *err);

/* ERROR_NOT_FOUND unless the workspace is this peer's; with a NULL peer, anyone's. */
MUST_CHECK bool workspaces_get(struct store *store, const struct peer *peer, const char *id,
                               struct workspace_record *out, struct error *err);
/* A new array, the latest used first. */
MUST_CHECK bool workspaces_list(struct store *store, const struct peer *peer,
                                struct workspace_record **out, size_t *count, struct error *err);

/* Those last used before `before_ms`, or whose peer was revoked; the longest idle comes first. */
MUST_CHECK bool workspaces_idle(struct store *store, int64_t before_ms, struct string_list *out,
                                struct error *err);
/* In the same order. */
MUST_CHECK bool workspaces_of_peer(struct store *store, int64_t peer_id, struct string_list *out,
                                   struct error *err);
MUST_CHECK bool workspaces_half_changed(struct store *store, struct string_list *out,
                                        struct error *err);
MUST_CHECK bool workspaces_disk_bytes(struct store *store, uint64_t *out, struct error *err);
