#include "client/run/catch_up.h"

#include "client/run/fetch_edits.h"
#include "client/run/pending_run.h"

bool catch_up(struct project *project, struct error *err) {
    AUTO_STRINGS struct string_list urls = {0};
    if (!pending_run_try_to_recover(project, err))
        return false;
    for (const struct run_record *run = project->history.latest; run; run = run->earlier)
        if (run->state == RUN_RUNNING)
            string_list_add_new(&urls, run->host_url);
    for (size_t i = 0; i < urls.count; i++) {
        AUTO_REMOTE struct remote remote = {0};
        if (!remote_open(project, urls.items[i], (struct watcher){0}, &remote, err))
            project_notify(project, "%s", err->message);
        else if (!fetch_edits_of_ended_runs(&remote, false, err))
            return false;
    }
    project_unlock(project);
    return true;
}
