/* server/costs/budget.h: the budgets in dollars, and what calls under way have reserved of them.
 *
 * A call starts only while what is spent and what is reserved leave something over. So if none
 * costs more than it reserved, a budget is passed by less than the last call to start. In a pool,
 * what a lost host had reserved is added to that. */
#pragma once

#include "gateway/http/upstream.h"
#include "policy/limits.h"
#include "server/store/peers.h"

/* Whether any budget holds under these limits. */
bool budget_applies(const struct limits *limits);

struct budget_standing {
    /* The least that is left of the peer's own budgets, or NO_BUDGET. */
    int64_t nanodollars_left;
    /* A sentence once four fifths of any budget are spent, else NULL. It is static. */
    const char *warning;
};
enum { NO_BUDGET = -1 };

/* Nothing in it tells what others have spent. */
MUST_CHECK bool budget_standing(struct store *store, const struct peer *peer,
                                struct budget_standing *out, struct error *err);
/* ERROR_QUOTA says which is used up, and when it starts over. */
MUST_CHECK bool budget_check(struct store *store, const struct peer *peer, struct error *err);
/* {"day", "month"}, each {"dollars": spent, "budget": or null, "left": or null, "low",
 * "resets_in_seconds"}. With a NULL peer, the host's. */
MUST_CHECK bool budget_describe(struct store *store, const struct peer *peer, json_t **out,
                                struct error *err);

struct reservation;

/* Fails as budget_check does. While only reservations stand in the way it waits for them to end, or
 * for the caller to leave. */
MUST_CHECK bool budget_reserve(struct store *store, const struct peer *peer, int64_t nanodollars,
                               const struct call_watch *watch, struct reservation **out,
                               struct error *err);
/* Once the call's cost is recorded. Accepts NULL. */
void budget_release(struct reservation *reservation);
