#include "server/costs/account.h"

#include "base/memory.h"
#include "base/text.h"
#include "policy/price.h"
#include "server/costs/budget.h"
#include "server/run/access.h"
#include "server/store/prices.h"
#include "server/store/settings.h"

enum {
    /* For a call that sets no limit to its answer. */
    LONGEST_ANSWER_TOKENS = 128000,
    /* Providers add instructions of their own, as for tools. */
    UNSEEN_INPUT_TOKENS = 2000,
};

static int64_t worst_cost(const json_t *price, struct usage most) {
    most.count[USAGE_INPUT] += UNSEEN_INPUT_TOKENS;
    if (most.count[USAGE_OUTPUT] == 0)
        most.count[USAGE_OUTPUT] = LONGEST_ANSWER_TOKENS;
    /* Some vendors write to their cache unasked, and charge for it. */
    struct usage cached = most;
    cached.count[USAGE_CACHE_WRITE] += cached.count[USAGE_INPUT];
    cached.count[USAGE_INPUT] = 0;
    return LARGER(price_apply(price, most).nanodollars, price_apply(price, cached).nanodollars);
}

/* The name under which a call is priced and recorded. Either argument may be NULL. */
static char *billed_name(const struct call_plan *plan, const char *model) {
    return model ? text_format("%s%s", model, plan ? plan->tier.suffix : "") : NULL;
}

bool account_check_run(const struct account *account, struct error *err) {
    const char *model = account->model;
    struct limits limits;
    AUTO_JSON json_t *own = NULL;
    if (!settings_limits(account->store, account->peer->name, &limits, err))
        return false;
    if (account->share->login || !budget_applies(&limits))
        return true;
    if (!prices_own(account->store, &own, err))
        return false;
    const json_t *price = price_find(own, model, usage_present_day());
    if (price && worst_cost(price, (struct usage){0}) == 0)
        return true;
    if (!budget_check(account->store, account->peer, err))
        return false;
    if (model)
        return price || price_refuse(model, err);
    /* The gateway will learn the model from the first call, if it sees one. */
    return account->share->api != API_NONE ||
           error_set(err, ERROR_UNPRICED,
                     "the host has a budget, and can't see which model %s calls; name one with "
                     "--model",
                     account->share->name);
}

bool account_admit(const struct account *account, struct call_plan *plan, struct error *err) {
    struct limits limits;
    AUTO_JSON json_t *own = NULL;
    if (plan->is_free)
        return true;
    if (!settings_limits(account->store, account->peer->name, &limits, err) ||
        !prices_own(account->store, &own, err))
        return false;
    if (plan->models.count == 0 && budget_applies(&limits))
        return error_set(err, ERROR_UNPRICED,
                         "the host has a budget, so a call must name its model");
    int64_t most = 0;
    for (size_t i = 0; i < plan->models.count; i++) {
        const char *model = plan->models.items[i];
        AUTO_FREE char *billed = billed_name(plan, model);
        const json_t *price = price_find(own, billed, usage_present_day());
        if (!access_model(account->store, account->peer, model, err))
            return false;
        if (!price && budget_applies(&limits))
            return price_refuse(billed, err);
        if (price && most < INT64_MAX / 4)
            most += worst_cost(price, plan->most);
    }
    if (most == 0)
        return true;
    /* With no budget too, since one may be set while the call runs. */
    struct reservation *reservation = NULL;
    if (!budget_reserve(account->store, account->peer, most, plan->watch, &reservation, err))
        return false;
    plan->reservation = reservation;
    return true;
}

bool account_charge(const struct account *account, const struct call_plan *plan, const char *model,
                    struct spending *spent, struct error *err) {
    const char *first = plan && plan->models.count > 0 ? plan->models.items[0] : NULL;
    AUTO_FREE char *asked = billed_name(plan, plan ? first : account->model);
    AUTO_FREE char *answered = billed_name(plan, model);
    model = answered ? answered : asked;
    spent->usage = usage_bounded(spent->usage);
    int64_t tokens = usage_tokens(spent->usage);
    AUTO_JSON json_t *own = NULL;
    bool is_guess = false;
    /* Should the operator's prices be unreadable just now, the table's are better than none. */
    bool has_own = prices_own(account->store, &own, err);
    const json_t *price = price_find_for_reply(own, model, asked, usage_present_day(), &is_guess);
    if (price && !account->share->login) {
        struct cost cost = price_apply(price, spent->usage);
        spent->nanodollars = cost.nanodollars;
        /* An agent's own report is one sum for many calls, and nobody has checked it. */
        spent->usage.estimated |= is_guess || cost.is_guess || !has_own || !plan;
    } else {
        spent->unpriced_tokens = tokens;
    }
    spent->estimated_tokens = spent->usage.estimated ? tokens : 0;
    /* Or each name that a provider refuses would get a row. */
    const char *name = usage_is_zero(spent->usage) ? NULL : model;
    return usage_add(account->store, account->peer, account->share->name, name, *spent, err);
}

void account_release(void *unused, struct call_plan *plan) {
    (void)unused;
    budget_release(STEAL(plan->reservation));
}
