#include "client/run/get_files.h"

#include "base/text.h"
#include "client/apply/transaction.h"
#include "client/remote/download_file.h"
#include "client/remote/host_info.h"
#include "transfer/tree/entry_path.h"

static bool check_answer(const struct edits *edits, const struct string_list *paths,
                         struct error *err) {
    for (size_t i = 0; i < edits->change_count; i++) {
        const struct edit *edit = &edits->changes[i];
        bool was_asked = false;
        for (size_t j = 0; j < paths->count && !was_asked; j++)
            was_asked = entry_path_is_within(edit->path, paths->items[j]);
        if (!was_asked || edit->before.kind != FILE_NONE || edit->after.kind == FILE_NONE)
            return error_set(err, ERROR_UNSAFE_PATH,
                             "nothing was written, since the host sent a change that was not "
                             "asked for, to %s",
                             edit->path);
    }
    return true;
}

bool get_files(struct project *project, const char *id, const struct string_list *paths,
               struct watcher watcher, struct edits **out, struct error *err) {
    struct run_record *run = NULL;
    AUTO_REMOTE struct remote remote = {0};
    AUTO_HOST_INFO struct host_info info = {0};
    if (!history_find(&project->history, id, &run, err))
        return false;
    if (!run->conversation->last->holds_slot)
        return error_set(err, ERROR_NOT_FOUND,
                         "a later run took over the workspace of run %s, so its files are gone",
                         run->id);
    run = run->conversation->last;
    if (!remote_open(project, run->host_url, watcher, &remote, err) ||
        !host_info_fetch(remote.connection, &info, err))
        return false;
    if (!host_info_has(&info, "files"))
        return error_set(err, ERROR_USAGE,
                         "%s has an older guestroom, which can't send them; ask its owner to "
                         "upgrade, or have the agent copy them to a path that is not ignored",
                         remote.host.name);

    AUTO_FREE char *route = text_format("/v1/workspaces/%s/files", run->workspace);
    AUTO_JSON json_t *body = json_pack("{so}", "paths", json_from_strings(paths));
    AUTO_FREE char *draft = project_new_draft_path(project);
    AUTO_FREE char *file = project_new_edits_path(project);
    const struct call call = {.method = "POST", .path = route, .json = body};
    bool fetched = download_file(&remote, call, draft, err) && transaction_lock(project, err) &&
                   (os_rename(draft, file) || error_system(err, "cannot write %s", file));
    os_remove_file(draft);
    return fetched && edits_open(file, out, err) && check_answer(*out, paths, err);
}
