/* policy/policy.h: what a run may do: presets, toggles, and how a peer may tighten them. */
#pragma once

#include "base/json.h"

enum control {
    CONTROL_JAIL,
    CONTROL_NETWORK,
    CONTROL_WEB_SEARCH,
    CONTROL_EDITS,
    CONTROL_SHELL,
    CONTROL_COUNT
};

struct policy {
    bool on[CONTROL_COUNT];
    /* In seconds; 0 is none. */
    int64_t timeout;
    /* The operator lets runs go on in the soft jail where no kernel jail works. */
    bool allow_soft;
    /* The peer would rather be refused than run in the soft jail. */
    bool require_kernel;
    /* As policy/host_rule.h writes them. */
    struct string_list allowed_hosts;
    /* The folders of the toolchains that are lent, by resolved path. */
    struct string_list tools;
    /* The only ones that the peer may use. Empty allows all that the host lends. */
    struct string_list shares;
    struct string_list models;
};

struct preset {
    const char *name;
    bool on[CONTROL_COUNT];
    int64_t timeout;
};

enum { PRESET_COUNT = 4 };
/* The default comes first. */
extern const struct preset presets[PRESET_COUNT];

#define AUTO_POLICY AUTO(policy_free)

/* As in JSON: "web_search". */
const char *control_name(enum control control);

struct policy policy_default(void);
struct policy policy_copy(const struct policy *policy);
void policy_free(struct policy *policy);

/* The preset that has these toggles, or "custom". */
const char *policy_preset_name(const struct policy *policy);
json_t *policy_to_json(const struct policy *policy);
/* The same with the paths of the lent toolchains. */
json_t *policy_to_json_for_operator(const struct policy *policy);

/* A layer is a JSON object that holds some of a policy: the five toggles, "timeout", "allow_soft",
 * "allowed_hosts" and "tools". The host has one over the default, and a peer may have one over
 * that, which may also hold "shares" and "models". */

/* Checks `change`, which may also name a "preset", and writes it into `layer`. A null field is
 * taken out of the layer. Toggles and the timeout may be text, as people type them. */
MUST_CHECK bool policy_layer_change(json_t *layer, const json_t *change, struct error *err);
/* A layer's hosts and tools add to those that are there. */
void policy_add_layer(struct policy *policy, const json_t *layer);

/* Applies a peer's request. Asking for more than `policy` gives is ERROR_POLICY. */
MUST_CHECK bool policy_tighten(struct policy *policy, const json_t *request, struct error *err);
