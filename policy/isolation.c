#include "policy/isolation.h"

#include "base/memory.h"
#include "base/text.h"

static const char *const enforcer_names[] = {"none", "agent", "gateway", "kernel"};
static const char *const credentials_names[] = {"none", "brokered", "exposed"};

/* Who keeps a control off. */
static enum enforcer enforcer_of_off(enum control control, const struct policy *policy,
                                     const struct jail_facts *jail,
                                     const struct agent_facts *agent) {
    /* An agent's flag takes a tool away, but its shell would still write files and open sockets. */
    bool undone = policy->on[CONTROL_SHELL] && control != CONTROL_WEB_SEARCH;
    enum enforcer at_most = agent->obeys[control] && !undone ? ENFORCER_AGENT : ENFORCER_NONE;
    switch (control) {
    case CONTROL_NETWORK:
        return jail->network_confined ? ENFORCER_KERNEL : at_most;
    case CONTROL_WEB_SEARCH:
        /* The filter binds only an agent that has no way around the gateway. */
        return jail->network_confined && !agent->model_unseen ? ENFORCER_GATEWAY : at_most;
    case CONTROL_EDITS:
        return jail->project_read_only ? ENFORCER_KERNEL : at_most;
    case CONTROL_SHELL:
        return jail->programs_confined && !agent->brings_shell ? ENFORCER_KERNEL : at_most;
    default:
        return ENFORCER_NONE;
    }
}

/* A control that is on restricts nothing, but for these two. */
static enum enforcer enforcer_of_on(enum control control, const struct jail_facts *jail) {
    if (control == CONTROL_JAIL && jail->files_confined)
        return ENFORCER_KERNEL;
    return control == CONTROL_NETWORK && jail->network_confined ? ENFORCER_GATEWAY : ENFORCER_NONE;
}

struct isolation isolation_assess(const struct policy *policy, const struct jail_facts *jail,
                                  const struct agent_facts *agent) {
    struct isolation isolation = {
        .kernel = jail->files_confined,
        .available = jail->available,
        /* Outside a kernel jail, any agent can read the host's keys by path. */
        .credentials = jail->files_confined ? agent->credentials : CREDENTIALS_EXPOSED,
    };
    text_store(isolation.mechanism, sizeof isolation.mechanism, jail->mechanism);
    text_store(isolation.platform, sizeof isolation.platform, jail->platform);
    text_store(isolation.preset, sizeof isolation.preset, policy_preset_name(policy));
    for (enum control control = 0; control < CONTROL_COUNT; control++) {
        isolation.on[control] = policy->on[control];
        isolation.enforced[control] = policy->on[control]
                                          ? enforcer_of_on(control, jail)
                                          : enforcer_of_off(control, policy, jail, agent);
    }
    return isolation;
}

const char *isolation_level(const struct isolation *isolation) {
    return isolation->kernel ? "kernel" : "soft";
}

json_t *isolation_to_json(const struct isolation *isolation) {
    json_t *controls = json_object();
    for (enum control control = 0; control < CONTROL_COUNT; control++)
        json_object_set_new(controls, control_name(control),
                            json_pack("{sb ss}", "on", isolation->on[control], "enforced",
                                      enforcer_names[isolation->enforced[control]]));
    /* clang-format off */
    return json_pack("{ss ss ss sb ss ss so}",
                     "level", isolation_level(isolation),
                     "mechanism", isolation->mechanism,
                     "platform", isolation->platform,
                     "os_isolation_available", isolation->available,
                     "preset", isolation->preset,
                     "credentials", credentials_names[isolation->credentials],
                     "controls", controls);
    /* clang-format on */
}

struct isolation isolation_from_json(const json_t *report) {
    struct isolation isolation = {
        .kernel = text_equal(json_get_text(report, "level"), "kernel"),
        .available = json_get_flag(report, "os_isolation_available"),
        .credentials = CREDENTIALS_EXPOSED,
    };
    text_store(isolation.mechanism, sizeof isolation.mechanism, json_get_text(report, "mechanism"));
    text_store(isolation.platform, sizeof isolation.platform, json_get_text(report, "platform"));
    text_store(isolation.preset, sizeof isolation.preset, json_get_text(report, "preset"));
    for (enum credentials each = 0; each < COUNT_OF(credentials_names); each++)
        if (text_equal(json_get_text(report, "credentials"), credentials_names[each]))
            isolation.credentials = each;
    for (enum control control = 0; control < CONTROL_COUNT; control++) {
        const json_t *state =
            json_object_get(json_object_get(report, "controls"), control_name(control));
        isolation.on[control] = json_get_flag(state, "on");
        for (enum enforcer each = 0; each < COUNT_OF(enforcer_names); each++)
            if (text_equal(json_get_text(state, "enforced"), enforcer_names[each]))
                isolation.enforced[control] = each;
    }
    return isolation;
}

json_t *isolation_report(const struct policy *policy, const struct jail_facts *jail,
                         const struct agent_facts *agent) {
    struct isolation isolation = isolation_assess(policy, jail, agent);
    return isolation_to_json(&isolation);
}
