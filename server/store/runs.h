/* server/store/runs.h: which runs there are and whose. In a pool, runs_find, runs_ask_to_stop and
 * runs_list cover all hosts, and the others this one alone. */
#pragma once

#include "server/store/peers.h"
#include "server/store/run_summary.h"

struct run_summaries {
    struct run_summary *items;
    size_t count;
};

#define AUTO_RUN_SUMMARIES AUTO(run_summaries_free)

void run_summaries_free(struct run_summaries *summaries);
/* Of rows with the columns "summary" and "peer". */
struct run_summaries run_summaries_from_rows(const json_t *rows);
json_t *run_summaries_to_json(const struct run_summaries *summaries, enum audience audience);

/* ERROR_CONFLICT if the peer has a run under this key already. `idempotency_key` may be NULL. */
MUST_CHECK bool runs_add(struct store *store, const struct peer *peer, const char *idempotency_key,
                         const struct run_summary *summary, struct error *err);
MUST_CHECK bool runs_update(struct store *store, const struct run_summary *summary,
                            struct error *err);
MUST_CHECK bool runs_finish(struct store *store, const struct run_summary *summary, uint64_t bytes,
                            struct error *err);
MUST_CHECK bool runs_remove(struct store *store, const char *id, struct error *err);

/* Its peer has had its edits, so the host's are not the only copy. */
MUST_CHECK bool runs_note_fetched(struct store *store, const char *id, struct error *err);
/* Adds the id of one such run that still has its result, if there is any. */
MUST_CHECK bool runs_oldest_fetched(struct store *store, int64_t peer_id, struct string_list *out,
                                    struct error *err);
/* The record outlasts the result until it expires, to say what became of that. */
enum drop_cause { DROP_DELETED, DROP_EVICTED };
MUST_CHECK bool runs_note_dropped(struct store *store, const char *id, enum drop_cause cause,
                                  struct error *err);

/* ERROR_NOT_FOUND unless the run is this peer's and its result was not dropped. */
MUST_CHECK bool runs_get(struct store *store, const struct peer *peer, const char *id,
                         struct run_summary *out, struct error *err);
/* For the operator: anyone's run whose result is kept, by its id or a start that no other has. */
MUST_CHECK bool runs_find(struct store *store, const char *id, struct run_summary *out,
                          struct error *err);
/* Logged. The server finds it when it next reviews its queue. */
MUST_CHECK bool runs_ask_to_stop(struct store *store, const struct run_summary *summary,
                                 struct error *err);
/* ERROR_CANCELLED if the operator has asked that. */
MUST_CHECK bool runs_check_not_stopped(struct store *store, const char *id, struct error *err);
/* The id, or NULL. */
MUST_CHECK bool runs_find_by_key(struct store *store, const struct peer *peer,
                                 const char *idempotency_key, char **out, struct error *err);

/* Newest first. With a NULL peer, everyone's. */
MUST_CHECK bool runs_list(struct store *store, const struct peer *peer, int most,
                          struct run_summaries *out, struct error *err);
/* Those that are queued or running, oldest first. */
MUST_CHECK bool runs_unfinished(struct store *store, struct run_summaries *out, struct error *err);

/* Those whose result was not dropped. */
MUST_CHECK bool runs_ids(struct store *store, struct string_list *out, struct error *err);
/* Those that ended before `before_ms`, or whose peer was revoked. */
MUST_CHECK bool runs_expired(struct store *store, int64_t before_ms, struct string_list *out,
                             struct error *err);
MUST_CHECK bool runs_disk_bytes(struct store *store, uint64_t *out, struct error *err);
