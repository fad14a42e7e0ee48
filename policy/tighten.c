/* A peer's request against the host's policy. */
#include "policy/policy.h"

#include "base/text.h"
#include "base/units.h"

static bool is_longer(int64_t timeout, int64_t than) {
    return than != 0 && (timeout == 0 || timeout > than);
}

static bool check_no_looser(const struct policy *wanted, const struct policy *given,
                            struct error *err) {
    for (enum control control = 0; control < CONTROL_COUNT; control++) {
        bool tight = control == CONTROL_JAIL;
        if (given->on[control] == tight && wanted->on[control] != tight)
            return error_set(err, ERROR_POLICY,
                             "the host has %s %s, and a request can only tighten its policy",
                             control_name(control), tight ? "on" : "off");
    }
    if (is_longer(wanted->timeout, given->timeout))
        return error_set(err, ERROR_POLICY,
                         "the host's timeout is %s, and a request can only shorten it",
                         amount_show(given->timeout, UNIT_SECONDS).text);
    if (wanted->allow_soft && !given->allow_soft)
        return error_set(err, ERROR_POLICY, "only the host's operator can turn allow_soft on");
    if (wanted->allowed_hosts.count > given->allowed_hosts.count)
        return error_set(err, ERROR_POLICY, "only the host's operator can add to allowed_hosts");
    return true;
}

static bool read_request(const json_t *request, json_t *layer, bool *require_kernel,
                         struct error *err) {
    AUTO_JSON json_t *change = json_deep_copy(request);
    const json_t *require = json_object_get(request, "require");
    *require_kernel = require && !json_is_null(require);
    if (*require_kernel && !text_equal(json_string_value(require), "kernel"))
        return error_set(err, ERROR_BAD_REQUEST, "\"require\" can only be \"kernel\"");
    json_object_del(change, "require");
    /* Even one that is lent already, or the answer would confirm a guess at the host's paths. */
    if (json_object_get(request, "tools"))
        return error_set(err, ERROR_POLICY, "only the host's operator can lend tools");
    if (json_object_get(request, "shares") || json_object_get(request, "models"))
        return error_set(err, ERROR_POLICY, "only the host's operator can set shares and models");
    if (policy_layer_change(layer, change, err))
        return true;
    err->code = ERROR_BAD_REQUEST;
    return false;
}

bool policy_tighten(struct policy *policy, const json_t *request, struct error *err) {
    AUTO_JSON json_t *layer = json_object();
    AUTO_POLICY struct policy wanted = policy_copy(policy);
    if (!read_request(request, layer, &wanted.require_kernel, err))
        return error_prefix(err, "policy");
    policy_add_layer(&wanted, layer);

    /* Naming a preset asks for its toggles, not for more time than the host gives. */
    if (!json_object_get(request, "timeout") && is_longer(wanted.timeout, policy->timeout))
        wanted.timeout = policy->timeout;
    if (!check_no_looser(&wanted, policy, err))
        return false;

    policy_free(policy);
    *policy = policy_copy(&wanted);
    return true;
}
