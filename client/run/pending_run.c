#include "client/run/pending_run.h"

#include "base/file.h"
#include "base/os/system.h"
#include "base/random.h"
#include "base/text.h"
#include "client/apply/transaction.h"
#include "client/run/slot.h"
#include "client/state_file.h"

/* A request may still be on its way when its sender is gone. It is waited for a little, and is
 * looked for by later commands until a host would have given up on it. */
enum { WAIT_MS = 1500, RETRY_MS = 250, FORGET_MS = 2 * 60 * 1000 };

static char *file_of(const struct project *project, const struct run_record *run) {
    return text_format("%s/" PENDING_PREFIX "%s.json", project->folder, run->slot);
}

bool pending_run_save(const struct project *project, struct run_record *run, json_t *request,
                      struct pending_run *out, struct error *err) {
    AUTO_FREE char *path = file_of(project, run);
    AUTO_FREE char *key = random_hex(16);
    *out = (struct pending_run){.run = run, .asked_ms = os_now_ms()};
    text_store(out->key, sizeof out->key, key);
    return history_file_save_pending(path, out, request, err);
}

void pending_run_withdraw(const struct project *project, const struct run_record *run) {
    AUTO_FREE char *path = file_of(project, run);
    os_remove_file(path);
}

static bool check_id(const char *id, struct error *err) {
    return id_is_sound(id) ||
           error_set(err, ERROR_BAD_REQUEST, "the host gave the run no proper id");
}

static bool add_run(struct project *project, struct run_record *run, const char *id,
                    struct error *err) {
    run->id = text_copy(id);
    run->state = RUN_RUNNING;
    history_add(&project->history, run);
    return project_save(project, err);
}

/* The record holds the prompt, and so becomes the first of the run's files. */
static bool keep_request(const struct project *project, const char *path, const char *id,
                         struct error *err) {
    AUTO_FREE char *kept = project_run_path(project, id, REQUEST_ENDING);
    AUTO_FREE char *folder = path_parent(kept);
    return folder_make(folder, err) &&
           (os_rename(path, kept) || error_system(err, "cannot write %s", kept));
}

bool pending_run_confirm(struct project *project, struct run_record *run, const char *id,
                         struct error *err) {
    AUTO_FREE char *path = file_of(project, run);
    bool confirmed = check_id(id, err) && project_lock(project, err) &&
                     add_run(project, run, id, err) && keep_request(project, path, id, err);
    project_unlock(project);
    return confirmed;
}

static bool is_within(int64_t since_ms, int64_t span_ms) {
    int64_t age_ms = os_now_ms() - since_ms;
    return age_ms >= 0 && age_ms < span_ms;
}

/* A host looks the key up before it reads the request, and can start nothing from an empty one. */
bool pending_run_ask(const struct remote *remote, const struct pending_run *pending, char **id,
                     struct error *err) {
    AUTO_FREE char *header = text_format("Idempotency-Key: %s", pending->key);
    AUTO_JSON json_t *empty = json_object();
    AUTO_JSON json_t *answer = NULL;
    const struct call call = {.method = "POST",
                              .path = "/v1/runs",
                              .headers = {"Prefer: respond-async, return=minimal", header},
                              .json = empty};
    while (!connection_call_json(remote->connection, &call, &answer, err)) {
        if (err->code != ERROR_BAD_REQUEST && err->code != ERROR_NOT_FOUND &&
            err->code != ERROR_SHARING_OFF)
            return false;
        if (!is_within(pending->asked_ms, WAIT_MS))
            return true;
        os_sleep_ms(RETRY_MS);
    }
    *id = text_copy(json_get_text(answer, "id"));
    return check_id(*id, err);
}

/* Gives no run if the command that asked for it is alive. */
static bool load_left(struct project *project, const char *path, struct pending_run *out,
                      struct error *err) {
    if (!history_file_load_pending(path, &project->history, out, err))
        return !file_exists(path);
    if (out->run && slot_is_locked(project, out->run->slot))
        out->run = NULL;
    return true;
}

static bool recover(struct project *project, const char *path, struct error *err) {
    struct pending_run pending = {0};
    struct pending_run now = {0};
    AUTO_REMOTE struct remote remote = {0};
    AUTO_FREE char *id = NULL;
    if (!transaction_lock(project, err) || !load_left(project, path, &pending, err))
        return false;
    if (!pending.run)
        return true;
    project_unlock(project);
    if (!remote_open(project, pending.run->host_url, (struct watcher){0}, &remote, err) ||
        !pending_run_ask(&remote, &pending, &id, err))
        return error_prefix(err, "cannot tell whether the last run that was asked for started");
    if (!transaction_lock(project, err) || !load_left(project, path, &now, err))
        return false;
    if (!now.run || !text_equal(now.key, pending.key))
        return true;
    if (id)
        return (history_with_id(&project->history, id) || add_run(project, now.run, id, err)) &&
               keep_request(project, path, id, err);
    if (!is_within(pending.asked_ms, FORGET_MS))
        os_remove_file(path);
    return true;
}

bool pending_run_recover(struct project *project, struct error *err) {
    AUTO_STRINGS struct string_list paths = {0};
    bool recovered = true;
    project_list_pending(project->folder, &paths);
    for (size_t i = 0; i < paths.count; i++) {
        struct error failure;
        if (!recover(project, paths.items[i], &failure)) {
            *err = failure;
            recovered = false;
        }
    }
    return recovered && transaction_lock(project, err);
}

bool pending_run_try_to_recover(struct project *project, struct error *err) {
    if (pending_run_recover(project, err))
        return true;
    struct error failure = *err;
    if (!transaction_lock(project, err))
        return false;
    project_notify(project, "%s", failure.message);
    return true;
}

void pending_run_drop(struct project *project) {
    AUTO_STRINGS struct string_list paths = {0};
    project_list_pending(project->folder, &paths);
    for (size_t i = 0; i < paths.count; i++) {
        struct pending_run pending = {0};
        struct error err;
        if (load_left(project, paths.items[i], &pending, &err) ? pending.run != NULL
                                                               : err.code != ERROR_NEWER_FORMAT)
            os_remove_file(paths.items[i]);
    }
}
