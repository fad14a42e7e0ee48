/* server/store/history.h: what has happened, a page at a time, for the operator. */
#pragma once

#include "server/store/peers.h"

/* Newest first. `until_ms` keeps later pages still while more is added. */
struct history_page {
    int64_t until_ms;
    int64_t skip;
    int64_t most;
};

/* The runs that ended, and those that were refused: [{"ended_ms", "peer", "run", "kept"}].
 * "run" is a run's summary while that is "kept", and then the details of its entry in the log. */
MUST_CHECK bool history_runs(struct store *store, struct history_page page, json_t **out,
                             struct error *err);
/* As log_list has them. `kind` and `peer` may be NULL, for any. */
MUST_CHECK bool history_log(struct store *store, struct history_page page, const char *kind,
                            const char *peer, json_t **out, struct error *err);
/* Changes whenever either of those has gained something. */
MUST_CHECK bool history_mark(struct store *store, uint64_t *out, struct error *err);

/* Whether a peer of this name was revoked, as far as the log goes back. */
MUST_CHECK bool history_was_revoked(struct store *store, const char *name, bool *out,
                                    struct error *err);

/* Logs that the host would not take a run or its upload. A mistake in the request is left out, and
 * so is the same refusal within a minute, which would push the rest out of the log. */
void history_note_refusal(struct store *store, const struct peer *peer, const struct error *cause);
