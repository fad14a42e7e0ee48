#include "server/run/recorder.h"

#include "base/os/system.h"
#include "base/text.h"
#include "server/costs/account.h"
#include "server/costs/budget.h"
#include "server/store/log.h"
#include "server/store/runs.h"
#include "server/store/settings.h"
#include "server/store/usage.h"

enum { MOST_NOTICES = 100, ASK_AGAIN_MS = 200 };

/* With the run locked, so that summaries are stored in the order in which they were made. */
static void store_summary(struct run *run) {
    struct error err;
    if (!runs_update(run->service->store, &run->summary, &err))
        stop_signal_raise(&run->stop, &err);
}

static void emit_notice(struct run *run, const char *text) {
    AUTO_JSON json_t *event = json_pack("{so}", "text", json_text(text));
    run_emit(run, "notice", event);
}

static void store_as_running(struct run *run) {
    LOCK_SCOPE(&run->mutex);
    run->summary.status = RUN_RUNNING;
    json_decref(run->summary.policy);
    run->summary.policy = policy_to_json_for_operator(&run->terms.policy);
    store_summary(run);
}

void recorder_note_running(struct run *run) {
    store_as_running(run);
    store_share_now(run->service->store);
}

static void note_start(struct run *run, const struct isolation *isolation,
                       const char *project_path) {
    LOCK_SCOPE(&run->mutex);
    run->summary.started = true;
    run->summary.isolation = *isolation;
    text_replace(&run->summary.project_path, project_path);
}

static void take_early_notices(struct run *run, struct string_list *out) {
    LOCK_SCOPE(&run->mutex);
    run->told_start = true;
    string_list_add_all(out, &run->summary.notices);
}

static void on_started(void *context, const struct isolation *isolation, const char *project_path) {
    struct run *run = context;
    note_start(run, isolation, project_path);
    recorder_note_running(run);
    AUTO_JSON json_t *event =
        json_pack("{ss ss so so}", "id", run->id, "agent", run->asked.agent, "model",
                  json_text(run->terms.model), "isolation", isolation_to_json(isolation));
    json_object_set_new(event, "project_path", json_text(project_path));
    json_object_set_new(event, "reused", json_boolean(run->reuses_process));
    run_emit(run, "started", event);
    AUTO_STRINGS struct string_list early_notices = {0};
    take_early_notices(run, &early_notices);
    for (size_t i = 0; i < early_notices.count; i++)
        emit_notice(run, early_notices.items[i]);
}

static void on_blocked(void *context, const char *target, const char *reason) {
    struct run *run = context;
    if (!run_note_blocked(run, target, reason))
        return;
    log_add(run->service->store, "blocked", run->peer.name,
            json_pack("{ss so}", "run", run->id, "target", json_text(target)), "blocked %s: %s",
            target, reason);
    AUTO_JSON json_t *event =
        json_pack("{so so}", "target", json_text(target), "reason", json_text(reason));
    run_emit(run, "blocked", event);
}

/* Returns whether to emit it now. Clients take the run's id from the first event, so a notice
 * waits for "started". */
static bool note_notice(struct run *run, const char *text) {
    LOCK_SCOPE(&run->mutex);
    struct string_list *notices = &run->summary.notices;
    if (notices->count == MOST_NOTICES || string_list_has(notices, text))
        return false;
    string_list_add(notices, text);
    return run->told_start;
}

void recorder_notice(struct run *run, const char *text) {
    if (note_notice(run, text))
        emit_notice(run, text);
}

static void on_event(void *context, const char *type, json_t *data) {
    struct run *run = context;
    if (text_equal(type, "notice")) {
        recorder_notice(run, json_get_text(data, "text"));
        return;
    }
    if (text_equal(type, "tool") && text_equal(json_get_text(data, "state"), "denied"))
        run_note_denied(run, data);
    run_emit(run, type, data);
}

static struct account account_of(const struct run *run) {
    return (struct account){run->service->store, &run->peer, &run->terms.share, run->terms.model};
}

/* Checked before a call and not after, so that an answer which was paid for is not thrown away. */
static bool try_to_admit(const struct run *run, struct call_plan *plan, struct error *err) {
    struct account account = account_of(run);
    struct limits limits;
    return settings_limits(account.store, run->peer.name, &limits, err) &&
           usage_check_tokens(account.store, &run->peer, &limits, err) &&
           account_admit(&account, plan, err);
}

/* Only a budget or a quota needs a pool's database. To go on without would void it, and to fail
 * would end the run, so the call waits. */
static bool admit_call(void *context, struct call_plan *plan, struct error *err) {
    while (!try_to_admit(context, plan, err)) {
        if (err->code != ERROR_NO_DATABASE)
            return false;
        if (plan->watch->abandoned(plan->watch->context))
            return error_set(err, ERROR_CANCELLED, "the call was given up while it waited");
        os_sleep_ms(ASK_AGAIN_MS);
    }
    return true;
}

/* Returns the run's usage so far. Calls may end at once, so the budget is read under its lock. */
static struct usage add_spending(struct run *run, struct spending more, const char **warning) {
    LOCK_SCOPE(&run->mutex);
    struct run_summary *summary = &run->summary;
    summary->usage = usage_sum(summary->usage, more.usage);
    if (more.unpriced_tokens > 0)
        summary->nanodollars = RUN_UNKNOWN;
    else if (summary->nanodollars != RUN_UNKNOWN)
        summary->nanodollars += more.nanodollars;
    struct budget_standing standing;
    struct error ignored;
    if (budget_standing(run->service->store, &run->peer, &standing, &ignored)) {
        summary->nanodollars_left =
            standing.nanodollars_left == NO_BUDGET ? RUN_UNKNOWN : standing.nanodollars_left;
        *warning = standing.warning;
    }
    store_summary(run);
    return summary->usage;
}

static void on_usage(void *context, const struct call_plan *plan, const char *model,
                     struct usage usage) {
    struct run *run = context;
    if (usage_is_zero(usage))
        return;
    struct account account = account_of(run);
    struct spending spent = {.usage = usage};
    struct error err;
    if (!account_charge(&account, plan, model, &spent, &err))
        stop_signal_raise(&run->stop, &err);
    const char *warning = NULL;
    AUTO_JSON json_t *event = usage_to_json(add_spending(run, spent, &warning));
    run_emit(run, "usage", event);
    if (warning)
        recorder_notice(run, warning);
}

struct execution_watcher recorder_for(struct run *run) {
    return (struct execution_watcher){on_started, on_event, on_blocked, run,
                                      .account = {admit_call, on_usage, account_release, run}};
}
