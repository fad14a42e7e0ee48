#include "client/run/pending_run.h"

#include "base/file.h"
#include "base/os/system.h"
#include "base/text.h"
#include "client/history_file.h"
#include "client/state_file.h"

/* A request may still be on its way when its sender is gone. It is waited for a little, and is
 * looked for by later commands until a host would have given up on it. */
enum { WAIT_MS = 1500, RETRY_MS = 250, FORGET_MS = 2 * 60 * 1000 };

static char *file_of(const struct project *project) {
    return path_join(project->folder, PENDING_RUN_FILE);
}

bool pending_run_save(const struct project *project, const struct run_record *run, const char *key,
                      struct error *err) {
    AUTO_FREE char *path = file_of(project);
    return history_file_save_pending(path, run, key, os_now_ms(), err);
}

void pending_run_drop(const struct project *project) {
    AUTO_FREE char *path = file_of(project);
    struct error newer;
    if (state_file_may_replace(path, &newer))
        os_remove_file(path);
}

static bool is_locked(const struct project *project) {
    return project->lock >= 0;
}

static bool check_id(const char *id, struct error *err) {
    return id_is_sound(id) ||
           error_set(err, ERROR_BAD_REQUEST, "the host gave the run no proper id");
}

bool pending_run_confirm(struct project *project, struct run_record *run, const char *id,
                         struct error *err) {
    if (!check_id(id, err))
        return false;
    run->id = text_copy(id);
    run->state = RUN_RUNNING;
    history_add(&project->history, run);
    if (!is_locked(project))
        return true;
    if (!project_save(project, err))
        return false;
    pending_run_drop(project);
    return true;
}

static bool is_within(int64_t since_ms, int64_t span_ms) {
    int64_t age_ms = os_now_ms() - since_ms;
    return age_ms >= 0 && age_ms < span_ms;
}

/* A host looks the key up before it reads the request, and can start nothing from an empty one. */
bool pending_run_ask(const struct remote *remote, const char *key, int64_t asked_ms, char **id,
                     struct error *err) {
    AUTO_FREE char *header = text_format("Idempotency-Key: %s", key);
    AUTO_JSON json_t *empty = json_object();
    AUTO_JSON json_t *answer = NULL;
    const struct call call = {.method = "POST",
                              .path = "/v1/runs",
                              .headers = {"Prefer: respond-async", header},
                              .json = empty};
    while (!connection_call_json(remote->connection, &call, &answer, err)) {
        if (err->code != ERROR_BAD_REQUEST && err->code != ERROR_NOT_FOUND &&
            err->code != ERROR_SHARING_OFF)
            return false;
        if (!is_within(asked_ms, WAIT_MS))
            return true;
        os_sleep_ms(RETRY_MS);
    }
    *id = text_copy(json_get_text(answer, "id"));
    return check_id(*id, err);
}

bool pending_run_recover(struct project *project, struct error *err) {
    AUTO_FREE char *path = file_of(project);
    AUTO(pending_run_free) struct pending_run pending = {0};
    AUTO_REMOTE struct remote remote = {0};
    AUTO_FREE char *id = NULL;
    if (!history_file_load_pending(path, &project->history, &pending, err))
        return false;
    if (!pending.run)
        return true;
    if (!remote_open(project, pending.run->conversation->host_url, (struct watcher){0}, &remote,
                     err) ||
        !pending_run_ask(&remote, pending.key, pending.asked_ms, &id, err))
        return error_prefix(err, "cannot tell whether the last run that was asked for started");
    if (id && !history_with_id(&project->history, id))
        return pending_run_confirm(project, STEAL(pending.run), id, err);
    if (is_locked(project) && (id || !is_within(pending.asked_ms, FORGET_MS)))
        pending_run_drop(project);
    return true;
}

void pending_run_try_to_recover(struct project *project) {
    struct error err;
    if (!pending_run_recover(project, &err))
        project_notify(project, "%s", err.message);
}
