#include "server/http/request.h"

#include "base/memory.h"
#include "base/os/capacity.h"
#include "base/os/system.h"
#include "base/text.h"
#include "server/resume/kept.h"
#include "server/run/access.h"

#include <microhttpd.h>

#define MOST_GATHERED_BYTES (512 * MB)
/* What one may take under the default limits. Most take a few megabytes. */
#define WORKER_BYTES GB
enum { LEAST_WORKERS = 8, MOST_WORKERS = 128 };

static struct fair_pool gathered_bodies;
static struct fair_pool workers;

const char *request_header(const struct request *request, const char *name) {
    return MHD_lookup_connection_value(request->connection, MHD_HEADER_KIND, name);
}

const char *request_query(const struct request *request, const char *name) {
    return MHD_lookup_connection_value(request->connection, MHD_GET_ARGUMENT_KIND, name);
}

static enum MHD_Result add_header(void *list, enum MHD_ValueKind kind, const char *name,
                                  const char *value) {
    (void)kind;
    string_list_format(list, "%s: %s", name, value ? value : "");
    return MHD_YES;
}

void request_headers(const struct request *request, struct string_list *out) {
    MHD_get_connection_values(request->connection, MHD_HEADER_KIND, add_header, out);
}

bool request_header_has(const struct request *request, const char *name, const char *word) {
    AUTO_FREE char *value = text_copy(request_header(request, name));
    return value && strstr(text_lower(value), word);
}

const char *request_bearer(const struct request *request) {
    const char *value = request_header(request, "Authorization");
    if (!text_starts_with_any_case(value, "Bearer "))
        return NULL;
    value += strlen("Bearer");
    return value + strspn(value, " ");
}

uint16_t request_caller_port(const struct request *request) {
    return request->tunnelled ? 0 : socket_remote_port(request->socket);
}

static bool check_size(const struct request *request, uint64_t size, struct error *err) {
    if (request->most_body == 0 || size <= request->most_body)
        return true;
    bool is_set = request->most_body == (uint64_t)request->limits.upload_bytes;
    return error_set(err, ERROR_TOO_LARGE, "the %s is over this host's limit of %s; send less%s",
                     request->body_name, amount_show((int64_t)request->most_body, UNIT_BYTES).text,
                     is_set ? ", or ask the host to raise the upload_bytes limit" : "");
}

bool request_limit_body(struct request *request, uint64_t most, const char *name,
                        struct error *err) {
    request->most_body = most;
    request->body_name = name;
    const char *declared = request_header(request, "Content-Length");
    return !declared || check_size(request, strtoull(declared, NULL, 10), err);
}

bool request_receive(struct request *request, const char *bytes, size_t size, struct error *err) {
    if (!check_size(request, request->received, err))
        return false;
    if (request->sink.write && !request->keeps_body)
        return writer_write(&request->sink, bytes, size, err);
    if (!request->body_memory.pool)
        request->body_memory = (struct fair_claim){&gathered_bodies, .owner = request->peer.id};
    while (!fair_claim_grow(&request->body_memory, size, MOST_GATHERED_BYTES, 0))
        if (!kept_uploads_give_way(request->peer.id, UINT64_MAX))
            return fair_share_refuse("memory for requests", err);
    buffer_add(&request->body, bytes, size);
    return !request->sink.write || writer_write(&request->sink, bytes, size, err);
}

void request_drop_body(struct request *request) {
    buffer_free(&request->body);
    fair_claim_release(&request->body_memory);
}

bool request_await_worker(struct request *request, struct error *err) {
    if (request->worker_turn.amount > 0)
        return true;
    uint64_t fitting = os_memory_bytes() / 4 * 3 / WORKER_BYTES;
    uint64_t capacity = SMALLER(LARGER(fitting, LEAST_WORKERS), MOST_WORKERS);
    request->worker_turn = (struct fair_claim){&workers, .owner = request->peer.id};
    int64_t start = os_steady_ms();
    for (int64_t patience_ms = 0;
         !fair_claim_grow(&request->worker_turn, 1, capacity, patience_ms);) {
        if (request_is_abandoned(request) ||
            limit_exceeded(request->service->idle_ms, (uint64_t)(os_steady_ms() - start)))
            return fair_share_refuse("uploads and downloads", err);
        uint64_t held = fair_claim_owner_holds(&request->worker_turn);
        patience_ms = kept_uploads_give_way(request->peer.id, held) ? 0 : LOOK_FOR_CALLER_MS;
    }
    return true;
}

bool request_json(const struct request *request, json_t **out, struct error *err) {
    return json_parse_request(request->body.data, request->body.size, "the request's body", out,
                              err);
}

void request_keep(struct request *request, void *state, void (*release)(void *state)) {
    if (request->state)
        request->release(request->state);
    if (!state)
        fair_claim_release(&request->worker_turn);
    request->state = state;
    request->release = release;
}

bool request_check_token(const struct request *request, struct error *err) {
    return request->peer.id == 0 || access_token(request->service->store, &request->peer, err);
}

bool request_is_cut_off(const struct request *request) {
    return request->service->stopping || socket_is_hung_up(request->socket);
}

bool request_is_abandoned(const struct request *request) {
    struct error cause;
    return request_is_cut_off(request) || !request_check_token(request, &cause);
}

void request_pause_clock(const struct request *request) {
    MHD_set_connection_option(request->connection, MHD_CONNECTION_OPTION_TIMEOUT, 0U);
}

void request_resume_clock(const struct request *request) {
    unsigned seconds = (unsigned)(request->service->idle_ms / 1000);
    MHD_set_connection_option(request->connection, MHD_CONNECTION_OPTION_TIMEOUT, seconds);
}
