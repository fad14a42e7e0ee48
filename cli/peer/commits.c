#include "cli/peer/commits.h"

#include "cli/peer/commands.h"
#include "cli/peer/finish.h"
#include "cli/peer/report.h"
#include "client/git/agent_branch.h"

static void print_branch(const struct agent_branch *branch, const struct run_record *run) {
    if (!branch->name) {
        output_line("Nothing to apply: your branch holds the agent's commits already.");
        return;
    }
    output_line("%s %s on the %sbranch %s. Your files and branches are as they were.",
                branch->existed ? "You have" : "Put", counted(branch->commits, "commit").text,
                branch->existed ? "" : "new ", branch->name);
    report_hazards(&branch->hazards);
    if (run->state == RUN_UNAPPLIED)
        output_print(stderr, STYLE_DIM,
                     "What the agent did not commit is not there; `guestroom diff` shows all of "
                     "its edits.\n");
}

bool commits_apply(const struct invocation *call, const struct project *project,
                   const struct run_record *run, struct error *err) {
    if (invocation_has(call, "markers") || invocation_has(call, "patch") ||
        invocation_operand(call, 0))
        return error_set(err, ERROR_USAGE,
                         "--commits takes whole commits and writes no file, so it goes with no "
                         "path, --patch or --markers");
    AUTO_AGENT_BRANCH struct agent_branch branch = {0};
    if (!agent_branch_make(project, run, &branch, err))
        return false;
    if (!invocation_has(call, "json"))
        print_branch(&branch, run);
    AUTO_JSON json_t *json =
        json_pack("{ss ss? ss? sI so}", "run", run->id, "branch", branch.name, "tip", branch.tip,
                  "commits", (json_int_t)branch.commits, "hazards", report_json(&branch.hazards));
    return finish_json(call, json, true, err);
}
