/* gateway/model/call_account.h: how whoever pays for model calls admits each, and learns what it
 * used. The three steps of one call come on one thread at a time, in the order given here. */
#pragma once

#include "gateway/http/upstream.h"
#include "gateway/model/service_tier.h"
#include "policy/usage.h"

/* One call, after its body was judged. It stays at one address until the call has ended. */
struct call_plan {
    /* A token count or a model list, which costs nothing. */
    bool is_free;
    /* The model that is asked, then advisors and fallbacks. Empty if the call names none. */
    struct string_list models;
    struct service_tier tier;
    /* What it may use, judged by its size. All input stands under the dearest kind that the call
     * could incur. The output is 0 if the call sets no limit to it. */
    struct usage most;
    /* An account that makes the call wait asks `abandoned` at least once a second, and fails with
     * ERROR_CANCELLED once that is true. */
    const struct call_watch *watch;
    /* The account's own, for what it sets aside. It starts as NULL. */
    void *reservation;
};

/* Any of the functions may be NULL. */
struct call_account {
    /* Before anything is sent. It may wait, and a refusal goes back to the caller. */
    bool (*admit)(void *context, struct call_plan *plan, struct error *err);
    /* For a call that went to the provider: at least once, if only with nothing, and once for each
     * pass of a model that the reply lists. `model` is the one that answered, else the one that
     * was asked, else NULL. `plan` is NULL for usage that an agent reports by itself. */
    void (*used)(void *context, const struct call_plan *plan, const char *model,
                 struct usage usage);
    /* Exactly once for each call that was admitted, however it ended. */
    void (*ended)(void *context, struct call_plan *plan);
    void *context;
};

static inline bool call_account_admit(const struct call_account *account, struct call_plan *plan,
                                      struct error *err) {
    return !account->admit || account->admit(account->context, plan, err);
}

static inline void call_account_used(const struct call_account *account,
                                     const struct call_plan *plan, const char *model,
                                     struct usage usage) {
    if (account->used)
        account->used(account->context, plan, model, usage);
}

static inline void call_account_ended(const struct call_account *account, struct call_plan *plan) {
    if (account->ended)
        account->ended(account->context, plan);
}
