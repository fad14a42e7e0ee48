/* server/costs/account.h: prices a peer's model calls and holds them to its budgets, alike for the
 * relay and for runs. */
#pragma once

#include "gateway/model/call_account.h"
#include "policy/share.h"
#include "server/store/usage.h"

struct account {
    struct store *store;
    const struct peer *peer;
    const struct share *share;
    /* The one that a run's agent is told to use, or NULL. */
    const char *model;
};

/* What can be told before a run: ERROR_QUOTA or ERROR_UNPRICED. A login costs no dollars, so no
 * budget holds for it. */
MUST_CHECK bool account_check_run(const struct account *account, struct error *err);

/* These three are the steps of a call_account. */

MUST_CHECK bool account_admit(const struct account *account, struct call_plan *plan,
                              struct error *err);
/* Prices the usage in *spent, and records that. It fails as usage_add does. */
MUST_CHECK bool account_charge(const struct account *account, const struct call_plan *plan,
                               const char *model, struct spending *spent, struct error *err);
void account_release(void *unused, struct call_plan *plan);
