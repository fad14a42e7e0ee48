#include "server/sharing/trial_start.h"

#include "agents/agent.h"
#include "base/memory.h"
#include "base/text.h"
#include "sandbox/probe/probe.h"
#include "server/run/trial.h"

enum { VERSION_MOST_BYTES = 80 };

bool trial_start_agent(struct store *store, const struct share *share, char **version,
                       struct string_list *warnings, struct error *err) {
    AUTO_AGENT struct agent *agent = NULL;
    AUTO_POLICY struct policy policy = {0};
    if (!agent_load(store_folder(store), share->name, &agent, err) ||
        !settings_policy(store, NULL, &policy, err))
        return false;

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
    return true;
}
