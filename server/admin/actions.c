/* What the page's buttons do: each calls the function behind the matching command. */
#include "server/admin/admin_internal.h"

#include "base/text.h"
#include "server/doctor/sandbox_test.h"
#include "server/http/reply.h"
#include "server/reach/switches.h"
#include "server/run/queue.h"
#include "server/sharing/invitation.h"
#include "server/sharing/lending.h"
#include "server/store/history.h"
#include "server/store/log.h"
#include "server/store/prices.h"
#include "server/store/runs.h"
#include "server/store/settings.h"
#include "server/store/shares.h"

bool admin_reply_done(struct request *request) {
    return reply_bytes(request, 200, JSON_TYPE, "{}\n", strlen("{}\n"));
}

bool admin_refuse_field(const char *field, const char *kind, struct error *err) {
    return error_set(err, ERROR_BAD_REQUEST, "\"%s\" must be %s", field, kind);
}

bool admin_read_named(const struct request *request, json_t **body, struct error *err) {
    return request_json(request, body, err) &&
           (json_get_text(*body, "name") || admin_refuse_field("name", "text", err));
}

bool admin_read_scoped(const struct request *request, json_t **body, struct error *err) {
    return request_json(request, body, err) &&
           (!json_object_get(*body, "peer") || json_get_text(*body, "peer") ||
            admin_refuse_field("peer", "text", err));
}

bool admin_switch_sharing(struct request *request, struct error *err) {
    AUTO_JSON json_t *body = NULL;
    if (!request_json(request, &body, err))
        return false;
    if (!json_is_boolean(json_object_get(body, "on")))
        return admin_refuse_field("on", "true or false", err);
    return settings_set_sharing(request->service->store, json_get_flag(body, "on"), err) &&
           admin_reply_done(request);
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
        .keep_switch = json_get_flag(body, "keep_switch"),
    };
}

/* The page can't show a saved key, so it is easy to forget that one is there. */
static void warn_if_key_moves(const struct lending_request *asked, struct lending *lending) {
    const struct share *before = &lending->before;
    const struct share *share = &lending->share;
    const char *from = before->base_url ? before->base_url : "the vendor";
    const char *to = share->base_url ? share->base_url : "the vendor";
    if (!asked->key_text && text_equal(before->key, share->key) && !text_equal(from, to))
        string_list_format(&lending->warnings,
                           "The key that was saved for %s will be sent to %s. If that address "
                           "needs another key, cancel and paste it.",
                           from, to);
}

/* Where there are warnings, nothing is lent until the page asks again with "warned". */
bool admin_share(struct request *request, struct error *err) {
    struct store *store = request->service->store;
    AUTO_JSON json_t *body = NULL;
    if (!admin_read_named(request, &body, err))
        return false;
    AUTO_BUFFER struct buffer key_text = {0};
    struct lending_request asked = read_lending(body, &key_text);
    AUTO_LENDING struct lending lending = {0};
    if (!lending_prepare(store, &asked, &lending, err))
        return false;
    warn_if_key_moves(&asked, &lending);
    bool goes_ahead = lending.warnings.count == 0 || json_get_flag(body, "warned");
    if (goes_ahead) {
        string_list_free(&lending.warnings);
        if (!lending_commit(store, &asked, &lending, err))
            return false;
    }
    AUTO_JSON json_t *report = json_pack(
        "{sb sb so so}", "shared", goes_ahead, "enabled", lending.share.enabled, "notes",
        json_from_strings(&lending.notes), "warnings", json_from_strings(&lending.warnings));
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
    struct store *store = request->service->store;
    AUTO_JSON json_t *body = NULL;
    AUTO_JSON json_t *invitation = NULL;
    bool was_revoked = false;
    if (!admin_read_named(request, &body, err))
        return false;
    const char *name = json_get_text(body, "name");
    struct invitation_terms terms = {json_get_flag(body, "renew"), json_get_text(body, "expires")};
    if ((!terms.renew && !history_was_revoked(store, name, &was_revoked, err)) ||
        !invitation_issue(store, name, json_get_text(body, "url"), terms, &invitation, err))
        return false;
    json_object_set_new(invitation, "was_revoked", json_boolean(was_revoked));
    return reply_json(request, 200, invitation);
}

bool admin_revoke(struct request *request, struct error *err) {
    AUTO_JSON json_t *body = NULL;
    return admin_read_named(request, &body, err) &&
           peers_revoke(request->service->store, json_get_text(body, "name"), err) &&
           admin_reply_done(request);
}

/* On another host of the pool. */
static bool stop_elsewhere(struct request *request, struct error *err) {
    struct store *store = request->service->store;
    AUTO_RUN_SUMMARY struct run_summary run = {0};
    if (!store_is_pooled(store) || !runs_find(store, request->id, &run, err) ||
        run_summary_has_ended(&run))
        return error_set(err, ERROR_NOT_FOUND, "there is no such run, or it has ended already");
    return runs_ask_to_stop(store, &run, err) && admin_reply_done(request);
}

bool admin_stop_run(struct request *request, struct error *err) {
    AUTO_RUN struct run *run = queue_find(request->service->queue, request->id);
    if (!run)
        return stop_elsewhere(request, err);
    log_add(request->service->store, "run", run->peer.name, json_pack("{ss}", "run", run->id),
            "the operator stopped run %s", run->id);
    queue_stop(request->service->queue, run,
               &(struct error){ERROR_CANCELLED, 0, "the host's operator stopped the run"});
    return admin_reply_done(request);
}

bool admin_set_price(struct request *request, struct error *err) {
    AUTO_JSON json_t *body = NULL;
    if (!request_json(request, &body, err))
        return false;
    const json_t *rates = json_object_get(body, "rates");
    if (!json_get_text(body, "model"))
        return admin_refuse_field("model", "text", err);
    if (!json_is_object(rates) && !json_is_null(rates))
        return admin_refuse_field("rates", "an object, or null to remove", err);
    return prices_set(request->service->store, json_get_text(body, "model"),
                      json_is_null(rates) ? NULL : rates, err) &&
           admin_reply_done(request);
}

bool admin_change_reach(struct request *request, struct error *err) {
    AUTO_JSON json_t *body = NULL;
    if (!request_json(request, &body, err))
        return false;
    if (reach_switches_change(request->service->store, body, err))
        return admin_reply_done(request);
    return json_get_text(body, "via") && error_prefix(err, "via");
}

bool admin_test_sandbox(struct request *request, struct error *err) {
    AUTO_JSON json_t *body = NULL;
    AUTO_JSON json_t *report = NULL;
    return admin_read_scoped(request, &body, err) &&
           sandbox_test(request->service->store, json_get_text(body, "peer"), &report, err) &&
           reply_json(request, 200, report);
}
