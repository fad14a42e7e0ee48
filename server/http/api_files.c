/* Named files of a workspace: those that stayed there, as an edits file, or their signatures. */
#include "server/http/api.h"

#include "agents/turn/login.h"
#include "base/file.h"
#include "base/os/system.h"
#include "base/redactor.h"
#include "server/resume/range.h"
#include "server/run/folders.h"
#include "server/run/space.h"
#include "server/store/shares.h"
#include "server/worker/worker.h"
#include "transfer/tree/entry_path.h"

enum { MOST_PATHS = 1000 };

static bool read_paths(const struct request *request, char **out, struct error *err) {
    AUTO_JSON json_t *body = NULL;
    AUTO_STRINGS struct string_list paths = {0};
    if (!request_json(request, &body, err))
        return false;
    json_get_strings(body, "paths", &paths);
    if (paths.count == 0 || paths.count > MOST_PATHS || json_object_size(body) != 1 ||
        paths.count != json_array_size(json_object_get(body, "paths")))
        return error_set(err, ERROR_BAD_REQUEST,
                         "the body must be {\"paths\": [...]}, with 1 to %d paths", MOST_PATHS);
    for (size_t i = 0; i < paths.count; i++)
        if (!entry_path_check(paths.items[i], os_name(), err))
            return false;
    *out = json_to_text(body);
    return true;
}

/* Any of the workspace's runs may have written the files, with any of the shares. */
static bool list_secrets(const struct service *service, struct string_list *out,
                         struct error *err) {
    AUTO_JSON json_t *shares = NULL;
    if (!shares_list(service->store, &shares, err))
        return false;
    for (size_t i = 0; i < json_array_size(shares); i++) {
        AUTO_SHARE struct share share = {0};
        AUTO_AGENT struct agent *agent = NULL;
        const char *name = json_get_text(json_array_get(shares, i), "name");
        if (!shares_get(service->store, name, &share, err) ||
            (share.login && !agent_load(service->state, name, &agent, err)))
            return false;
        secrets_add(out, share.key);
        if (agent)
            login_list_secrets(agent, out);
    }
    return true;
}

static void discard_room(void *room) {
    folder_discard(room);
    free(room);
}

bool api_workspace_files(struct request *request, struct error *err) {
    struct service *service = request->service;
    AUTO_FREE char *paths = NULL;
    AUTO_STRINGS struct string_list secrets = {0};
    AUTO_LEASE struct lease *lease = NULL;
    if (!read_paths(request, &paths, err) || !request_await_worker(request, err) ||
        !lease_take(service, &request->peer, request->id, &lease, err) ||
        !lease_check_version(lease, 0, err) || !space_check_disk(service, &request->limits, err) ||
        !list_secrets(service, &secrets, err))
        return false;

    AUTO_FREE char *id = folder_new_id();
    char *room = folder_path(service->state, ROOMS, id);
    request_keep(request, room, discard_room);
    AUTO_FREE char *edits = path_join(room, EDITS_FILE);
    const struct tree_job job = {JOB_EXTRACT, lease->folder, edits, request->limits,
                                 .paths = paths};
    if (!folder_make(room, err) || !worker_collect(&job, &secrets, NULL, err))
        return false;
    return reply_range(request, os_open(edits, OPEN_READ), NULL, NULL, err);
}

/* They are stored first, so that the workspace is free again by the time the peer has them. */
bool api_workspace_signatures(struct request *request, struct error *err) {
    AUTO_FREE char *paths = NULL;
    AUTO_LEASE struct lease *lease = NULL;
    AUTO_WORKER struct worker *worker = NULL;
    if (!read_paths(request, &paths, err) || !request_await_worker(request, err) ||
        !lease_take(request->service, &request->peer, request->id, &lease, err) ||
        !lease_check_version(lease, 0, err))
        return false;
    AUTO_CLOSE int file = os_open_scratch(lease->folder);
    if (file < 0)
        return error_system(err, "cannot store the signatures");
    if (!worker_start(
            &(struct tree_job){JOB_SIGN, lease->folder, .limits = request->limits, .paths = paths},
            &worker, err))
        return false;
    struct reader output = worker_output(worker);
    struct writer keep = writer_to_fd(&file);
    return stream_copy(&output, &keep, err) &&
           reply_range(request, steal_fd(&file), NULL, NULL, err);
}
