/* policy/fair_share.h: divides something scarce among owners, so that none of them can take it all.
 *
 * An owner may hold at most eight times what it leaves free. So one alone gets eight ninths, the
 * next gets eight ninths of the rest, and the one who holds most is refused first. */
#pragma once

#include "base/cleanup.h"
#include "base/error.h"

#include <stdint.h>

/* The rule itself. An owner that holds nothing may take whatever fits. */
bool fair_share_allows(uint64_t capacity, uint64_t held_by_all, uint64_t held_by_owner,
                       uint64_t wanted);

/* Zeroed is empty. Any thread may use it. */
struct fair_pool {
    struct fair_claim *claims;
};

/* Zeroed but for the first two. It belongs to one thread, and must not move while it holds any. */
struct fair_claim {
    struct fair_pool *pool;
    int64_t owner;
    uint64_t amount;
    struct fair_claim *next;
};

/* False if the rule does not allow that much more within `patience_ms`. */
MUST_CHECK bool fair_claim_grow(struct fair_claim *claim, uint64_t wanted, uint64_t capacity,
                                int64_t patience_ms);
/* What all the claims of its owner hold. */
uint64_t fair_claim_owner_holds(const struct fair_claim *claim);
/* Gives back all that it holds, which may be nothing. */
void fair_claim_release(struct fair_claim *claim);

/* ERROR_BUSY, for one who is refused more of the host's `what`. Always false. */
bool fair_share_refuse(const char *what, struct error *err);
