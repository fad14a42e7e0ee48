/* cli/peer/say.c: talks to the agent of a run that another command started. */
#include "base/text.h"
#include "cli/peer/commands.h"
#include "cli/peer/report.h"
#include "client/run/catch_up.h"
#include "client/run/pending_run.h"
#include "client/run/steer.h"

static bool find_only_running(const struct history *history, struct run_record **out,
                              struct error *err) {
    AUTO_STRINGS struct string_list ids = {0};
    for (struct run_record *run = history->latest; run; run = run->earlier)
        if (run->state == RUN_RUNNING && run->id) {
            string_list_format(&ids, "%s (%s)", run->id, run->agent);
            *out = run;
        }
    AUTO_FREE char *listed = string_list_join(&ids, ", ");
    if (ids.count > 1)
        return error_set(err, ERROR_USAGE, "several runs are going on; name one with --run: %s",
                         listed);
    return ids.count == 1 ||
           error_set(err, ERROR_NOT_FOUND,
                     "no agent is running in this project; `guestroom run --continue` takes the "
                     "next turn");
}

static bool find_run(struct project *project, const char *id, struct run_record **run,
                     struct error *err) {
    bool found =
        pending_run_recover(project, err) && (id ? history_find(&project->history, id, run, err)
                                                 : find_only_running(&project->history, run, err));
    project_unlock(project);
    /* Some of them may have ended since they were detached. */
    if (!found && !id && err->code == ERROR_USAGE)
        return catch_up(project, err) && find_only_running(&project->history, run, err);
    return found;
}

static bool say(struct invocation *call, struct error *err) {
    AUTO_FREE char *text = string_list_join(invocation_operands(call), " ");
    if (text_is_blank(text))
        return error_set(err, ERROR_USAGE, "the message is empty");
    AUTO_PROJECT struct project *project = NULL;
    AUTO_REMOTE struct remote remote = {0};
    AUTO_JSON json_t *body = json_pack("{so}", "text", json_text(text));
    AUTO_JSON json_t *reply = NULL;
    struct run_record *run = NULL;
    const char *id = invocation_value(call, "run");
    if (!project_open_with_run(invocation_state(call), id, report_notice, &project, err) ||
        !find_run(project, id, &run, err) ||
        !remote_open(project, run->host_url, (struct watcher){0}, &remote, err) ||
        !steer_send(&remote, run->id, body, &reply, err))
        return false;
    if (invocation_has(call, "json"))
        output_json(reply);
    else if (json_get_text(reply, "question"))
        output_line("That answers the agent's question.");
    else
        output_line("The agent gets your message before this run ends.");
    return true;
}

const struct command say_command = {
    .name = "say",
    .side = SIDE_PEER,
    .operands = "TEXT",
    .least_operands = 1,
    .most_operands = SIZE_MAX,
    .summary = "Steer the running agent, or answer its question",
    .details =
        "Claude Code and Codex read it at their next step. Other agents get it as a follow-up "
        "in the same run. To answer a question, give a choice, its number or your own words.\n"
        "  guestroom say \"use pytest, not unittest\"",
    .flags = (const struct flag[]){{"run", "RUN", "Talk to this run, if several are going on"},
                                   JSON_FLAG,
                                   {0}},
    .run = say,
};
