#include "client/run/fetch_edits.h"

#include "base/file.h"
#include "base/text.h"
#include "client/apply/dropped.h"
#include "client/apply/transaction.h"
#include "client/delta/download.h"
#include "client/git/commits_file.h"
#include "client/run/brief_result.h"
#include "client/run/follow.h"
#include "client/run/held_deletions.h"
#include "client/run/local_links.h"
#include "client/run/run_files.h"
#include "client/run/slot.h"
#include "client/run/unapplied.h"

#define NOT_HERE_YET "the edits are not here yet; `guestroom diff` tries again"

static bool download_commits(const struct remote *remote, const char *id, const json_t *carried,
                             const char *file, struct error *err) {
    AUTO_FREE char *path = text_format("/v1/runs/%s/commits", id);
    return download_unless_carried(remote, path, carried, file, err);
}

/* Files that were downloaded without the lock. Each is NULL if the run has none. */
struct drafts {
    char *commits;
    char *edits;
};

static void drafts_remove(struct drafts *drafts) {
    if (drafts->commits)
        os_remove_file(drafts->commits);
    if (drafts->edits)
        os_remove_file(drafts->edits);
    free(drafts->commits);
    free(drafts->edits);
}

static char *name_new_edits(const struct project *project, char **name) {
    char *path = project_new_edits_path(project);
    text_replace(name, path_name(path));
    return path;
}

static bool keep_drafts(const struct project *project, const char *id, const struct drafts *drafts,
                        char **name, struct error *err) {
    AUTO_FREE char *commits = commits_file_path(project, id);
    AUTO_FREE char *edits = drafts->edits ? name_new_edits(project, name) : NULL;
    return ((!drafts->commits || os_rename(drafts->commits, commits)) &&
            (!edits || os_rename(drafts->edits, edits))) ||
           error_system(err, "cannot store the edits in %s", project->folder);
}

static bool download(struct remote *remote, const struct run_record *run,
                     const struct result_info *result, struct drafts *out, struct error *err) {
    if (result->has_commits &&
        !(transaction_lock(remote->project, err) && commits_file_make_room(remote->project, err)))
        return error_prefix(err, NOT_HERE_YET);
    project_unlock(remote->project);
    out->commits = result->has_commits ? project_new_draft_path(remote->project) : NULL;
    out->edits = result->has_edits ? project_new_draft_path(remote->project) : NULL;
    /* The edits come last: once it has sent them, the host may drop the whole result. */
    if ((!out->commits ||
         download_commits(remote, run->id, result->carried_commits, out->commits, err)) &&
        (!out->edits || download_edits(remote, run, result->carried_edits, out->edits, err)))
        return true;
    error_prefix(err, "%s",
                 err->code == ERROR_UNAUTHORIZED || err->code == ERROR_NOT_FOUND
                     ? "the edits can't be fetched"
                     : NOT_HERE_YET);
    return result->stopped_because &&
           error_prefix(err, "the run was stopped, since %s", result->stopped_because);
}

/* Orders a path against an omission, which stands for all below it if it ends in '/'. */
static int compare_with_omission(const void *path, const void *omission) {
    const char *omitted = ((const struct omission *)omission)->path;
    return text_ends_with(omitted, "/") ? strncmp(path, omitted, strlen(omitted))
                                        : strcmp(path, omitted);
}

/* The workspace now holds the run's edits. A mirror of some other state is left to go stale. */
static bool update_mirror(const struct project *project, const struct run_record *run,
                          struct mirror *mirror, int64_t version, const struct edits *edits,
                          struct error *err) {
    if (!text_equal(mirror->workspace, run->workspace) || mirror->version != run->from_version)
        return true;
    mirror->version = version;
    /* That stands for more omissions than the host would name. */
    for (size_t i = 0; i < edits->omitted_count; i++)
        mirror->version = text_equal(edits->omitted[i].path, "./") ? 0 : mirror->version;
    for (size_t i = 0; edits->omitted_count > 0 && i < mirror_count(mirror); i++) {
        struct mirror_entry *entry = mirror_at(mirror, i);
        if (entry->kind != FILE_NONE &&
            bsearch(mirror_path(mirror, entry), edits->omitted, edits->omitted_count,
                    sizeof *edits->omitted, compare_with_omission))
            mirror_entry_reset(entry, FILE_SPECIAL);
    }
    return unapplied_put_in(edits, mirror, err) &&
           project_save_mirror(project, run->slot, mirror, err);
}

/* Replaces `edits`, and the `name` of their file, with all that the conversation has changed. */
static bool join_unapplied(struct project *project, const struct run_record *run, char **name,
                           struct edits **edits, struct error *err) {
    struct run_record *unapplied = history_with_id(&project->history, run->builds_on);
    if (!unapplied ||
        unapplied->state != (run->state == RUN_DISCARDED ? RUN_DISCARDED : RUN_UNAPPLIED) ||
        !unapplied->edits)
        return true;
    AUTO_EDITS struct edits *earlier = NULL;
    AUTO_EDITS struct edits *later = STEAL(*edits);
    AUTO_FREE char *path = name_new_edits(project, name);
    if (!project_open_edits(project, unapplied->edits, &earlier, err) ||
        !unapplied_join(project, earlier, later, path, err) || !edits_open(path, edits, err))
        return false;
    unapplied->state = RUN_CONTINUED;
    unapplied->expired = true;
    free(STEAL(unapplied->edits));
    return true;
}

/* A turn that reached the agent has told it all that came with the prompt. */
static bool note_result(const struct project *project, struct run_record *run,
                        const struct result_info *result, struct error *err) {
    struct client_conversation *conversation = run->conversation;
    if (!run_files_save_result(project, run, result, err))
        return false;
    if (result->status != RESULT_SUCCEEDED && text_is_empty(result->answer) &&
        result->output_tokens == 0)
        return true;
    run->has_context |= !agent_is_shell(run->agent) || !conversation->has_agent;
    AUTO_STRINGS struct string_list all = conversation->discarded;
    conversation->discarded = (struct string_list){0};
    for (size_t i = run->discards_told; i < all.count; i++)
        string_list_add(&conversation->discarded, all.items[i]);
    run->discards_told = 0;
    return true;
}

static bool lacks_edits(const struct run_record *run) {
    return run->state == RUN_RUNNING ||
           (run->state == RUN_DISCARDED && !run->edits && !run->expired);
}

static bool store_edits(struct project *project, struct run_record *run,
                        const struct result_info *result, const struct drafts *drafts,
                        struct error *err) {
    AUTO_FREE char *name = NULL;
    AUTO_EDITS struct edits *edits = NULL;
    AUTO_MIRROR struct mirror mirror = {0};
    /* Another command may have found the result gone, once the host had sent it here. */
    if (!history_with_id(&project->history, run->id))
        history_add(&project->history, run);
    if (!keep_drafts(project, run->id, drafts, &name, err) ||
        !project_open_edits(project, name, &edits, err) ||
        !project_load_mirror(project, run->slot, &mirror, err) ||
        !(mirror.has_safe_moves || held_deletions_take_out(project, &name, &edits, err)) ||
        !local_links_restore(project, result_info_project_path(result->json), name, &edits, err) ||
        !update_mirror(project, run, &mirror, result->workspace_version, edits, err) ||
        !note_result(project, run, result, err) ||
        !join_unapplied(project, run, &name, &edits, err))
        return false;
    text_replace(&run->edits, name);
    if (edits->change_count == 0 || run->state != RUN_DISCARDED)
        run->state = edits->change_count > 0 ? RUN_UNAPPLIED : RUN_UNCHANGED;
    return project_save(project, err);
}

/* For when another command got the edits, and this one did not. */
static bool take_kept_result(const struct project *project, const struct run_record *run,
                             struct result_info *result, struct error *err) {
    AUTO_RUN_FILES struct run_files files = {0};
    if (!run_files_load(project, run, &files, err))
        return false;
    json_object_update_missing(result->json, files.result.json);
    return true;
}

bool fetch_edits(struct remote *remote, struct run_record *run, struct result_info *result,
                 struct error *err) {
    struct project *project = remote->project;
    AUTO(drafts_remove) struct drafts drafts = {0};
    struct error failure;
    bool downloaded =
        download(remote, run, result, &drafts, &failure) &&
        brief_result_complete(result, drafts.edits, remote->watcher.wants_all, &failure);
    if (!transaction_lock(project, err))
        return false;
    if (!lacks_edits(run))
        return !result->is_brief || take_kept_result(project, run, result, err);
    if (!downloaded)
        *err = failure;
    return downloaded && store_edits(project, run, result, &drafts, err);
}

/* Gives the final result. */
static bool ask_about_left_run(struct remote *remote, const struct run_record *run,
                               enum result_form form, struct result_info *result,
                               struct error *err) {
    project_unlock(remote->project);
    if (!follow_ask(remote, run, form, result, err))
        return error_prefix(err, "cannot fetch the edits of run %s", run->id);
    if (result->stopped_because)
        project_notify(remote->project, "run %s was stopped, since %s", run->id,
                       result->stopped_because);
    return result->status != RESULT_PENDING || slot_run_goes_on(remote->project, run, err);
}

static bool fetch_from(struct remote *remote, struct run_record *run, struct error *err) {
    struct project *project = remote->project;
    AUTO_RESULT_INFO struct result_info result = {0};
    if (ask_about_left_run(remote, run, RESULT_BRIEF, &result, err))
        return fetch_edits(remote, run, &result, err);
    if (err->code != ERROR_NOT_FOUND || !transaction_lock(project, err))
        return false;
    if (!lacks_edits(run))
        return true;
    history_forget(&project->history, run);
    return project_save(project, err) &&
           error_set(err, ERROR_NOT_FOUND,
                     "run %s was left before it ended, and %s no longer keeps what it did; run it "
                     "again",
                     run->id, remote->host.name);
}

static bool open_host_of(struct project *project, const struct run_record *run,
                         struct watcher watcher, struct remote *remote, struct error *err) {
    return remote_open(project, run->host_url, watcher, remote, err) ||
           error_prefix(err, "cannot fetch the edits of run %s", run->id);
}

static bool fetch_later(struct project *project, struct run_record *run, struct watcher watcher,
                        struct error *err) {
    AUTO_REMOTE struct remote remote = {0};
    return open_host_of(project, run, watcher, &remote, err) && fetch_from(&remote, run, err);
}

bool fetch_edits_of_left_run(struct project *project, struct run_record *run, struct error *err) {
    return !run || run->state != RUN_RUNNING || fetch_later(project, run, (struct watcher){0}, err);
}

bool fetch_edits_if_missing(struct project *project, struct run_record *run, struct watcher watcher,
                            struct error *err) {
    if (lacks_edits(run) && !fetch_later(project, run, watcher, err))
        return false;
    const struct run_record *last = run->conversation->last;
    if (run->state == RUN_CONTINUED && last != run)
        return error_set(err, ERROR_NOT_FOUND,
                         "the conversation of run %s went on, and took its edits along; use "
                         "--run %.8s",
                         run->id, last->id);
    return !run->expired ||
           error_set(err, ERROR_NOT_FOUND,
                     "the edits of run %s were %s, and are no longer kept; `guestroom show %.8s` "
                     "lists them",
                     run->id, run_state_names[run->state], run->id);
}

bool fetch_edits_skip(struct project *project, struct run_record *run, struct error *err) {
    if (run->state != RUN_RUNNING)
        return true;
    AUTO_REMOTE struct remote remote = {0};
    AUTO_RESULT_INFO struct result_info result = {0};
    AUTO_MIRROR struct mirror mirror = {0};
    /* Without an answer the mirror goes stale, which costs only an upload. */
    if (!open_host_of(project, run, (struct watcher){0}, &remote, err) ||
        !ask_about_left_run(&remote, run, RESULT_WHOLE, &result, err))
        return err->code != ERROR_NOT_FINISHED && transaction_lock(project, err);
    if (!result.has_edits)
        return fetch_edits(&remote, run, &result, err);
    AUTO_EDITS struct edits *outline = result_info_outline(&result);
    if (!transaction_lock(project, err))
        return false;
    if (run->state != RUN_RUNNING)
        return true;
    if (!project_load_mirror(project, run->slot, &mirror, err) ||
        !update_mirror(project, run, &mirror, result.workspace_version, outline, err) ||
        !note_result(project, run, &result, err))
        return false;
    dropped_add(run->conversation, outline);
    return project_save(project, err);
}

bool fetch_edits_of_ended_runs(struct remote *remote, bool all, struct error *err) {
    struct project *project = remote->project;
    AUTO_STRINGS struct string_list ids = {0};
    if (!transaction_lock(project, err))
        return false;
    for (const struct run_record *run = project->history.latest; run; run = run->earlier)
        if (run->state == RUN_RUNNING && text_equal(run->host_url, remote->host.url) &&
            (all || !slot_is_locked(project, run->slot)))
            string_list_add(&ids, run->id);
    for (size_t i = 0; i < ids.count; i++) {
        struct run_record *run = history_with_id(&project->history, ids.items[i]);
        if (!run || run->state != RUN_RUNNING || fetch_from(remote, run, err) ||
            err->code == ERROR_NOT_FINISHED)
            continue;
        if (err->code == ERROR_NEWER_FORMAT || err->code == ERROR_CANCELLED)
            return false;
        project_notify(project, "%s", err->message);
        if (err->code == ERROR_UNREACHABLE)
            break;
    }
    return transaction_lock(project, err);
}
