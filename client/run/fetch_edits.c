#include "client/run/fetch_edits.h"

#include "base/file.h"
#include "base/text.h"
#include "client/file_version.h"
#include "client/git/commits_file.h"
#include "client/run/follow.h"
#include "client/run/held_deletions.h"
#include "client/run/local_links.h"
#include "client/run/unapplied.h"

struct download {
    const struct remote *remote;
    int fd;
    /* A host must not be able to fill this disk. */
    uint64_t room;
};

static bool store(void *context, const void *bytes, size_t size, struct error *err) {
    struct download *download = context;
    if (size > download->room)
        return error_set(err, ERROR_DISK_FULL,
                         "the edits would take over half of the free space in %s; make room, then "
                         "run: guestroom diff",
                         download->remote->project->state);
    download->room -= size;
    return os_write(download->fd, bytes, size) || error_system(err, "cannot store the edits");
}

static void tick(void *context, uint64_t received) {
    remote_tick(((const struct download *)context)->remote, ACTIVITY_FETCHING, received, 0);
}

bool fetch_edits_file(const struct remote *remote, struct call call, const char *file,
                      struct error *err) {
    AUTO_CLOSE int fd = os_open(file, OPEN_TRUNCATE);
    struct download download = {.remote = remote, .fd = fd};
    if (fd < 0 || !os_free_disk_bytes(remote->project->folder, &download.room))
        return error_system(err, "cannot write %s", file);
    download.room /= 2;
    call.tick = tick;
    call.context = &download;
    return connection_call(remote->connection, &call, &(struct writer){store, &download}, err);
}

static bool download_once(const struct remote *remote, const char *id, const char *what,
                          const char *file, struct error *err) {
    AUTO_FREE char *path = text_format("/v1/runs/%s/%s", id, what);
    return fetch_edits_file(remote, (struct call){.method = "GET", .path = path}, file, err);
}

static bool download_commits(const struct remote *remote, const char *id, struct error *err) {
    AUTO_FREE char *file = commits_file_path(remote->project, id);
    return commits_file_make_room(remote->project, err) &&
           download_once(remote, id, "commits", file, err);
}

static char *name_new_edits(const struct project *project, char **name) {
    char *path = project_new_edits_path(project);
    text_replace(name, path_name(path));
    return path;
}

static bool download(struct remote *remote, const char *id, const struct result_info *result,
                     char **name, struct error *err) {
    AUTO_FREE char *file = result->has_edits ? name_new_edits(remote->project, name) : NULL;
    /* The edits come last: once it has sent them, the host may drop the whole result. */
    while ((result->has_commits && !download_commits(remote, id, err)) ||
           (file && !download_once(remote, id, "edits", file, err))) {
        if (err->code == ERROR_UNREACHABLE && remote_wait_to_retry(remote))
            continue;
        error_prefix(err, "%s",
                     err->code == ERROR_UNAUTHORIZED || err->code == ERROR_NOT_FOUND
                         ? "the edits can't be fetched"
                         : "the edits are not here yet; `guestroom diff` tries again");
        return result->stopped_because &&
               error_prefix(err, "the run was stopped, since %s", result->stopped_because);
    }
    return true;
}

/* Orders a path against an omission, which stands for all below it if it ends in '/'. */
static int compare_with_omission(const void *path, const void *omission) {
    const char *omitted = ((const struct omission *)omission)->path;
    return text_ends_with(omitted, "/") ? strncmp(path, omitted, strlen(omitted))
                                        : strcmp(path, omitted);
}

static bool reflect_edits(struct mirror *mirror, const struct edits *edits, struct error *err) {
    for (size_t i = 0; edits->omitted_count > 0 && i < mirror_count(mirror); i++) {
        struct mirror_entry *entry = mirror_at(mirror, i);
        if (entry->kind != FILE_NONE &&
            bsearch(mirror_path(mirror, entry), edits->omitted, edits->omitted_count,
                    sizeof *edits->omitted, compare_with_omission))
            mirror_entry_reset(entry, FILE_SPECIAL);
    }
    for (size_t i = 0; i < edits->change_count; i++) {
        const struct file_version *version = &edits->changes[i].after;
        struct mirror_entry *entry = mirror_put(mirror, edits->changes[i].path);
        mirror_entry_reset(entry, version->kind);
        entry->size = version->size;
        entry->executable = version->executable;
        if (version->kind != FILE_SPECIAL &&
            !file_version_fingerprint(edits, version, &entry->fingerprint, err))
            return false;
    }
    return true;
}

/* The workspace now holds the run's edits. A mirror of some other state is left to go stale. */
static bool update_mirror(const struct project *project, const struct run_record *run,
                          int64_t version, const struct edits *edits, struct error *err) {
    struct mirror *mirror = &run->conversation->mirror;
    if (!project_load_mirror(project, run->conversation, err))
        return false;
    if (!text_equal(mirror->workspace, run->workspace) || mirror->version != run->from_version)
        return true;
    mirror->version = version;
    /* That stands for more omissions than the host would name. */
    for (size_t i = 0; i < edits->omitted_count; i++)
        mirror->version = text_equal(edits->omitted[i].path, "./") ? 0 : mirror->version;
    return reflect_edits(mirror, edits, err) &&
           project_save_mirror(project, run->conversation, err);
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
    history_forget(&project->history, unapplied);
    return true;
}

bool fetch_edits(struct remote *remote, struct run_record *run, const struct result_info *result,
                 struct error *err) {
    struct project *project = remote->project;
    AUTO_FREE char *name = NULL;
    AUTO_EDITS struct edits *edits = NULL;
    if (!download(remote, run->id, result, &name, err) ||
        !project_open_edits(project, name, &edits, err) ||
        !held_deletions_take_out(project, run->conversation, &name, &edits, err) ||
        !local_links_restore(project, result_info_project_path(result->json), name, &edits, err) ||
        !update_mirror(project, run, result->workspace_version, edits, err) ||
        !join_unapplied(project, run, &name, &edits, err))
        return false;
    text_replace(&run->edits, name);
    if (edits->change_count == 0 || run->state != RUN_DISCARDED)
        run->state = edits->change_count > 0 ? RUN_UNAPPLIED : RUN_UNCHANGED;
    return project_save(project, err);
}

/* Opens `remote`, and gives the final result. */
static bool ask_about_left_run(struct project *project, const struct run_record *run,
                               struct remote *remote, struct result_info *result,
                               struct error *err) {
    if (!remote_open(project, run->conversation->host_url, (struct watcher){0}, remote, err) ||
        !follow_ask(remote, run, result, err))
        return error_prefix(err, "cannot fetch the edits of run %s", run->id);
    if (result->stopped_because)
        project_notify(project, "run %s was stopped, since %s", run->id, result->stopped_because);
    return result->status != RESULT_PENDING ||
           error_set(err, ERROR_NOT_FINISHED,
                     "run %s is still going on; `guestroom follow` returns to it, and "
                     "`guestroom cancel` ends it",
                     run->id);
}

static bool fetch_later(struct project *project, struct run_record *run, struct error *err) {
    AUTO_REMOTE struct remote remote = {0};
    AUTO_RESULT_INFO struct result_info result = {0};
    AUTO_FREE char *id = text_copy(run->id);
    if (ask_about_left_run(project, run, &remote, &result, err))
        return fetch_edits(&remote, run, &result, err);
    if (err->code != ERROR_NOT_FOUND || !remote.connection)
        return false;
    history_forget(&project->history, run);
    return project_save(project, err) &&
           error_set(err, ERROR_NOT_FOUND,
                     "run %s was left before it ended, and %s no longer keeps what it did; run it "
                     "again",
                     id, remote.host.name);
}

bool fetch_edits_of_left_run(struct project *project, struct run_record *run, struct error *err) {
    return !run || run->state != RUN_RUNNING || fetch_later(project, run, err);
}

bool fetch_edits_if_missing(struct project *project, struct run_record *run, struct error *err) {
    bool was_skipped = run->state == RUN_DISCARDED && !run->edits;
    return (run->state != RUN_RUNNING && !was_skipped) || fetch_later(project, run, err);
}

bool fetch_edits_skip(struct project *project, struct run_record *run, struct error *err) {
    if (run->state != RUN_RUNNING)
        return true;
    AUTO_REMOTE struct remote remote = {0};
    AUTO_RESULT_INFO struct result_info result = {0};
    /* Without an answer the mirror goes stale, which costs only an upload. */
    if (!ask_about_left_run(project, run, &remote, &result, err))
        return err->code != ERROR_NOT_FINISHED;
    if (!result.has_edits)
        return fetch_edits(&remote, run, &result, err);
    AUTO_EDITS struct edits *outline = result_info_outline(&result);
    return update_mirror(project, run, result.workspace_version, outline, err);
}
