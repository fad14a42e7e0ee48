#include "server/sharing/overview.h"

#include "base/text.h"
#include "sandbox/probe/probe.h"
#include "sandbox/toolchains/toolchains.h"
#include "server/costs/budget.h"
#include "server/instance.h"
#include "server/pool/roster.h"
#include "server/reach/status.h"
#include "server/store/facts.h"
#include "server/store/pool/directory.h"
#include "server/store/runs.h"
#include "server/store/settings.h"
#include "server/store/shares.h"
#include "server/store/usage.h"

enum { RECENT_RUNS = 5 };

json_t *overview_isolation(struct store *store, const struct policy *policy) {
    struct jail_facts jail;
    struct error refusal;
    bool allowed = jail_choose(store_folder(store), policy, &jail, &refusal);
    struct agent_facts usual = {
        .credentials = CREDENTIALS_BROKERED,
        .obeys = {[CONTROL_WEB_SEARCH] = true, [CONTROL_EDITS] = true, [CONTROL_SHELL] = true},
    };
    json_t *report = isolation_report(policy, &jail, &usual);
    json_object_set_new(report, "refused", json_boolean(!allowed));
    if (!jail.available) {
        struct sandbox_status status = sandbox_probe(store_folder(store));
        json_object_set_new(report, "cause", json_text(status.cause));
        json_object_set_new(report, "remedy", json_text(status.remedy));
    }
    return report;
}

static bool describe_peer(struct store *store, json_t *row, struct error *err) {
    struct peer peer = {.id = json_get_integer(row, "id"),
                        .expires_ms = json_get_integer(row, "expires_ms")};
    text_store(peer.name, sizeof peer.name, json_get_text(row, "name"));
    struct spending today = {0};
    AUTO_POLICY struct policy policy = {0};
    AUTO_JSON json_t *own_policy = NULL;
    AUTO_JSON json_t *own_limits = NULL;
    AUTO_JSON json_t *budgets = NULL;
    if (!usage_today(store, &peer, &today, err) || !budget_describe(store, &peer, &budgets, err) ||
        !settings_policy(store, peer.name, &policy, err) ||
        !settings_layer(store, LAYER_POLICY, peer.name, &own_policy, err) ||
        !settings_layer(store, LAYER_LIMITS, peer.name, &own_limits, err))
        return false;
    struct error expiry;
    json_object_set_new(row, "today", spending_to_json(today));
    json_object_set(row, "budgets", budgets);
    json_object_set_new(row, "expired", json_boolean(!peers_check_expiry(&peer, &expiry)));
    json_object_set_new(row, "preset", json_string(policy_preset_name(&policy)));
    json_object_set(row, "policy", own_policy);
    json_object_set(row, "limits", own_limits);
    return true;
}

bool overview_peers(struct store *store, json_t **out, struct error *err) {
    AUTO_JSON json_t *peers = NULL;
    if (!peers_list(store, &peers, err))
        return false;
    for (size_t i = json_array_size(peers); i-- > 0;) {
        if (describe_peer(store, json_array_get(peers, i), err))
            continue;
        if (err->code != ERROR_NOT_FOUND)
            return false;
        /* Revoked just now. */
        json_array_remove(peers, i);
    }
    *out = STEAL(peers);
    return true;
}

static json_t *peers_with_tool(const json_t *peers, const char *folder) {
    json_t *names = json_array();
    for (size_t i = 0; i < json_array_size(peers); i++) {
        const json_t *peer = json_array_get(peers, i);
        AUTO_STRINGS struct string_list own = {0};
        json_get_strings(json_object_get(peer, "policy"), "tools", &own);
        if (string_list_has(&own, folder))
            json_array_append(names, json_object_get(peer, "name"));
    }
    return names;
}

bool overview_toolchains(struct store *store, json_t **out, struct error *err) {
    AUTO_POLICY struct policy of_host = {0};
    AUTO_JSON json_t *peers = NULL;
    if (!settings_policy(store, NULL, &of_host, err) || !overview_peers(store, &peers, err))
        return false;
    AUTO_POLICY struct policy all = policy_copy(&of_host);
    for (size_t i = 0; i < json_array_size(peers); i++)
        policy_add_layer(&all, json_object_get(json_array_get(peers, i), "policy"));
    toolchains_find(store_folder(store), &all.tools);

    *out = toolchains_describe(&all.tools, store_folder(store));
    for (size_t i = 0; i < all.tools.count; i++) {
        const char *folder = all.tools.items[i];
        json_t *tool = json_array_get(*out, i);
        json_object_set_new(tool, "lent", json_boolean(string_list_has(&of_host.tools, folder)));
        json_object_set_new(tool, "peers", peers_with_tool(peers, folder));
    }
    return true;
}

void overview_add_runs_elsewhere(struct store *store, json_t *runs) {
    AUTO_RUN_SUMMARIES struct run_summaries elsewhere = {0};
    struct error unread;
    if (!store_is_pooled(store) || !directory_unfinished_runs(store, NULL, &elsewhere, &unread))
        return;
    AUTO_JSON json_t *listed = run_summaries_to_json(&elsewhere, FOR_OPERATOR);
    json_array_extend(runs, listed);
}

static bool add_runs(struct store *store, bool running, json_t *view, struct error *err) {
    AUTO_RUN_SUMMARIES struct run_summaries unfinished = {0};
    AUTO_RUN_SUMMARIES struct run_summaries newest = {0};
    if (!runs_unfinished(store, &unfinished, err))
        return false;
    /* A server that crashed leaves its runs unfinished until the next one starts. */
    json_t *runs = running ? run_summaries_to_json(&unfinished, FOR_OPERATOR) : json_array();
    json_object_set_new(view, "runs", runs);
    overview_add_runs_elsewhere(store, runs);
    size_t skipped = json_array_size(runs) + (running ? 0 : unfinished.count);
    if (!runs_list(store, NULL, RECENT_RUNS + (int)skipped, &newest, err))
        return false;
    json_t *recent = json_array();
    for (size_t i = 0; i < newest.count && json_array_size(recent) < RECENT_RUNS; i++)
        if (run_summary_has_ended(&newest.items[i]))
            json_array_append_new(recent, run_summary_to_json(&newest.items[i], FOR_OPERATOR));
    json_object_set_new(view, "recent_runs", recent);
    return true;
}

bool overview(struct store *store, json_t **out, struct error *err) {
    bool sharing = false;
    AUTO_FREE char *address = NULL;
    AUTO_POLICY struct policy policy = {0};
    AUTO_JSON json_t *shares = NULL;
    AUTO_JSON json_t *peers = NULL;
    AUTO_JSON json_t *budgets = NULL;
    AUTO_JSON json_t *pool = NULL;
    AUTO_FREE char *draining = NULL;
    if (!roster_describe(store, &pool, err) || !settings_sharing(store, &sharing, err) ||
        !budget_describe(store, NULL, &budgets, err) ||
        !facts_get(store, FACT_DRAINING, &draining, err) ||
        !reach_listen_address(store, &address, err) ||
        !settings_policy(store, NULL, &policy, err) || !shares_list(store, &shares, err) ||
        !overview_peers(store, &peers, err))
        return false;

    bool running = instance_is_running(store_folder(store));
    /* clang-format off */
    AUTO_JSON json_t *view = json_pack("{ss so sb so sb so so sO sO sO sO sb}",
        "version", GUESTROOM_VERSION,
        "state", json_text(store_folder(store)),
        "running", running,
        "listen_address", json_text(address),
        "sharing", sharing,
        "policy", policy_to_json_for_operator(&policy),
        "isolation", overview_isolation(store, &policy),
        "shares", shares,
        "peers", peers,
        "budgets", budgets,
        "pool", pool,
        "draining", running && draining);
    /* clang-format on */
    if (!add_runs(store, running, view, err))
        return false;
    *out = STEAL(view);
    return true;
}
