/* What the page's buttons do: each calls the function behind the matching command. */
#include "server/admin/admin_internal.h"

#include "sandbox/toolchains/toolchains.h"
#include "server/doctor/sandbox_test.h"
#include "server/http/reply.h"
#include "server/run/queue.h"
#include "server/sharing/invitation.h"
#include "server/sharing/lending.h"
#include "server/store/log.h"
#include "server/store/settings.h"
#include "server/store/shares.h"

bool admin_reply_done(struct request *request) {
    return reply_bytes(request, 200, JSON_TYPE, "{}\n", strlen("{}\n"));
}

static bool refuse_field(const char *field, const char *kind, struct error *err) {
    return error_set(err, ERROR_BAD_REQUEST, "\"%s\" must be %s", field, kind);
}

/* For a body that must have a "name". */
static bool read_named(const struct request *request, json_t **body, struct error *err) {
    return request_json(request, body, err) &&
           (json_get_text(*body, "name") || refuse_field("name", "text", err));
}

/* For a body whose "peer" is a name, or left out for the host as a whole. */
static bool read_scoped(const struct request *request, json_t **body, struct error *err) {
    return request_json(request, body, err) &&
           (!json_object_get(*body, "peer") || json_get_text(*body, "peer") ||
            refuse_field("peer", "text", err));
}

bool admin_switch_sharing(struct request *request, struct error *err) {
    AUTO_JSON json_t *body = NULL;
    if (!request_json(request, &body, err))
        return false;
    if (!json_is_boolean(json_object_get(body, "on")))
        return refuse_field("on", "true or false", err);
    return settings_set_sharing(request->service->store, json_get_flag(body, "on"), err) &&
           admin_reply_done(request);
}

static bool check_tools(struct store *store, const char *peer, json_t *change, struct error *err) {
    AUTO_JSON json_t *layer = NULL;
    return settings_layer(store, LAYER_POLICY, peer, &layer, err) &&
           toolchains_check_change(change, layer, store_folder(store), err);
}

static bool change_layer(struct request *request, enum layer_kind kind, struct error *err) {
    AUTO_JSON json_t *body = NULL;
    if (!read_scoped(request, &body, err))
        return false;
    json_t *change = json_object_get(body, "change");
    if (!json_is_object(change) && !json_is_null(change))
        return refuse_field("change", "an object, or null to reset", err);
    if (kind == LAYER_POLICY &&
        !check_tools(request->service->store, json_get_text(body, "peer"), change, err))
        return false;
    return settings_change(request->service->store, kind, json_get_text(body, "peer"),
                           json_is_null(change) ? NULL : change, err) &&
           admin_reply_done(request);
}

bool admin_change_policy(struct request *request, struct error *err) {
    return change_layer(request, LAYER_POLICY, err);
}

bool admin_change_limits(struct request *request, struct error *err) {
    return change_layer(request, LAYER_LIMITS, err);
}

static struct lending_request read_lending(const json_t *body, struct buffer *key_text) {
    const char *key = json_get_text(body, "key");
    buffer_add_text(key_text, key ? key : "");
    return (struct lending_request){
        .name = json_get_text(body, "name"),
        .path = json_get_text(body, "path"),
        .base_url = json_get_text(body, "base_url"),
        .api = json_get_text(body, "api"),
        .models = json_get_text(body, "models"),
        .key_text = key ? key_text : NULL,
        .key_source = "the key field",
        .login = json_get_flag(body, "login"),
        .accept_terms = json_get_flag(body, "accept_terms"),
    };
}

/* Where there are warnings, nothing is lent until the page asks again with "warned". */
bool admin_share(struct request *request, struct error *err) {
    struct store *store = request->service->store;
    AUTO_JSON json_t *body = NULL;
    if (!read_named(request, &body, err))
        return false;
    AUTO_BUFFER struct buffer key_text = {0};
    struct lending_request asked = read_lending(body, &key_text);
    AUTO_LENDING struct lending lending = {0};
    if (!lending_prepare(store, &asked, &lending, err))
        return false;
    bool goes_ahead = lending.warnings.count == 0 || json_get_flag(body, "warned");
    if (goes_ahead) {
        string_list_free(&lending.warnings);
        if (!lending_commit(store, &asked, &lending, err))
            return false;
    }
    AUTO_JSON json_t *report =
        json_pack("{sb so so}", "shared", goes_ahead, "notes", json_from_strings(&lending.notes),
                  "warnings", json_from_strings(&lending.warnings));
    return reply_json(request, 200, report);
}

bool admin_pause_share(struct request *request, struct error *err) {
    struct store *store = request->service->store;
    AUTO_SHARE struct share share = {0};
    if (!store_begin_change(store, err))
        return false;
    bool found = shares_get(store, request->id, &share, err);
    share.enabled = false;
    return store_end_change(store, found && shares_put(store, &share, err), err) &&
           admin_reply_done(request);
}

bool admin_unshare(struct request *request, struct error *err) {
    return shares_remove(request->service->store, request->id, err) && admin_reply_done(request);
}

bool admin_invite(struct request *request, struct error *err) {
    AUTO_JSON json_t *body = NULL;
    AUTO_JSON json_t *invitation = NULL;
    return read_named(request, &body, err) &&
           invitation_make(request->service->store, json_get_text(body, "name"),
                           json_get_text(body, "url"), &invitation, err) &&
           reply_json(request, 200, invitation);
}

bool admin_revoke(struct request *request, struct error *err) {
    AUTO_JSON json_t *body = NULL;
    return read_named(request, &body, err) &&
           peers_revoke(request->service->store, json_get_text(body, "name"), err) &&
           admin_reply_done(request);
}

bool admin_stop_run(struct request *request, struct error *err) {
    AUTO_RUN struct run *run = queue_find(request->service->queue, request->id);
    if (!run)
        return error_set(err, ERROR_NOT_FOUND, "there is no such run, or it has ended already");
    log_add(request->service->store, "run", run->peer.name, json_pack("{ss}", "run", run->id),
            "the operator stopped run %s", run->id);
    queue_stop(request->service->queue, run,
               &(struct error){ERROR_CANCELLED, 0, "the host's operator stopped the run"});
    return admin_reply_done(request);
}

bool admin_test_sandbox(struct request *request, struct error *err) {
    AUTO_JSON json_t *body = NULL;
    AUTO_JSON json_t *report = NULL;
    return read_scoped(request, &body, err) &&
           sandbox_test(request->service->store, json_get_text(body, "peer"), &report, err) &&
           reply_json(request, 200, report);
}
