#include "server/sharing/trial_start.h"

#include "agents/agent.h"
#include "base/memory.h"
#include "base/text.h"
#include "sandbox/probe/probe.h"
#include "server/run/trial.h"

enum { VERSION_MOST_BYTES = 80 };

/* Starts it as a run would, as far as its first model call, which the gateway turns down. A login
 * would go around the gateway, so the trial always uses a made-up key. */
static void try_flags(struct store *store, const struct agent_info *info, const struct share *share,
                      const char *version, struct policy policy, struct error *unfit) {
    const struct provider *provider = provider_find(info->provider);
    if (!provider || (info->tested_version && version && strstr(version, info->tested_version)))
        return;
    AUTO_SHARE struct share stand_in = share_copy(share);
    stand_in.login = false;
    stand_in.api = provider->api;
    text_replace(&stand_in.key, "made-up-key-of-a-trial");
    text_replace(&stand_in.base_url, provider->base_url);
    policy.on[CONTROL_NETWORK] = false;
    policy.allowed_hosts = (struct string_list){0};

    AUTO_TRIAL struct trial trial = {0};
    struct error failure;
    if (trial_run(store, &stand_in, &policy, "help", &trial, &failure) || trial.called_model ||
        trial.exit_code <= 0)
        return;
    error_format(unfit, ERROR_AGENT_UNAVAILABLE,
                 "Its runs will fail, since it stops when it is given a run's flags. %s%s. %s",
                 info->tested_version ? "Install version " : "Check its descriptor",
                 info->tested_version ? info->tested_version : "", failure.message);
}

bool trial_start_examine(struct store *store, const struct share *share, char **version,
                         struct string_list *warnings, struct error *unfit, struct error *err) {
    AUTO_AGENT struct agent *agent = NULL;
    AUTO_POLICY struct policy policy = {0};
    if (!agent_load(store_folder(store), share->name, &agent, err) ||
        !settings_policy(store, NULL, &policy, err))
        return false;

    if (share->login && agent_info(agent)->login_caveat)
        string_list_add(warnings, agent_info(agent)->login_caveat);

    struct jail_facts jail;
    struct error refusal;
    if (!jail_choose(store_folder(store), &policy, &jail, &refusal)) {
        struct sandbox_status sandbox = sandbox_probe(store_folder(store));
        string_list_format(warnings,
                           "With no jail, %s could not be tried, and its runs will be refused: %s. "
                           "`guestroom doctor` gives the fix.",
                           share->name, sandbox.cause);
        return true;
    }
    if (!agent_check_policy(agent, &policy, &refusal)) {
        string_list_format(warnings, "Under the present policy, runs of %s will be refused: %s",
                           share->name, refusal.message);
        policy.on[CONTROL_SHELL] = true;
        if (!agent_check_policy(agent, &policy, &refusal))
            return true;
    }

    AUTO_TRIAL struct trial trial = {0};
    if (!trial_run(store, share, &policy, NULL, &trial, err))
        return error_prefix(err, "it does not start%s", jail.files_confined ? " in the jail" : "");
    const char *answer = trial.answer + strspn(trial.answer, " \r\n");
    if (*answer)
        *version = text_copy_part(answer, SMALLER(strcspn(answer, "\r\n"), VERSION_MOST_BYTES));
    try_flags(store, agent_info(agent), share, *version, policy, unfit);
    return true;
}

bool trial_start_agent(struct store *store, const struct share *share, char **version,
                       struct string_list *warnings, struct error *err) {
    struct error unfit = {0};
    if (!trial_start_examine(store, share, version, warnings, &unfit, err))
        return false;
    if (unfit.code != ERROR_NONE)
        string_list_add(warnings, unfit.message);
    return true;
}
