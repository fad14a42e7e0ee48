/* server/resume/kept.h: the uploads that may outlive their connection, by their peer and key.
 *
 * One whose connection breaks is parked with all that it holds, until its peer brings the rest. It
 * gives way to whoever needs any of that. Of one that has ended, only the answer is kept. */
#pragma once

#include "server/http/acceptor.h"
#include "server/store/peers.h"

struct kept_upload;

struct kept_spec {
    const struct peer *peer;
    const char *key;
    /* The method and the target, which a request that brings the rest must repeat. */
    const char *request_line;
    /* The one that it may hold, or NULL. */
    const char *workspace;
    /* Borrowed until the upload is parked or closed. */
    struct connection *connection;
};

bool kept_upload_key_is_sound(const char *key);
bool kept_upload_exists(int64_t peer_id, const char *key);

/* Replaces an unfinished upload of that key. `end` gives up a parked `state`, from any thread, and
 * must call kept_upload_close. */
MUST_CHECK bool kept_upload_open(const struct kept_spec *spec, void *state,
                                 void (*end)(void *state), struct kept_upload **out,
                                 struct error *err);
/* From here on, another thread may take or end the state. False if it is not wanted any more. */
MUST_CHECK bool kept_upload_park(struct kept_upload *upload, uint64_t offset);
/* Takes the state of an upload that is parked at that offset; else ERROR_CONFLICT. */
MUST_CHECK bool kept_upload_resume(const struct kept_spec *spec, uint64_t offset, void **state,
                                   struct error *err);
/* Once the state holds nothing more. `answer` is JSON to give again, or NULL. Accepts a pointer to
 * NULL. */
void kept_upload_close(struct kept_upload **owner, unsigned status, const char *answer);

struct kept_standing {
    bool is_known;
    uint64_t offset;
    /* 0 and NULL unless it has ended. The caller frees the answer. */
    unsigned status;
    char *answer;
};

/* Breaks the upload's connection, if it has one. False if that has not let go of it in time. */
MUST_CHECK bool kept_upload_interrupt(int64_t peer_id, const char *key, int64_t patience_ms,
                                      struct kept_standing *out);
void kept_upload_drop(int64_t peer_id, const char *key);

/* Drops the parked upload into a workspace, and if asked to, one whose connection has stalled. */
void kept_uploads_free_workspace(const char *id, bool even_stalled);
/* For a peer that is short of something: drops its oldest parked upload, or else that of a peer who
 * has more parked than `held`. False if there is none. */
bool kept_uploads_give_way(int64_t peer_id, uint64_t held);
/* False if the peer had none. */
bool kept_uploads_drop_parked(int64_t peer_id);
/* Drops those that have been kept long enough, or whose peer has lost its access. */
void kept_uploads_sweep(struct store *store);
/* All that no connection has. */
void kept_uploads_drop_all(void);
