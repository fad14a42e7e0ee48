#include "client/run/fetch_edits.h"

#include "base/text.h"
#include "client/file_version.h"
#include "client/history.h"
#include "client/run/follow.h"
#include "client/run/mirror.h"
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

static bool download_once(const struct remote *remote, const char *id, const char *file,
                          struct error *err) {
    AUTO_FREE char *path = text_format("/v1/runs/%s/edits", id);
    AUTO_CLOSE int fd = os_open(file, OPEN_TRUNCATE);
    struct download download = {.remote = remote, .fd = fd};
    if (fd < 0 || !os_free_disk_bytes(remote->project->folder, &download.room))
        return error_system(err, "cannot write %s", file);
    download.room /= 2;
    const struct call call = {.method = "GET", .path = path, .tick = tick, .context = &download};
    return connection_call(remote->connection, &call, &(struct writer){store, &download}, err);
}

static char *name_new_edits(const struct project *project, json_t *record) {
    AUTO_FREE char *name = project_new_edits_name();
    json_object_set_new(record, "edits", json_string(name));
    return project_edits_path(project, record);
}

static bool download(struct remote *remote, json_t *run, const json_t *result, struct error *err) {
    if (json_array_size(json_object_get(result, "changes")) == 0 &&
        json_array_size(json_object_get(result, "omitted")) == 0)
        return true;
    AUTO_FREE char *file = name_new_edits(remote->project, run);
    while (!download_once(remote, json_get_text(run, "id"), file, err))
        if (err->code != ERROR_UNREACHABLE || !remote_wait_to_retry(remote))
            return error_prefix(err, "the edits are not here yet; `guestroom diff` tries again");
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
        if (!file_version_fingerprint(edits, version, &entry->fingerprint, err))
            return false;
    }
    return true;
}

/* The workspace now holds the run's edits. A mirror of some other state is left to go stale. */
static bool update_mirror(const struct remote *remote, const json_t *run, const json_t *result,
                          const struct edits *edits, struct error *err) {
    AUTO_FREE char *path = project_mirror_path(remote->project, remote->host.url);
    AUTO_MIRROR struct mirror mirror = {0};
    if (!mirror_load(path, &mirror, err))
        return false;
    if (!text_equal(mirror.workspace, json_get_text(run, "workspace")) ||
        mirror.version != json_get_integer(run, "from_version"))
        return true;
    mirror.version = json_get_integer(result, "workspace_version");
    /* That stands for more omissions than the host would name. */
    for (size_t i = 0; i < edits->omitted_count; i++)
        mirror.version = text_equal(edits->omitted[i].path, "./") ? 0 : mirror.version;
    return reflect_edits(&mirror, edits, err) && mirror_save(path, &mirror, err);
}

static bool join_unapplied(struct project *project, json_t *run, struct edits **edits,
                           struct error *err) {
    const json_t *unapplied = history_with_id(project, json_get_text(run, "carries"));
    if (!unapplied || run_state(unapplied) != RUN_UNAPPLIED)
        return true;
    AUTO_EDITS struct edits *earlier = NULL;
    AUTO_EDITS struct edits *later = STEAL(*edits);
    AUTO_FREE char *path = name_new_edits(project, run);
    if (!run_open_edits(project, unapplied, &earlier, err) ||
        !unapplied_join(project, earlier, later, path, err) || !edits_open(path, edits, err))
        return false;
    history_forget(project, unapplied);
    return true;
}

bool fetch_edits(struct remote *remote, json_t *run, const json_t *result, struct error *err) {
    /* The run is changed only once all has gone well. */
    AUTO_JSON json_t *fetched = json_copy(run);
    AUTO_EDITS struct edits *edits = NULL;
    if (!download(remote, fetched, result, err) ||
        !run_open_edits(remote->project, fetched, &edits, err) ||
        !update_mirror(remote, fetched, result, edits, err) ||
        !join_unapplied(remote->project, fetched, &edits, err))
        return false;
    run_set_state(fetched, edits->change_count > 0 ? RUN_UNAPPLIED : RUN_UNCHANGED);
    json_object_update(run, fetched);
    return project_save(remote->project, err);
}

bool fetch_edits_of_left_run(struct project *project, json_t *run, struct error *err) {
    if (run_state(run) != RUN_RUNNING)
        return true;
    AUTO_REMOTE struct remote remote = {0};
    AUTO_JSON json_t *result = NULL;
    AUTO_FREE char *id = text_copy(json_get_text(run, "id"));
    if (!remote_open(project, json_get_text(run, "host"), (struct watcher){0}, &remote, err))
        return error_prefix(err, "cannot fetch the edits of run %s", id);
    if (follow_ask(&remote, run, &result, err))
        return result_is_final(result)
                   ? fetch_edits(&remote, run, result, err)
                   : error_set(err, ERROR_NOT_FINISHED,
                               "run %s is still going on; `guestroom follow` returns to it, and "
                               "`guestroom cancel` ends it",
                               id);
    if (err->code != ERROR_NOT_FOUND)
        return error_prefix(err, "cannot fetch the edits of run %s", id);
    history_forget(project, run);
    return project_save(project, err) &&
           error_set(err, ERROR_NOT_FOUND,
                     "run %s was left before it ended, and %s no longer keeps what it did; run it "
                     "again",
                     id, remote.host.name);
}
