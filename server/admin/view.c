/* All that the page shows, in one answer. It holds no key, token or prompt. */
#include "server/admin/admin_internal.h"

#include "base/os/system.h"
#include "server/http/reply.h"
#include "server/run/queue.h"
#include "server/sharing/lending.h"
#include "server/sharing/overview.h"
#include "server/store/settings.h"
#include "server/store/usage.h"

enum { CHART_DAYS = 14 };

static json_t *list_presets(void) {
    json_t *list = json_array();
    for (size_t i = 0; i < PRESET_COUNT; i++) {
        struct policy policy = {.timeout = presets[i].timeout};
        memcpy(policy.on, presets[i].on, sizeof policy.on);
        json_array_append_new(list, policy_to_json_for_operator(&policy));
    }
    return list;
}

static json_t *list_limit_fields(void) {
    static const char *const units[] = {
        [UNIT_COUNT] = "count", [UNIT_BYTES] = "bytes", [UNIT_SECONDS] = "seconds"};
    json_t *list = json_array();
    for (const struct limit_field *field = limit_fields; field < limit_fields + LIMIT_COUNT;
         field++)
        json_array_append_new(list,
                              json_pack("{ss ss sI sb ss}", "name", field->name, "unit",
                                        units[field->unit], "standard", (json_int_t)field->standard,
                                        "per_peer", field->per_peer, "meaning", field->meaning));
    return list;
}

/* Adds "if_off": who would enforce each control but the jail, were it switched off. */
static json_t *describe_isolation(struct store *store, const struct policy *policy) {
    struct policy strictest = {.on[CONTROL_JAIL] = policy->on[CONTROL_JAIL],
                               .allow_soft = policy->allow_soft};
    AUTO_JSON json_t *if_off = overview_isolation(store, &strictest);
    json_t *isolation = overview_isolation(store, policy);
    json_object_set(isolation, "if_off", json_object_get(if_off, "controls"));
    return isolation;
}

/* A peer's own policy may be looser than the host's, and the indicator has to say so. */
static void add_what_holds(struct store *store, json_t *view) {
    AUTO_POLICY struct policy of_host = policy_default();
    policy_add_layer(&of_host, json_object_get(view, "policy"));
    json_object_set_new(view, "isolation", describe_isolation(store, &of_host));

    const json_t *peers = json_object_get(view, "peers");
    for (size_t i = 0; i < json_array_size(peers); i++) {
        json_t *peer = json_array_get(peers, i);
        const json_t *own = json_object_get(peer, "policy");
        AUTO_POLICY struct policy policy = policy_copy(&of_host);
        policy_add_layer(&policy, own);
        json_object_set_new(peer, "effective_policy", policy_to_json_for_operator(&policy));
        json_object_set_new(peer, "isolation",
                            json_object_size(own) > 0
                                ? describe_isolation(store, &policy)
                                : json_incref(json_object_get(view, "isolation")));
    }
}

bool admin_view(struct request *request, struct error *err) {
    struct store *store = request->service->store;
    AUTO_JSON json_t *view = NULL;
    AUTO_JSON json_t *choices = NULL;
    AUTO_JSON json_t *limits = NULL;
    AUTO_JSON json_t *usage = NULL;
    AUTO_JSON json_t *toolchains = NULL;
    if (!overview(store, &view, err) || !overview_toolchains(store, &toolchains, err) ||
        !lending_choices(store, &choices, err) ||
        !settings_layer(store, LAYER_LIMITS, NULL, &limits, err) ||
        !usage_history(store, CHART_DAYS, &usage, err))
        return false;

    add_what_holds(store, view);
    /* clang-format off */
    AUTO_JSON json_t *more = json_pack("{sI sO sO sO sO si so so so}",
        "now_ms", (json_int_t)os_now_ms(),
        "offers", choices,
        "toolchains", toolchains,
        "limits", limits,
        "usage", usage,
        "usage_days", CHART_DAYS,
        "runs", queue_list(request->service->queue),
        "presets", list_presets(),
        "limit_fields", list_limit_fields());
    /* clang-format on */
    json_object_update(view, more);
    return reply_json(request, 200, view);
}
