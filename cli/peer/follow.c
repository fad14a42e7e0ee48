/* cli/peer/follow.c: cancel and follow, for a run that another command started. */
#include "client/run/follow.h"
#include "base/os/system.h"
#include "cli/peer/commands.h"
#include "cli/peer/finish.h"
#include "cli/peer/live.h"
#include "cli/peer/report.h"
#include "client/run/fetch_edits.h"
#include "client/run/pending_run.h"

static bool find_running(struct project *project, struct run_record **run, struct error *err) {
    bool found =
        pending_run_recover(project, err) && history_find(&project->history, NULL, run, err);
    project_unlock(project);
    return found &&
           ((*run)->state == RUN_RUNNING ||
            error_set(err, ERROR_NOT_FOUND,
                      "this project's latest run is over; `guestroom diff` shows what it did"));
}

/* It takes no lock: the command that follows the run holds that, and fetches the edits. */
static bool cancel(struct invocation *call, struct error *err) {
    AUTO_PROJECT struct project *project = NULL;
    AUTO_REMOTE struct remote remote = {0};
    AUTO_RESULT_INFO struct result_info result = {0};
    struct run_record *run = NULL;
    if (!project_open(invocation_state(call), PROJECT_WITH_RUNS, report_notice, &project, err) ||
        !find_running(project, &run, err) ||
        !remote_open(project, run->host_url, (struct watcher){0}, &remote, err) ||
        !follow_cancel(&remote, run, &result, err))
        return false;
    bool in_time = result.status == RESULT_PENDING || result.status == RESULT_CANCELLED;
    if (invocation_has(call, "json"))
        output_json(result.json);
    else if (result.stopped_because)
        output_line("The run had already ended, since %s.", result.stopped_because);
    else
        output_line("%s `guestroom diff` shows what it did.",
                    in_time ? "The run is cancelled." : "The run had already ended.");
    return true;
}

static bool follow(struct invocation *call, struct error *err) {
    AUTO_PROJECT struct project *project = NULL;
    AUTO_REMOTE struct remote remote = {0};
    AUTO_RESULT_INFO struct result_info result = {0};
    struct live live = {.silent = invocation_has(call, "json")};
    struct run_record *run = NULL;
    if (!project_open(invocation_state(call), PROJECT_WITH_RUNS, report_notice, &project, err) ||
        !find_running(project, &run, err) ||
        !remote_open(project, run->host_url, live_watcher(&live), &remote, err))
        return false;
    os_catch_interrupts();
    bool fetched =
        follow_run(&remote, NULL, run, &result, err) && fetch_edits(&remote, run, &result, err);
    project_unlock(project);
    live_end(&live, result.answer);
    return fetched && finish_run(call, project, run, &result, err);
}

const struct command cancel_command = {
    .name = "cancel",
    .side = SIDE_PEER,
    .operands = "",
    .summary = "End this project's run, and keep its edits so far",
    .flags = (const struct flag[]){JSON_FLAG, {0}},
    .run = cancel,
};

const struct command follow_command = {
    .name = "follow",
    .side = SIDE_PEER,
    .operands = "",
    .summary = "Return to a run that you left, as by closing the terminal",
    .flags = (const struct flag[]){APPLY_FLAG, JSON_FLAG, {0}},
    .run = follow,
};
