#include "server/run/run_terms.h"

#include "base/text.h"
#include "sandbox/probe/probe.h"
#include "server/run/access.h"
#include "server/store/settings.h"
#include "server/store/usage.h"

static bool choose_model(struct permit *permit, const char *wanted, struct error *err) {
    const struct string_list *models = &permit->share.models;
    if (wanted && !share_allows_model(&permit->share, wanted)) {
        AUTO_FREE char *listed = string_list_join(models, ", ");
        return error_set(err, ERROR_MODEL_NOT_ALLOWED,
                         "the host does not share the model %s; choose one of %s", wanted, listed);
    }
    permit->model = text_copy(wanted ? wanted : models->count > 0 ? models->items[0] : NULL);
    return true;
}

static bool load_agent(const char *state, const char *name, struct agent **out, struct error *err) {
    if (agent_load(state, name, out, err))
        return true;
    /* It is shared, so the operator's descriptor has gone since. */
    if (err->code == ERROR_NOT_FOUND)
        err->code = ERROR_AGENT_UNAVAILABLE;
    return false;
}

bool permit_decide(struct store *store, const struct peer *peer, const struct order *order,
                   struct permit *out, struct error *err) {
    const char *state = store_folder(store);
    if (!access_share(store, peer, SHARE_AGENT, order->agent, &out->share, err) ||
        !load_agent(state, order->agent, &out->agent, err) ||
        !settings_limits(store, peer->name, &out->limits, err) ||
        !settings_policy(store, peer->name, &out->policy, err) ||
        (order->policy && !policy_tighten(&out->policy, order->policy, err)) ||
        !agent_check_policy(out->agent, &out->policy, err) ||
        !sandbox_plan(state, &out->policy, &out->jail, err))
        return false;
    return !agent_info(out->agent)->needs_model ||
           (choose_model(out, order->model, err) &&
            usage_check_tokens(store, peer, &out->limits, err));
}

void permit_free(struct permit *permit) {
    agent_release(&permit->agent);
    share_free(&permit->share);
    policy_free(&permit->policy);
    free(STEAL(permit->model));
}
