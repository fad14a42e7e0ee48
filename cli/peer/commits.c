#include "cli/peer/commits.h"

#include "cli/peer/commands.h"
#include "cli/peer/finish.h"
#include "cli/peer/report.h"
#include "client/git/agent_branch.h"

static void print_branch(const struct agent_branch *branch, const struct project *project,
                         const struct run_record *run) {
    AUTO_FREE char *flag = project_run_flag(project, run);
    report_list(stderr, STYLE_BOLD, "Left out of the commits:", &branch->left_out);
    if (!branch->name) {
        output_line("Nothing to apply: your branch holds %s already.",
                    branch->left_out.count > 0 ? "all else" : "the agent's commits");
        return;
    }
    output_line("%s %s on the %sbranch %s. Your files and branches are as they were.",
                branch->existed ? "You have" : "Put", counted(branch->commits, "commit").text,
                branch->existed ? "" : "new ", branch->name);
    report_hazards(&branch->hazards);
    if (run->state == RUN_UNAPPLIED)
        output_print(stderr, STYLE_DIM,
                     "What the agent did not commit is not there; `guestroom diff%s` shows all of "
                     "its edits.\n",
                     flag);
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
        print_branch(&branch, project, run);
    AUTO_JSON json_t *json =
        json_pack("{ss ss? ss? sI so so}", "run", run->id, "branch", branch.name, "tip", branch.tip,
                  "commits", (json_int_t)branch.commits, "hazards", report_json(&branch.hazards),
                  "left_out", report_json(&branch.left_out));
    return finish_json(call, json, true, err);
}
