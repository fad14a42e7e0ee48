#include "server/run/command.h"

#include "server/run/folders.h"

/* It is a turn of the shell agent, whether or not the host shares that. */
struct execution_outcome command_run(const struct execution_spec *asked) {
    AUTO_AGENT struct agent *shell = NULL;
    struct execution_outcome outcome = {.exit_code = -1};
    struct error err;
    if (!agent_load(asked->state, "shell", &shell, &err)) {
        outcome.failure = err;
        return outcome;
    }
    const struct run_terms terms = {shell, .policy = asked->terms->policy,
                                    .limits = asked->terms->limits, .jail = asked->terms->jail};
    struct execution_spec spec = *asked;
    spec.terms = &terms;
    spec.inputs = (struct turn_inputs){0};
    spec.conversation = NULL;
    spec.live = (struct live_spec){0};
    outcome = execution_run(&spec);
    folder_discard(spec.room);
    return outcome;
}
