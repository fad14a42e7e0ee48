/* server/store/pool/claims.h: the runs and the reservations that each host of a pool has under way.
 * A heartbeat carries all of a host's claims, so one that was told wrongly is soon put right, and
 * those of a lost host lapse. Outside a pool, these functions do nothing and nobody claims. */
#pragma once

#include "server/store/store.h"

struct claims {
    int64_t runs;
    int64_t nanodollars;
};

struct claims_elsewhere {
    struct claims of_peer;
    struct claims of_all;
};

enum claim_scope { CLAIM_FOR_PEER, CLAIM_FOR_ALL };

/* Brackets a decision, with the reads of usage that it rests on: no other host decides in the same
 * scope meanwhile. End each that began. Once that succeeds, the others see all that this host has
 * claimed or used. */
MUST_CHECK bool claims_begin(struct store *store, enum claim_scope scope, int64_t peer_id,
                             struct claims_elsewhere *out, struct error *err);
MUST_CHECK bool claims_end(struct store *store, bool succeeded, struct error *err);

/* Neither waits. Outside a decision, the other hosts learn of it within a moment. */
void claims_add(struct store *store, int64_t peer_id, struct claims more);
void claims_remove(struct store *store, int64_t peer_id, struct claims less);
