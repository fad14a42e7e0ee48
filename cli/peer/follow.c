/* cli/peer/follow.c: cancel and follow, for a run that another command started. */
#include "client/run/follow.h"
#include "base/os/system.h"
#include "cli/peer/commands.h"
#include "cli/peer/finish.h"
#include "cli/peer/live.h"
#include "cli/peer/report.h"
#include "client/run/fetch_edits.h"
#include "client/run/pending_run.h"
#include "client/run/run_files.h"

static bool find_run(const struct invocation *call, struct project **project,
                     struct run_record **run, struct error *err) {
    const char *id = invocation_operand(call, 0);
    id = id ? id : invocation_value(call, "run");
    if (!project_open_with_run(invocation_state(call), id, report_notice, project, err) ||
        !(id ? pending_run_try_to_recover : pending_run_recover)(*project, err) ||
        !history_find(&(*project)->history, id, run, err))
        return false;
    project_unlock(*project);
    if (id || (*run)->state == RUN_RUNNING)
        return true;
    for (const struct run_record *other = *run; other; other = other->earlier)
        if (other->state == RUN_RUNNING)
            return error_set(err, ERROR_NOT_FOUND,
                             "this project's latest run is over; for the one before it that is "
                             "not, add --run %.8s",
                             other->id);
    /* After --detach, any other command may have been the first to see the run end. */
    return invocation_has(call, "events") ||
           (invocation_has(call, "apply") && (*run)->state == RUN_UNAPPLIED) ||
           error_set(err, ERROR_NOT_FOUND,
                     "this project's latest run is over; `guestroom show` prints its answer, and "
                     "`guestroom diff` shows what it did");
}

/* Another command may have seen a run to its end already. */
static bool load_result(const struct project *project, const struct run_record *run,
                        struct result_info *out, struct error *err) {
    AUTO_RUN_FILES struct run_files files = {0};
    if (!run_files_load(project, run, &files, err))
        return false;
    if (!files.result.json)
        return error_set(err, ERROR_NOT_FOUND, "run %s is over, and its result was not kept",
                         run->id);
    *out = result_info_read(files.result.json);
    return true;
}

static bool cancel(struct invocation *call, struct error *err) {
    AUTO_PROJECT struct project *project = NULL;
    AUTO_REMOTE struct remote remote = {0};
    AUTO_RESULT_INFO struct result_info result = {0};
    struct run_record *run = NULL;
    if (!find_run(call, &project, &run, err))
        return false;
    enum result_form form = invocation_has(call, "json") ? RESULT_WHOLE : RESULT_BRIEF;
    bool is_over = run->state != RUN_RUNNING;
    if (is_over ? !load_result(project, run, &result, err)
                : !remote_open(project, run->host_url, (struct watcher){0}, &remote, err) ||
                      !follow_cancel(&remote, run, form, &result, err))
        return false;
    AUTO_FREE char *flag = project_run_flag(project, run);
    bool in_time =
        !is_over && (result.status == RESULT_PENDING || result.status == RESULT_CANCELLED);
    if (invocation_has(call, "json"))
        output_json(result.json);
    else if (result.stopped_because)
        output_line("The run had already ended, since %s.", result.stopped_because);
    else
        output_line("%s `guestroom diff%s` shows what it did.",
                    in_time ? "The run is cancelled." : "The run had already ended.", flag);
    return true;
}

static bool follow_to_end(const struct invocation *call, struct error *err) {
    AUTO_PROJECT struct project *project = NULL;
    AUTO_REMOTE struct remote remote = {0};
    AUTO_RESULT_INFO struct result_info result = {0};
    struct live live = live_for(call);
    struct run_record *run = NULL;
    if (!find_run(call, &project, &run, err))
        return false;
    os_catch_interrupts();
    bool fetched = run->state != RUN_RUNNING
                       ? load_result(project, run, &result, err)
                       : remote_open(project, run->host_url, live_watcher(&live), &remote, err) &&
                             follow_run(&remote, NULL, run, &result, err) &&
                             fetch_edits(&remote, run, &result, err);
    project_unlock(project);
    live_end(&live, result.answer);
    return fetched && finish_run(call, project, run, &result, err);
}

static bool follow(struct invocation *call, struct error *err) {
    return follow_to_end(call, err) || finish_events(call, err);
}

const struct command cancel_command = {
    .name = "cancel",
    .side = SIDE_PEER,
    .operands = "[RUN]",
    .most_operands = 1,
    .summary = "End a run, and keep its edits so far",
    .flags = (const struct flag[]){RUN_FLAG, JSON_FLAG, {0}},
    .run = cancel,
};

const struct command follow_command = {
    .name = "follow",
    .side = SIDE_PEER,
    .operands = "[RUN]",
    .most_operands = 1,
    .summary = "Return to a run that you left or detached",
    .flags = (const struct flag[]){RUN_FLAG, APPLY_FLAG, EVENTS_FLAG, JSON_FLAG, {0}},
    .run = follow,
};
