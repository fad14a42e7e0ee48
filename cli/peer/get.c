/* cli/peer/get.c: get. */
#include "base/os/system.h"
#include "cli/peer/commands.h"
#include "cli/peer/finish.h"
#include "cli/peer/live.h"
#include "cli/peer/report.h"
#include "client/apply/hazards.h"
#include "client/apply/pathspec.h"
#include "client/run/get_files.h"
#include "transfer/tree/entry_path.h"

static bool add_path(const struct project *project, const char *typed, struct string_list *out,
                     struct error *err) {
    AUTO_FREE char *path = NULL;
    if (!pathspec_resolve(project, typed, &path, err))
        return false;
    if (*path == '\0')
        return error_set(err, ERROR_USAGE, "name files or folders, and not the whole project");
    string_list_add(out, path);
    return entry_path_check(path, os_name(), err);
}

static bool get(struct invocation *call, struct error *err) {
    const struct string_list *typed = invocation_operands(call);
    if (typed->count == 0)
        return error_set(err, ERROR_USAGE, "name what to fetch, as in `guestroom get coverage`");
    AUTO_PROJECT struct project *project = NULL;
    AUTO_STRINGS struct string_list paths = {0};
    if (!project_open_with_run(invocation_state(call), invocation_value(call, "run"), report_notice,
                               &project, err))
        return false;
    for (size_t i = 0; i < typed->count; i++)
        if (!add_path(project, typed->items[i], &paths, err))
            return false;
    AUTO_EDITS struct edits *edits = NULL;
    struct live live = {.silent = invocation_has(call, "json")};
    bool fetched =
        get_files(project, invocation_value(call, "run"), &paths, live_watcher(&live), &edits, err);
    live_end(&live, NULL);
    if (!fetched)
        return false;

    AUTO_PATHS struct path_list hazards = hazards_list(edits);
    AUTO_PATHS struct path_list omissions = report_omissions(edits);
    AUTO_APPLY_REPORT struct apply_report report = {0};
    os_catch_interrupts();
    bool done = apply_fetched(project, edits, invocation_has(call, "force"), &report, err);
    if (!invocation_has(call, "json")) {
        finish_print_apply(stdout, "Fetched", &report);
        if (done && report.changes.count == 0 && omissions.count == 0)
            output_line("Nothing to write: the project has all of that already.");
        report_list(stderr, STYLE_WARN, "Left on the host:", &omissions);
        if (done)
            report_hazards(&hazards);
    }
    if (done && edits->change_count == 0 && omissions.count > 0)
        done = error_set(err, ERROR_POLICY, "the host sent none of the files");
    AUTO_JSON json_t *json = json_pack("{s[] s[] so so}", "changes", "conflicts", "omitted",
                                       report_json(&omissions), "hazards", report_json(&hazards));
    finish_add_apply(json, &report);
    return finish_json(call, json, done, err);
}

const struct command get_command = {
    .name = "get",
    .side = SIDE_PEER,
    .operands = "PATH...",
    .most_operands = SIZE_MAX,
    .summary = "Fetch files that stayed on the host, such as an ignored report",
    .details = "Each file or folder is written to the same place in the project. If you have "
               "another version of one, nothing is written, and the file is named.",
    .flags = (const struct flag[]){{"force", NULL,
                                    "Replace your versions; `guestroom undo` brings them back"},
                                   RUN_FLAG,
                                   JSON_FLAG,
                                   {0}},
    .run = get,
};
