/* GET /healthz, GET /readyz and GET /v1/host. */
#include "server/http/api.h"

#include "base/memory.h"
#include "base/text.h"
#include "sandbox/probe/probe.h"
#include "sandbox/toolchains/toolchains.h"
#include "server/costs/budget.h"
#include "server/http/reply.h"
#include "server/pool/monitor.h"
#include "server/pool/readiness.h"
#include "server/reach/way_manager.h"
#include "server/run/access.h"
#include "server/run/run_terms.h"
#include "server/store/cache.h"
#include "server/store/settings.h"
#include "server/store/usage.h"

/* What a client must not send to, or expect of, a host that does not list it. */
static const char *const features[] = {
    "costs", "copy_workspace", "check",     "transcript",    "delete_run", "env",
    "setup", "keep_home",      "files",     "ignore_rules",  "safe_moves", "differences",
    "git",   "attachments",    "effort",    "verbose",       "input",      "questions",
    "live",  "urls",           "run_delta", "brief_results", "resume",     NULL,
};

bool api_health(struct request *request, struct error *err) {
    (void)err;
    AUTO_JSON json_t *body = json_pack("{ss}", "status", "ok");
    return reply_json(request, 200, body);
}

bool api_readiness(struct request *request, struct error *err) {
    (void)err;
    enum readiness readiness = readiness_of(request->service);
    AUTO_JSON json_t *body = json_pack("{ss}", "status", readiness_name(readiness));
    return reply_json(request, readiness == READINESS_READY ? 200 : 503, body);
}

/* A client takes a refusal to hold for any run. So that of an unpriced default model is given only
 * if no other can be named, or if the caller has said that it names none. */
static bool decide(const struct request *request, const char *agent, struct run_terms *terms,
                   struct error *refusal) {
    const char *model = request_query(request, "model");
    struct run_request asked = {.agent = (char *)agent,
                                .model = text_is_empty(model) ? NULL : (char *)model};
    return run_terms_decide(request->service->store, &request->peer, &asked, terms, refusal) ||
           (refusal->code == ERROR_UNPRICED && !model && terms->share.models.count != 1);
}

static json_t *describe_agent(const struct request *request, const char *name,
                              const struct jail_facts *jail) {
    AUTO_RUN_TERMS struct run_terms terms = {0};
    struct error refusal = {0};
    bool allowed = decide(request, name, &terms, &refusal);
    json_t *agent =
        json_pack("{ss so so}", "name", name, "models", json_from_strings(&terms.share.models),
                  "refused", allowed ? json_null() : json_from_error(&refusal));
    if (terms.agent) {
        const struct agent_info *info = agent_info(terms.agent);
        struct agent_facts facts = agent_facts(terms.agent, &terms.share);
        json_object_set_new(agent, "title", json_text(info->title));
        json_object_set_new(agent, "tested", json_boolean(info->tested_version));
        json_object_set_new(agent, "takes", turn_inputs_taken_by(terms.agent));
        json_object_set_new(agent, "isolation", isolation_report(&terms.policy, jail, &facts));
    }
    return agent;
}

static bool add_shares(const struct request *request, const struct jail_facts *jail, json_t *host,
                       struct error *err) {
    struct store *store = request->service->store;
    AUTO_STRINGS struct string_list agents = {0};
    AUTO_STRINGS struct string_list relayed = {0};
    if (!access_shared_names(store, &request->peer, SHARE_AGENT, &agents, err) ||
        !access_shared_names(store, &request->peer, SHARE_PROVIDER, &relayed, err))
        return false;
    for (size_t i = 0; i < agents.count; i++)
        json_array_append_new(json_object_get(host, "agents"),
                              describe_agent(request, agents.items[i], jail));
    for (size_t i = 0; i < relayed.count; i++) {
        AUTO_SHARE struct share share = {0};
        if (access_share(store, &request->peer, SHARE_PROVIDER, relayed.items[i], &share, err))
            json_array_append_new(json_object_get(host, "providers"),
                                  json_pack("{ss ss so}", "name", share.name, "api",
                                            model_api_name(share.api), "models",
                                            json_from_strings(&share.models)));
    }
    return true;
}

static json_t *left_of(int64_t quota, int64_t used) {
    return quota ? json_integer(LARGER(quota - used, 0)) : json_null();
}

static bool add_budgets(const struct request *request, json_t *host, struct error *err) {
    struct budget_standing standing;
    json_t *budgets = NULL;
    CACHE_SCOPE;
    if (!budget_standing(request->service->store, &request->peer, &standing, err) ||
        !budget_describe(request->service->store, &request->peer, &budgets, err))
        return false;
    json_t *limits = json_object_get(host, "limits");
    int64_t left = standing.nanodollars_left;
    json_object_set_new(limits, "dollars_left",
                        left == NO_BUDGET ? json_null() : json_dollars(left));
    json_object_set_new(budgets, "warning", json_text(standing.warning));
    json_object_set_new(host, "budgets", budgets);
    return true;
}

/* The host's own budgets are left out: what is left of them tells what others have spent. */
static bool add_spending(const struct request *request, json_t *host, struct error *err) {
    json_t *limits = limits_to_json(&request->limits);
    json_object_del(limits, "host_dollars_per_day");
    json_object_del(limits, "host_dollars_per_month");
    json_object_set_new(host, "limits", limits);
    struct spending today;
    /* Clients ask this before they fetch a result, which needs no pool's database. */
    if (!usage_today(request->service->store, &request->peer, &today, err))
        return err->code == ERROR_NO_DATABASE;
    int64_t tokens = usage_tokens(today.usage);
    json_object_set_new(limits, "tokens_left", left_of(request->limits.tokens_per_day, tokens));
    json_object_set_new(limits, "runs_left", left_of(request->limits.runs_per_day, today.runs));
    json_object_set_new(limits, "resets_in_seconds", json_integer(usage_seconds_to_reset()));
    json_object_set_new(host, "usage", spending_to_json(today));
    return add_budgets(request, host, err);
}

/* For no agent in particular: the weakest credentials of those shared, and no flag relied on. */
static json_t *describe_isolation(const struct request *request, const struct policy *policy,
                                  const struct jail_facts *jail, const json_t *agents) {
    struct agent_facts any = {.credentials = CREDENTIALS_BROKERED};
    for (size_t i = 0; i < json_array_size(agents); i++) {
        const json_t *isolation = json_object_get(json_array_get(agents, i), "isolation");
        if (text_equal(json_get_text(isolation, "credentials"), "exposed"))
            any = (struct agent_facts){CREDENTIALS_EXPOSED, .model_unseen = true};
    }
    json_t *report = isolation_report(policy, jail, &any);
    if (!jail->available) {
        struct sandbox_status status = sandbox_probe(request->service->state);
        json_object_set_new(report, "cause", json_text(status.cause));
        json_object_set_new(report, "remedy", json_text(status.remedy));
    }
    return report;
}

static json_t *describe_features(void) {
    json_t *names = json_array();
    for (const char *const *name = features; *name; name++)
        json_array_append_new(names, json_string(*name));
    return names;
}

bool api_host(struct request *request, struct error *err) {
    struct store *store = request->service->store;
    bool sharing = false;
    AUTO_POLICY struct policy policy = {0};
    if (!settings_sharing(store, &sharing, err) ||
        !settings_policy(store, request->peer.name, &policy, err))
        return false;
    struct jail_facts jail;
    struct error refusal;
    jail_choose(request->service->state, &policy, &jail, &refusal);

    AUTO_JSON json_t *host =
        json_pack("{ss ss sb s[] s[] so}", "version", GUESTROOM_VERSION, "peer", request->peer.name,
                  "sharing", sharing, "agents", "providers", "policy", policy_to_json(&policy));
    json_object_set_new(host, "tools", toolchains_names(&policy));
    json_object_set_new(host, "caller_port", json_integer(request_caller_port(request)));
    json_object_set_new(host, "expires_ms",
                        request->peer.expires_ms ? json_integer(request->peer.expires_ms)
                                                 : json_null());
    /* A host's own addresses would lead past its pool's balancer. */
    struct monitor *monitor = request->service->monitor;
    json_object_set_new(host, "urls",
                        monitor ? monitor_pool_urls(monitor)
                                : way_manager_urls(request->service->ways));
    json_object_set_new(host, "features", describe_features());
    if ((sharing && !add_shares(request, &jail, host, err)) || !add_spending(request, host, err))
        return false;
    json_object_set_new(
        host, "isolation",
        describe_isolation(request, &policy, &jail, json_object_get(host, "agents")));
    return reply_json(request, 200, host);
}
