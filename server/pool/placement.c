#include "server/pool/placement.h"

#include "base/text.h"
#include "server/pool/lost_run.h"
#include "server/pool/pass_on.h"
#include "server/pool/readiness.h"
#include "server/resume/kept.h"
#include "server/store/pool/directory.h"
#include "server/store/pool/hosts.h"
#include "server/store/workspaces.h"

static bool is_up(const json_t *host) {
    return text_equal(json_get_text(host, "state"), "up");
}

/* A host that sends no heartbeat may only be cut off from the database. */
static bool is_there(const struct request *request, const json_t *host) {
    return is_up(host) || pass_on_reaches(request->service, host);
}

static bool is_in(const json_t *host, enum readiness readiness) {
    return text_equal(json_get_text(json_object_get(host, "report"), "readiness"),
                      readiness_name(readiness));
}

static int64_t load_of(const json_t *host) {
    const json_t *report = json_object_get(host, "report");
    return json_get_integer(report, "running") + json_get_integer(report, "waiting");
}

/* The least loaded of the other hosts that are so, or NULL. */
static json_t *find_other(struct store *store, enum readiness readiness) {
    AUTO_JSON json_t *hosts = NULL;
    struct error unread;
    if (!store_check_pool(store, &unread) || !hosts_of_pool(store, &hosts, &unread))
        return NULL;
    json_t *best = NULL;
    for (size_t i = 0; i < json_array_size(hosts); i++) {
        json_t *host = json_array_get(hosts, i);
        if (!json_get_flag(host, "own") && is_up(host) && is_in(host, readiness) &&
            (!best || load_of(host) < load_of(best)))
            best = host;
    }
    return json_incref(best);
}

/* NULL unless this host can take no work, and another can. */
static json_t *find_stand_in(struct service *service) {
    if (!hosts_own_id(service->store) || readiness_of(service) <= READINESS_FULL)
        return NULL;
    json_t *ready = find_other(service->store, READINESS_READY);
    return ready ? ready : find_other(service->store, READINESS_FULL);
}

/* Broken uploads are in no directory. But one is kept where its workspace is, even a new one. */
void placement_of_upload(struct request *request, const char *key) {
    struct store *store = request->service->store;
    AUTO_STRINGS struct string_list likely = {0};
    AUTO_JSON json_t *hosts = NULL;
    struct error unread;
    if (!store_is_pooled(store) || pass_on_was_received(request) ||
        !kept_upload_key_is_sound(key) || kept_upload_exists(request->peer.id, key) ||
        !directory_hosts_of_peer(store, &request->peer, &likely, &unread) ||
        !hosts_of_pool(store, &hosts, &unread))
        return;
    for (size_t i = 0; i < json_array_size(hosts) && !request->rerouted; i++) {
        const json_t *host = json_array_get(hosts, i);
        if (string_list_has(&likely, json_get_text(host, "id")) && is_up(host) &&
            pass_on_finds_upload(request, host, key))
            pass_on(request, host);
    }
}

void placement_of_new_work(struct request *request) {
    const char *key = request_header(request, "Upload-Key");
    if (key && request_bearer(request) && request_header(request, "Upload-Offset")) {
        placement_of_upload(request, key);
        return;
    }
    AUTO_JSON json_t *host = pass_on_was_received(request) ? NULL : find_stand_in(request->service);
    if (host)
        pass_on(request, host);
}

/* After this host's store has failed with `err`, which stands unless another host holds it. */
static bool find_holder(const struct request *request, enum held_kind held, const char *id,
                        json_t **out, struct error *err) {
    struct store *store = request->service->store;
    return err->code == ERROR_NOT_FOUND && store_check_pool(store, err) &&
           hosts_find_holder(store, held, &request->peer, id, out, err) && *out &&
           !json_get_flag(*out, "own");
}

static bool go_to_run(struct request *request, const char *id, struct error *err) {
    AUTO_JSON json_t *host = NULL;
    if (!find_holder(request, HELD_RUN, id, &host, err))
        return false;
    if (!is_there(request, host))
        return lost_run_answer(request, id, host, err);
    pass_on(request, host);
    return true;
}

bool placement_of_missing_run(struct request *request, struct error *err) {
    if (go_to_run(request, request->id, err))
        return true;
    /* On this code, a client that follows a run keeps trying. */
    if (err->code == ERROR_NO_DATABASE)
        err->code = ERROR_UNREACHABLE;
    return false;
}

bool placement_of_repeat(struct request *request, const char *key, struct error *err) {
    struct store *store = request->service->store;
    AUTO_FREE char *id = NULL;
    if (!hosts_own_id(store))
        return true;
    if (!store_check_pool(store, err) || !directory_find_key(store, &request->peer, key, &id, err))
        return false;
    error_format(err, ERROR_NOT_FOUND, "the run of that Idempotency-Key has just expired");
    return !id || go_to_run(request, id, err);
}

static bool must_move(const char *id, const char *why, struct error *err) {
    return error_set(err, ERROR_NOT_FOUND,
                     "the pool's host that has the workspace \"%s\" %s; upload the project again, "
                     "and another takes it",
                     id, why);
}

/* *out stays NULL for a workspace of this host's. */
static bool locate(struct request *request, const char *id, bool for_work, json_t **out,
                   struct error *err) {
    struct workspace_record record;
    if (workspaces_get(request->service->store, &request->peer, id, &record, err)) {
        AUTO_JSON json_t *stand_in = for_work ? find_stand_in(request->service) : NULL;
        return !stand_in || must_move(id, "takes no new work", err);
    }
    return find_holder(request, HELD_WORKSPACE, id, out, err) &&
           ((for_work ? is_up(*out) : is_there(request, *out)) || must_move(id, "is down", err));
}

bool placement_of_workspace(struct request *request, struct error *err) {
    bool for_work = text_equal(request->method, "PUT") || text_equal(request->method, "PATCH") ||
                    text_ends_with(request->path, "/copy");
    AUTO_JSON json_t *host = NULL;
    if (!locate(request, request->id, for_work, &host, err))
        return false;
    if (host)
        pass_on(request, host);
    return true;
}

/* A new conversation has nothing to lose but an upload. A project that was sent for this very run
 * stays, or it might be sent round for ever. */
static bool is_better_moved(struct service *service, const struct run_request *asked) {
    if (!asked->new_conversation || asked->transcript || asked->workspace_version <= 1 ||
        readiness_of(service) != READINESS_FULL)
        return false;
    AUTO_JSON json_t *ready = find_other(service->store, READINESS_READY);
    return ready;
}

bool placement_of_new_run(struct request *request, const struct run_request *asked,
                          struct error *err) {
    AUTO_JSON json_t *host = NULL;
    if (!request->keeps_body || !asked->workspace)
        return true;
    if (!locate(request, asked->workspace, true, &host, err))
        return false;
    if (host)
        return pass_on_whole(request, host, (struct span){request->body.data, request->body.size},
                             err);
    return !is_better_moved(request->service, asked) || must_move(asked->workspace, "is full", err);
}
