/* cli/peer/get.c: get. */
#include "base/file.h"
#include "base/os/system.h"
#include "base/text.h"
#include "cli/peer/commands.h"
#include "cli/peer/finish.h"
#include "cli/peer/report.h"
#include "client/apply/hazards.h"
#include "client/apply/transaction.h"
#include "client/run/get_files.h"
#include "transfer/tree/entry_path.h"

/* From the project's top. The file need not exist here, so it goes by the text alone. */
static bool add_path(const struct project *project, const char *typed, struct string_list *out,
                     struct error *err) {
    AUTO_FREE char *folder = os_real_path(".");
    if (!folder)
        return error_system(err, "cannot find the current folder");
    AUTO_FREE char *tidy = text_copy(typed);
    for (char *slash; text_equal(os_name(), "windows") && (slash = strchr(tidy, '\\'));)
        *slash = '/';
    bool is_absolute = *tidy == '/' || entry_path_is_within(tidy, project->root);
    const char *rest = tidy;
    for (; text_starts_with(rest, "../"); rest += strlen("../")) {
        AUTO_FREE char *inner = folder;
        folder = path_parent(inner);
    }
    AUTO_FREE char *whole = is_absolute ? text_copy(tidy) : path_join(folder, rest);
    if (!entry_path_is_within(whole, project->root))
        return error_set(err, ERROR_USAGE, "%s is outside the project; give a path in it", typed);
    char *path = whole + strlen(project->root);
    path += *path == '/';
    entry_path_tidy(path);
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
    if (!project_open(invocation_state(call), PROJECT_WITH_RUNS, report_notice, &project, err))
        return false;
    for (size_t i = 0; i < typed->count; i++)
        if (!add_path(project, typed->items[i], &paths, err))
            return false;
    AUTO_EDITS struct edits *edits = NULL;
    if (!transaction_lock(project, err) || !get_files(project, &paths, &edits, err))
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
                                   JSON_FLAG,
                                   {0}},
    .run = get,
};
