#include "server/run/run_terms.h"

#include "base/text.h"
#include "sandbox/probe/probe.h"
#include "server/costs/account.h"
#include "server/run/access.h"
#include "server/store/settings.h"
#include "server/store/usage.h"

static bool choose_model(struct run_terms *terms, const char *wanted, struct error *err) {
    const struct string_list *models = &terms->share.models;
    if (wanted && !share_allows_model(&terms->share, wanted)) {
        AUTO_FREE char *listed = string_list_join(models, ", ");
        return error_set(err, ERROR_MODEL_NOT_ALLOWED,
                         "the host does not share the model %s; choose one of %s", wanted, listed);
    }
    terms->model = text_copy(wanted ? wanted : models->count > 0 ? models->items[0] : NULL);
    return true;
}

static bool may_check(const struct policy *policy, struct error *err) {
    return policy->on[CONTROL_SHELL] ||
           error_set(err, ERROR_POLICY,
                     "a check is a shell command, and the policy has the shell off; run without "
                     "the check, or ask the host to turn the shell on");
}

static bool load_agent(const char *state, const char *name, struct agent **out, struct error *err) {
    if (agent_load(state, name, out, err))
        return true;
    /* It is shared, so the operator's descriptor has gone since. */
    if (err->code == ERROR_NOT_FOUND)
        err->code = ERROR_AGENT_UNAVAILABLE;
    return false;
}

bool run_terms_decide(struct store *store, const struct peer *peer, const struct run_request *asked,
                      struct run_terms *out, struct error *err) {
    const char *state = store_folder(store);
    out->revision = store_revision(store);
    if (!store_check_pool(store, err) ||
        !access_share(store, peer, SHARE_AGENT, asked->agent, &out->share, err) ||
        !load_agent(state, asked->agent, &out->agent, err) ||
        !agent_find_program(out->agent, &out->share, err) ||
        !settings_limits(store, peer->name, &out->limits, err) ||
        !settings_policy(store, peer->name, &out->policy, err) ||
        (asked->policy && !policy_tighten(&out->policy, asked->policy, err)) ||
        !agent_check_policy(out->agent, &out->policy, err) ||
        (asked->check && !may_check(&out->policy, err)) ||
        !turn_inputs_check(&asked->inputs, out->agent, err) ||
        !jail_choose(state, &out->policy, &out->jail, err))
        return false;
    if (!agent_info(out->agent)->needs_model) {
        string_list_free(&out->share.models);
        return true;
    }
    return choose_model(out, asked->model, err) &&
           usage_check_tokens(store, peer, &out->limits, err) &&
           account_check_run(&(struct account){store, peer, &out->share, out->model}, err);
}

void run_terms_free(struct run_terms *terms) {
    agent_release(&terms->agent);
    share_free(&terms->share);
    policy_free(&terms->policy);
    free(terms->model);
    *terms = (struct run_terms){0};
}
