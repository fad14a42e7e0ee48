#include "cli/peer/settings.h"

#include "base/text.h"
#include "cli/peer/report.h"

static bool load(const struct invocation *call, struct project *project,
                 struct project_settings *out, struct error *err) {
    if (!invocation_has(call, "agree"))
        return project_settings_load(project, AGREED_BEFORE, out, err);
    if (invocation_has(call, "dry-run"))
        return project_settings_load(project, AGREED_FOR_A_LOOK, out, err);
    if (!project_lock(project, err))
        return false;
    bool loaded = project_settings_load(project, AGREED_NOW, out, err);
    project_unlock(project);
    return loaded;
}

/* The file never sends more than the peer last chose, be it by --history or by --agree. */
static bool choose_history(const struct invocation *call, const struct project *project,
                           const char *in_file, struct history_choice *history, struct error *err) {
    struct history_choice asked;
    struct history_choice remembered;
    if (!in_file || history->extent != HISTORY_UNSAID)
        return true;
    if (!history_choice_parse(in_file, &asked, err) ||
        !history_choice_load(project, &remembered, err))
        return false;
    if (invocation_has(call, "agree") || remembered.extent == HISTORY_UNSAID ||
        asked.extent == HISTORY_NONE)
        *history = asked;
    return true;
}

bool settings_for_run(const struct invocation *call, struct project *project,
                      struct project_settings *out, struct history_choice *history,
                      struct error *err) {
    if (!load(call, project, out, err) ||
        !choose_history(call, project, out->history, history, err))
        return false;
    AUTO_STRINGS struct string_list assignments = {0};
    invocation_values(call, "env", &assignments);
    for (size_t i = 0; i < assignments.count; i++)
        if (!project_settings_set_variable(out, assignments.items[i], err))
            return false;
    if (invocation_has(call, "no-setup"))
        free(STEAL(out->setup));
    if (invocation_has(call, "check") || invocation_has(call, "no-check"))
        text_replace(&out->check, invocation_value(call, "check"));

    AUTO_FREE char *asked = string_list_join(&out->not_agreed, " ");
    AUTO_FREE char *shown = one_line(asked);
    if (out->not_agreed.count > 0)
        project_notify(project,
                       PROJECT_SETTINGS_FILE " asks to send more (%s), which is left out; to "
                                             "agree to that, run once with --agree",
                       shown);
    return true;
}
