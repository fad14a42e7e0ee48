#include "server/http/relay.h"

#include "base/memory.h"
#include "base/os/capacity.h"
#include "base/text.h"
#include "gateway/http/header_list.h"
#include "gateway/model/body_budget.h"
#include "gateway/model/model_call.h"
#include "gateway/model/model_error.h"
#include "gateway/model/model_headers.h"
#include "server/costs/account.h"
#include "server/costs/budget.h"
#include "server/http/admit.h"
#include "server/http/reply.h"
#include "server/pool/placement.h"
#include "server/run/access.h"
#include "server/store/cache.h"
#include "server/store/log.h"
#include "server/store/settings.h"
#include "server/store/usage.h"

#include <inttypes.h>

static const char prefix[] = "/v1/providers/";

/* For all peers together. A call takes five descriptors, and runs need theirs too. */
enum { MOST_CALLS = 1000, DESCRIPTORS_PER_CALL = 6 };
static struct fair_pool calls;
static struct body_budget bodies = {.most_bytes = 512 * MB};

struct relay {
    struct request *request;
    struct string_list headers;
    struct share share;
    bool web_search;
    /* Of the settings by which access was last checked. */
    int64_t revision;
    struct model_route route;
    struct fair_claim slot;
    struct held_body body;
    struct model_call *call;
    /* The one that the call asks for, or NULL. */
    char *model;
    /* Why access has ended since it was granted. */
    struct error withdrawn;
    /* What is left to send of the event that says so. */
    struct buffer last_event;
    bool is_cut;
    bool is_counted;
};

static void relay_free(void *state) {
    struct relay *relay = state;
    model_call_close(relay->call);
    held_body_free(&relay->body);
    model_route_free(&relay->route);
    share_free(&relay->share);
    free(relay->model);
    string_list_free(&relay->headers);
    buffer_free(&relay->last_event);
    fair_claim_release(&relay->slot);
    free(relay);
}

static bool admit_any_token(struct relay *relay, struct error *err) {
    AUTO_STRINGS struct string_list tokens = {0};
    model_keys_presented(&relay->headers, relay->request->target, &tokens);
    error_format(err, ERROR_UNAUTHORIZED,
                 "no token was sent; give your invite's token as the API key");
    /* A tool may send some other key of its user's beside the token. */
    for (size_t i = 0; i < tokens.count && err->code == ERROR_UNAUTHORIZED; i++)
        if (admit_token(relay->request, tokens.items[i], err))
            return true;
    return false;
}

static bool find_share(struct relay *relay, struct error *err) {
    const struct request *request = relay->request;
    struct store *store = request->service->store;
    CACHE_SCOPE;
    relay->revision = cache_revision(store);
    AUTO_POLICY struct policy policy = {0};
    if (!settings_policy(store, request->peer.name, &policy, err))
        return false;
    relay->web_search = policy.on[CONTROL_WEB_SEARCH];
    return access_share(store, &request->peer, SHARE_PROVIDER, request->id, &relay->share, err);
}

bool relay_admit(struct request *request, struct error *err) {
    AUTO_FREE struct relay *relay = memory_alloc(sizeof *relay);
    *relay = (struct relay){.request = request};
    request_headers(request, &relay->headers);
    if (!admit_any_token(relay, err) || !find_share(relay, err)) {
        string_list_free(&relay->headers);
        return false;
    }
    relay->slot = (struct fair_claim){&calls, .owner = request->peer.id};
    relay->body = held_body_for(&bodies, request->peer.id);
    request_keep(request, STEAL(relay), relay_free);
    if (request->service->draining)
        placement_of_new_work(request);
    return true;
}

/* What follows the provider's name, as it was sent: the decoded path could hide a trick. */
static const char *provider_target(const struct request *request) {
    if (!text_starts_with(request->target, prefix))
        return request->target;
    const char *name = request->target + strlen(prefix);
    return name + strcspn(name, "/?");
}

/* Always false. It logs the code alone, since a message may quote the request or the reply. */
static bool log_refusal(const struct relay *relay, const struct error *err) {
    const struct request *request = relay->request;
    const char *name = relay->share.name;
    if (err->code == ERROR_HOST_KEY)
        log_add(request->service->store, "relay", request->peer.name, NULL,
                "%s refused the host's key; set %s with `guestroom share %s --key-file "
                "FILE`",
                name, model_error_wanted_key(err), name);
    else if (err->code != ERROR_CANCELLED)
        log_add(request->service->store, "relay", request->peer.name, NULL,
                "a call to %s was refused: %s", name, error_code_name(err->code));
    return false;
}

bool relay_begin(struct request *request, struct error *err) {
    struct relay *relay = request->state;
    uint64_t capacity = SMALLER(MOST_CALLS, os_descriptor_limit() / DESCRIPTORS_PER_CALL);
    if (!fair_claim_grow(&relay->slot, 1, capacity, 0))
        return fair_share_refuse("model calls", err);
    if (!service_check_open(request->service, err))
        return false;
    if (!model_route_find(&relay->share, request->method, provider_target(request), &relay->route,
                          err) ||
        (route_spends_tokens(relay->route.kind) &&
         !usage_check_tokens(request->service->store, &request->peer, &request->limits, err)))
        return log_refusal(relay, err);
    request->sink = held_body_writer(&relay->body);
    const char *declared = request_header(request, "Content-Length");
    return request_limit_body(request, MODEL_BODY_MOST_BYTES, "model call", err) &&
           (!declared || held_body_expect(&relay->body, strtoull(declared, NULL, 10), err));
}

/* Sharing off, a token that has ended and a provider or model that is taken away each end a call
 * that is under way. A store that can't be read ends none, and is asked again. */
static void recheck_access(struct relay *relay) {
    const struct request *request = relay->request;
    struct store *store = request->service->store;
    int64_t revision = cache_revision(store);
    if (revision <= relay->revision)
        return;
    CACHE_SCOPE;
    AUTO_SHARE struct share share = {0};
    struct error err = {0};
    if (request_check_token(request, &err) &&
        access_share(store, &request->peer, SHARE_PROVIDER, request->id, &share, &err) &&
        (!relay->model || access_model(store, &request->peer, relay->model, &err)))
        relay->revision = revision;
    else if (!access_is_unknown(&err))
        relay->withdrawn = err;
}

static bool is_abandoned(void *context) {
    struct relay *relay = context;
    recheck_access(relay);
    return relay->withdrawn.code != ERROR_NONE || request_is_cut_off(relay->request);
}

static struct account account_of(const struct relay *relay) {
    return (struct account){relay->request->service->store, &relay->request->peer, &relay->share,
                            NULL};
}

static bool admit_call(void *context, struct call_plan *plan, struct error *err) {
    struct relay *relay = context;
    struct account account = account_of(relay);
    text_replace(&relay->model, plan->models.count > 0 ? plan->models.items[0] : NULL);
    CACHE_SCOPE;
    return account_admit(&account, plan, err);
}

static void record_usage(void *context, const struct call_plan *plan, const char *model,
                         struct usage usage) {
    struct relay *relay = context;
    const struct request *request = relay->request;
    struct store *store = request->service->store;
    struct error err = {0};
    struct account account = account_of(relay);
    struct spending spent = {usage, .calls = !relay->is_counted};
    CACHE_SCOPE;
    if (!account_charge(&account, plan, model, &spent, &err))
        log_add(store, "relay", request->peer.name, NULL,
                "%" PRId64 " tokens of %s were not counted: %s", usage_tokens(usage),
                relay->share.name, err.message);
    relay->is_counted = true;
}

static void write_last_event(struct relay *relay) {
    const struct model_reply *reply = model_call_reply(relay->call);
    if (relay->withdrawn.code == ERROR_NONE ||
        !text_starts_with_any_case(header_list_get(&reply->headers, "content-type"),
                                   "text/event-stream"))
        return;
    AUTO_FREE char *body = model_error_body(&relay->withdrawn);
    /* The blank lines end an event that was half sent. */
    buffer_format(&relay->last_event, "\n\nevent: error\ndata: %s\n\n", body);
}

/* A stream that the host ends says why. It still breaks off, so that nobody takes it for whole. */
static bool read_reply(void *context, void *bytes, size_t capacity, size_t *got,
                       struct error *err) {
    struct relay *relay = context;
    if (!relay->is_cut) {
        if (model_call_read(relay->call, bytes, capacity, got, err))
            return true;
        relay->is_cut = true;
        write_last_event(relay);
    }
    *got = SMALLER(capacity, relay->last_event.size);
    memcpy(bytes, buffer_text(&relay->last_event), *got);
    buffer_drop_front(&relay->last_event, *got);
    return *got > 0 || error_set(err, ERROR_CANCELLED, "the reply broke off");
}

static void add_headers(struct request *request, const struct string_list *headers) {
    for (size_t i = 0; i < headers->count; i++) {
        size_t length = strcspn(headers->items[i], ":");
        AUTO_FREE char *name = text_copy_part(headers->items[i], length);
        reply_header(request, name, headers->items[i] + length + strlen(": "));
    }
}

static void warn_of_low_budget(struct request *request) {
    CACHE_SCOPE;
    struct budget_standing standing;
    struct error ignored;
    if (budget_applies(&request->limits) &&
        budget_standing(request->service->store, &request->peer, &standing, &ignored) &&
        standing.warning)
        reply_header(request, "Guestroom-Warning", standing.warning);
}

bool relay_handle(struct request *request, struct error *err) {
    struct relay *relay = request->state;
    const struct model_request call = {
        .share = &relay->share,
        .web_search = relay->web_search,
        .route = &relay->route,
        .headers = &relay->headers,
        .body = &relay->body.bytes,
        .owner = request->peer.id,
        .watch = {is_abandoned, relay, {request->socket, NO_SOCKET}},
        .account = {admit_call, record_usage, account_release, relay},
    };
    if (!model_call_open(&call, &relay->call, err)) {
        if (relay->withdrawn.code != ERROR_NONE)
            *err = relay->withdrawn;
        return log_refusal(relay, err);
    }
    const struct model_reply *reply = model_call_reply(relay->call);
    reply_stream(request, reply->status, NULL, (struct reader){read_reply, relay});
    add_headers(request, &reply->headers);
    warn_of_low_budget(request);
    return true;
}

bool relay_refuse(struct request *request, const struct error *err) {
    AUTO_FREE char *body = model_error_body(err);
    reply_bytes(request, model_error_status(err), JSON_TYPE, body, strlen(body));
    if (model_error_is_final(err))
        reply_header(request, SHOULD_RETRY_HEADER, "false");
    return true;
}
