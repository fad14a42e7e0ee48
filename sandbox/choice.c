#include "sandbox/choice.h"

#include "sandbox/backend_internal.h"

static bool refuse(const struct sandbox_status *status, const char *ending, struct error *err) {
    return error_set(err, ERROR_NO_JAIL, "the host has no kernel jail: %s. %s%s", status->cause,
                     status->remedy, ending);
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

bool jail_create(const struct jail_spec *spec, struct jail **out, struct error *err) {
    struct sandbox_status status = sandbox_probe(spec->state);
    struct jail_facts planned;
    if (!jail_choose_with(&status, spec->policy, &planned, err) ||
        !jail_create_with(planned.files_confined ? jail_kernel : &jail_soft, spec, out, err))
        return false;
    (*out)->facts.platform = status.platform;
    (*out)->facts.available = status.available;
    (*out)->without_proc = status.without_proc && planned.files_confined;
    return true;
}

bool jail_start(struct jail *jail, const struct launch *launch, os_socket *listener,
                struct error *err) {
    if (jail_start_unexplained(jail, launch, listener, err))
        return true;
    if (err->code != ERROR_NO_JAIL || jail->backend != jail_kernel)
        return false;
    /* Only a new probe can give the cause and the remedy. */
    sandbox_probe_forget();
    struct sandbox_status status = sandbox_probe(jail->spec.state);
    return status.available
               ? error_prefix(err, "the host's jail works, but would not start for this run")
               : refuse(&status, "", err);
}
