/* What the page reads every second. It holds no key, token or prompt. */
#include "server/admin/admin_internal.h"

#include "base/os/system.h"
#include "server/http/reply.h"
#include "server/reach/status.h"
#include "server/run/queue.h"
#include "server/sharing/lending.h"
#include "server/sharing/older_policy.h"
#include "server/sharing/overview.h"
#include "server/store/history.h"
#include "server/store/settings.h"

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
    static const char *const units[] = {[UNIT_COUNT] = "count",
                                        [UNIT_BYTES] = "bytes",
                                        [UNIT_SECONDS] = "seconds",
                                        [UNIT_DOLLARS] = "dollars"};
    json_t *list = json_array();
    for (const struct limit_field *field = limit_fields; field < limit_fields + LIMIT_COUNT;
         field++)
        json_array_append_new(list,
                              json_pack("{ss ss sI sb ss}", "name", field->name, "unit",
                                        units[field->unit], "standard", (json_int_t)field->standard,
                                        "per_peer", field->per_peer, "meaning", field->meaning));
    return list;
}

/* Adds "if_off": who would enforce each control but the jail, were it alone switched off. */
static json_t *describe_isolation(struct store *store, const struct policy *policy) {
    json_t *if_off = json_object();
    for (enum control control = CONTROL_JAIL + 1; control < CONTROL_COUNT; control++) {
        /* It only borrows, so it is not freed. */
        struct policy stricter = *policy;
        stricter.on[control] = false;
        AUTO_JSON json_t *report = overview_isolation(store, &stricter);
        const char *name = control_name(control);
        const json_t *state = json_object_get(json_object_get(report, "controls"), name);
        json_object_set(if_off, name, json_object_get(state, "enforced"));
    }
    json_t *isolation = overview_isolation(store, policy);
    json_object_set_new(isolation, "if_off", if_off);
    return isolation;
}

void admin_describe_peer(struct store *store, const struct policy *of_host,
                         json_t *isolation_of_host, json_t *peer) {
    const json_t *own = json_object_get(peer, "policy");
    AUTO_POLICY struct policy policy = policy_copy(of_host);
    policy_add_layer(&policy, own);
    json_object_set_new(peer, "effective_policy", policy_to_json_for_operator(&policy));
    json_object_set_new(peer, "isolation",
                        isolation_of_host && json_object_size(own) == 0
                            ? json_incref(isolation_of_host)
                            : describe_isolation(store, &policy));
}

/* A peer's own policy may be looser than the host's, and the indicator has to say so. */
static void add_what_holds(struct store *store, json_t *view) {
    AUTO_POLICY struct policy of_host = policy_default();
    policy_add_layer(&of_host, json_object_get(view, "policy"));
    json_t *isolation = describe_isolation(store, &of_host);
    json_object_set_new(view, "isolation", isolation);
    const json_t *peers = json_object_get(view, "peers");
    for (size_t i = 0; i < json_array_size(peers); i++)
        admin_describe_peer(store, &of_host, isolation, json_array_get(peers, i));
}

bool admin_view(struct request *request, struct error *err) {
    struct store *store = request->service->store;
    AUTO_JSON json_t *runs = queue_list(request->service->queue);
    AUTO_JSON json_t *view = NULL;
    AUTO_JSON json_t *choices = NULL;
    AUTO_JSON json_t *limits = NULL;
    AUTO_JSON json_t *toolchains = NULL;
    AUTO_JSON json_t *older_policy = NULL;
    AUTO_JSON json_t *reach = NULL;
    uint64_t mark = 0;
    overview_add_runs_elsewhere(store, runs);
    if (!overview(store, &view, err) || !overview_toolchains(store, &toolchains, err) ||
        !lending_choices(store, &choices, err) ||
        !settings_layer(store, LAYER_LIMITS, NULL, &limits, err) ||
        !older_policy_runs(store, runs, &older_policy, err) || !reach_status(store, &reach, err) ||
        !history_mark(store, &mark, err))
        return false;

    add_what_holds(store, view);
    json_object_del(view, "recent_runs");
    /* clang-format off */
    AUTO_JSON json_t *more = json_pack("{sI sI sO sO sO sO sO sO so so}",
        "now_ms", (json_int_t)os_now_ms(),
        "history_mark", (json_int_t)mark,
        "offers", choices,
        "toolchains", toolchains,
        "limits", limits,
        "runs", runs,
        "older_policy", older_policy,
        "reach", reach,
        "presets", list_presets(),
        "limit_fields", list_limit_fields());
    /* clang-format on */
    json_object_update(view, more);
    return reply_json(request, 200, view);
}
