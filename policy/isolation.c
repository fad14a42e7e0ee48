#include "policy/isolation.h"

/* Who keeps a control off. */
static const char *enforcer_of_off(enum control control, const struct policy *policy,
                                   const struct jail_facts *jail, const struct agent_facts *agent) {
    /* An agent's flag takes a tool away, but its shell would still write files and open sockets. */
    bool undone = policy->on[CONTROL_SHELL] && control != CONTROL_WEB_SEARCH;
    const char *at_most = agent->obeys[control] && !undone ? "agent" : "none";
    switch (control) {
    case CONTROL_NETWORK:
        return jail->network_confined ? "kernel" : at_most;
    case CONTROL_WEB_SEARCH:
        /* The filter binds only an agent that has no way around the gateway. */
        return jail->network_confined && !agent->model_unseen ? "gateway" : at_most;
    case CONTROL_EDITS:
        return jail->project_read_only ? "kernel" : at_most;
    case CONTROL_SHELL:
        return jail->programs_confined && !agent->brings_shell ? "kernel" : at_most;
    default:
        return "none";
    }
}

/* A control that is on restricts nothing, but for these two. */
static const char *enforcer_of_on(enum control control, const struct jail_facts *jail) {
    if (control == CONTROL_JAIL && jail->files_confined)
        return "kernel";
    return control == CONTROL_NETWORK && jail->network_confined ? "gateway" : "none";
}

static const char *credentials_name(const struct jail_facts *jail,
                                    const struct agent_facts *agent) {
    /* Outside a kernel jail, any agent can read the host's keys by path. */
    if (!jail->files_confined || agent->credentials == CREDENTIALS_EXPOSED)
        return "exposed";
    return agent->credentials == CREDENTIALS_BROKERED ? "brokered" : "none";
}

json_t *isolation_report(const struct policy *policy, const struct jail_facts *jail,
                         const struct agent_facts *agent) {
    json_t *controls = json_object();
    for (enum control control = 0; control < CONTROL_COUNT; control++) {
        bool on = policy->on[control];
        const char *by =
            on ? enforcer_of_on(control, jail) : enforcer_of_off(control, policy, jail, agent);
        json_object_set_new(controls, control_name(control),
                            json_pack("{sb ss}", "on", on, "enforced", by));
    }
    /* clang-format off */
    return json_pack("{ss ss ss sb ss ss so}",
                     "level", jail->files_confined ? "kernel" : "soft",
                     "mechanism", jail->mechanism,
                     "platform", jail->platform,
                     "os_isolation_available", jail->available,
                     "preset", policy_preset_name(policy),
                     "credentials", credentials_name(jail, agent),
                     "controls", controls);
    /* clang-format on */
}
