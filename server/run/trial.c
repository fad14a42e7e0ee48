#include "server/run/trial.h"

#include "base/file.h"
#include "base/text.h"
#include "server/run/execution/execution.h"
#include "server/run/folders.h"

enum { TRIAL_MOST_SECONDS = 60 };

static void on_started(void *trial, const struct isolation *isolation, const char *project_path) {
    (void)project_path;
    ((struct trial *)trial)->isolation = *isolation;
}

static void on_event(void *trial, const char *type, json_t *data) {
    (void)trial, (void)type, (void)data;
}

static void on_blocked(void *trial, const char *target, const char *reason) {
    (void)target, (void)reason;
    ((struct trial *)trial)->blocked = true;
}

static bool refuse_call(void *trial, struct call_plan *plan, struct error *err) {
    (void)plan;
    ((struct trial *)trial)->called_model = true;
    return error_set(err, ERROR_POLICY, "a trial spends no tokens, so it can't call a model");
}

static bool try_in(const char *state, const char *room, const struct run_terms *terms,
                   const char *prompt, struct trial *out, struct error *err) {
    AUTO_FREE char *project = path_join(room, "project");
    if (!folder_make(project, err))
        return false;
    AUTO(stop_signal_destroy) struct stop_signal stop;
    stop_signal_init(&stop);
    AUTO_OUTCOME struct execution_outcome outcome = execution_run(&(struct execution_spec){
        .terms = terms,
        .prompt = prompt,
        .state = state,
        .project = project,
        .room = room,
        .stop = &stop,
        .watcher = {on_started, on_event, on_blocked, out, {refuse_call, .context = out}},
    });
    out->exit_code = outcome.exit_code;
    *err = outcome.failure;
    if (err->code != ERROR_NONE)
        return false;
    out->answer = text_copy(outcome.answer ? outcome.answer : "");
    return true;
}

bool trial_run(struct store *store, const struct share *share, const struct policy *policy,
               const char *prompt, struct trial *out, struct error *err) {
    const char *state = store_folder(store);
    out->exit_code = -1;
    AUTO_AGENT struct agent *agent = NULL;
    /* It only borrows, so it is not freed. */
    struct run_terms terms = {.share = *share, .policy = *policy};
    if (!agent_load(state, share->name, &agent, err) ||
        (prompt && !agent_check_policy(agent, policy, err)) ||
        !settings_limits(store, NULL, &terms.limits, err))
        return false;
    terms.agent = agent;
    terms.model = share->models.count > 0 ? share->models.items[0] : NULL;
    terms.policy.timeout = TRIAL_MOST_SECONDS;

    AUTO_FREE char *id = folder_new_id();
    AUTO_FREE char *room = folder_path(state, ROOMS, id);
    bool succeeded = try_in(state, room, &terms, prompt, out, err);
    folder_discard(room);
    return succeeded;
}

void trial_free(struct trial *trial) {
    free(trial->answer);
}
