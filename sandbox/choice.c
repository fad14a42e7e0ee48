#include "sandbox/choice.h"

static bool refuse(const struct sandbox_status *status, const char *ending, struct error *err) {
    return error_set(err, ERROR_NO_JAIL, "the host has no kernel jail: %s. %s%s", status->cause,
                     status->remedy, ending);
}

struct jail_facts confined_facts(struct jail_facts facts, const struct policy *policy) {
    facts.files_confined = true;
    facts.network_confined = true;
    facts.project_read_only = !policy->on[CONTROL_EDITS];
    facts.programs_confined = !policy->on[CONTROL_SHELL];
    return facts;
}

bool jail_choose_with(const struct sandbox_status *status, const struct policy *policy,
                      struct jail_facts *out, struct error *err) {
    bool wanted = policy->on[CONTROL_JAIL];
    bool kernel = wanted && status->available;
    *out = (struct jail_facts){
        .mechanism = kernel ? status->mechanism : "none",
        .platform = status->platform,
        .available = status->available,
    };
    if (kernel) {
        *out = confined_facts(*out, policy);
        return true;
    }
    if (policy->require_kernel && status->available)
        return error_set(err, ERROR_NO_JAIL,
                         "the request requires a kernel jail, but the host's policy has the jail "
                         "off; ask for it with \"jail\": true");
    if (policy->require_kernel)
        return refuse(status, " The request requires a kernel jail.", err);
    if (wanted && !policy->allow_soft)
        return refuse(status, " Or, to run agents without one: `guestroom policy --allow-soft on`.",
                      err);
    return true;
}

bool jail_choose(const char *state, const struct policy *policy, struct jail_facts *out,
                 struct error *err) {
    struct sandbox_status status = sandbox_probe(state);
    return jail_choose_with(&status, policy, out, err);
}

void sandbox_explain_failure(const char *state, struct error *err) {
    sandbox_probe_forget();
    struct sandbox_status status = sandbox_probe(state);
    if (status.available)
        error_format_prefix(err, "the host's jail works, but would not start for this run");
    else
        refuse(&status, "", err);
}
