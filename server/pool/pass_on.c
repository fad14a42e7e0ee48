#include "server/pool/pass_on.h"

#include "base/memory.h"
#include "base/os/system.h"
#include "base/text.h"
#include "gateway/http/header_list.h"
#include "server/http/reply.h"
#include "server/http/route.h"
#include "server/pool/sibling.h"
#include "server/store/pool/hosts.h"

enum { PROBE_MS = 5000, MOST_REFUSAL_BYTES = 1024 * 1024, SHORT_REFUSAL_BYTES = 8 * 1024 };

/* Those of one connection, and those that each side's library sets. */
static const char *const own_headers[] = {
    "Connection", "Keep-Alive", "TE",   "Upgrade",           "Transfer-Encoding", "Content-Length",
    "Expect",     "Host",       "Date", "X-Accel-Buffering", MEANT_FOR_HEADER,    NULL,
};

/* A body that was put together here is sent on in one piece. */
static const char *const resuming_headers[] = {"Upload-Key", "Upload-Offset", NULL};

struct passage {
    struct request *request;
    struct sibling *sibling;
    char *host_name;
    /* One of ours, which its reader can resume at any host. */
    bool is_event_stream;
};

static void passage_free(void *state) {
    AUTO_FREE struct passage *passage = state;
    passage->request->service->streams_passed_on -= passage->is_event_stream;
    sibling_close(passage->sibling);
    free(passage->host_name);
}

/* Always false. */
static bool explain(const struct passage *passage, struct error *err) {
    error_format(err, ERROR_UNREACHABLE,
                 "the request is for the pool's host %s, which does not answer (%s); try again "
                 "shortly",
                 passage->host_name, err->message);
    err->retry_after = 1;
    return false;
}

static bool is_abandoned(void *request) {
    return request_is_abandoned(request);
}

static struct sibling_request addressed_to(const struct service *service, const json_t *host) {
    const char *url = json_get_text(json_object_get(host, "report"), "url");
    return (struct sibling_request){json_get_text(host, "id"), url ? url : "", .pin = service->pin};
}

static struct passage *passage_open(struct request *request, const json_t *host, int64_t body_size,
                                    bool is_whole) {
    AUTO_STRINGS struct string_list all = {0};
    AUTO_STRINGS struct string_list headers = {0};
    request_headers(request, &all);
    for (size_t i = 0; i < all.count; i++)
        if (!header_is_among(all.items[i], own_headers) &&
            !(is_whole && header_is_among(all.items[i], resuming_headers)))
            header_list_add(&headers, all.items[i]);
    struct sibling_request call = addressed_to(request->service, host);
    call.method = request->method;
    call.target = request->target;
    call.headers = &headers;
    call.body_size = body_size;
    call.abandoned = is_abandoned;
    call.context = request;
    struct passage *passage = memory_alloc(sizeof *passage);
    *passage = (struct passage){request, sibling_open(&call),
                                .host_name = text_copy(json_get_text(host, "name"))};
    request_keep(request, passage, passage_free);
    return passage;
}

/* A refusal is read whole, since it must outlast the passage. */
static bool set_reply(struct passage *passage, struct error *err) {
    struct request *request = passage->request;
    unsigned status = sibling_status(passage->sibling);
    const struct string_list *headers = sibling_headers(passage->sibling);
    struct reader answer = sibling_answer(passage->sibling);
    if (status == 204 || status >= 300) {
        AUTO_FREE char *body = memory_resize(NULL, MOST_REFUSAL_BYTES, 1);
        size_t size = 0;
        if (!reader_fill(&answer, body, MOST_REFUSAL_BYTES, &size, err))
            return explain(passage, err);
        reply_bytes(request, status, NULL, body, size);
        /* So that it can be sent in the middle of the caller's body. */
        request->short_reply = size <= SHORT_REFUSAL_BYTES ? text_copy_part(body, size) : NULL;
    } else {
        reply_stream(request, status, NULL, answer);
        passage->is_event_stream =
            !text_starts_with(request->path, "/v1/providers/") &&
            text_equal(header_list_get(headers, "Content-Type"), "text/event-stream");
        request->service->streams_passed_on += passage->is_event_stream;
    }
    for (size_t i = 0; i < headers->count; i++) {
        AUTO_FREE char *name = text_copy_part(headers->items[i], strcspn(headers->items[i], ":"));
        if (!header_is_among(headers->items[i], own_headers))
            reply_header(request, name, headers->items[i] + strlen(name) + strlen(": "));
    }
    return true;
}

/* A refusal is passed back at once, without the rest of the body. */
static bool check_not_refused(struct passage *passage, struct error *err) {
    return sibling_status(passage->sibling) < 300 ||
           (set_reply(passage, err) && error_set(err, ERROR_BLOCKED, "the other host refused it"));
}

static bool write_body(void *context, const void *bytes, size_t size, struct error *err) {
    struct passage *passage = context;
    struct writer body = sibling_body(passage->sibling);
    return (writer_write(&body, bytes, size, err) || explain(passage, err)) &&
           check_not_refused(passage, err);
}

static bool begin(struct request *request, struct error *err) {
    struct passage *passage = request->state;
    request->sink = (struct writer){write_body, passage};
    return (sibling_await_leave(passage->sibling, err) || explain(passage, err)) &&
           check_not_refused(passage, err) && request_limit_body(request, 0, "request", err);
}

static bool handle(struct request *request, struct error *err) {
    struct passage *passage = request->state;
    return (sibling_await_head(passage->sibling, err) || explain(passage, err)) &&
           set_reply(passage, err);
}

static bool refuse(struct request *request, const struct error *err) {
    return request->status >= 300 || reply_error(request, err);
}

static const struct route passing = {.begin = begin, .handle = handle, .refuse = refuse};

void pass_on(struct request *request, const json_t *host) {
    const char *declared = request_header(request, "Content-Length");
    int64_t size = declared ? (int64_t)SMALLER(strtoull(declared, NULL, 10), INT64_MAX) : 0;
    passage_open(request, host,
                 request_header(request, "Transfer-Encoding") ? BODY_OF_UNKNOWN_SIZE
                 : size > 0                                   ? size
                                                              : NO_BODY,
                 false);
    request->rerouted = &passing;
}

bool pass_on_whole(struct request *request, const json_t *host, struct span body,
                   struct error *err) {
    struct passage *passage = passage_open(request, host, (int64_t)body.size, true);
    request->rerouted = &passing;
    bool sent = write_body(passage, body.data, body.size, err);
    request_drop_body(request);
    return sent && handle(request, err);
}

bool pass_on_was_received(const struct request *request) {
    return request_header(request, MEANT_FOR_HEADER) != NULL;
}

bool pass_on_check_address(const struct request *request, struct error *err) {
    const char *meant = request_header(request, MEANT_FOR_HEADER);
    return !meant || text_equal(meant, hosts_own_id(request->service->store)) ||
           error_set(err, ERROR_UNREACHABLE,
                     "another host of the pool now has the address of the one that the request is "
                     "for; try again shortly");
}

static bool is_overdue(void *end_ms) {
    return os_steady_ms() > *(const int64_t *)end_ms;
}

/* Gives the answer's status, or 0 if there is none in time. */
static unsigned ask(struct sibling_request call, bool *was_reached) {
    int64_t end_ms = os_steady_ms() + PROBE_MS;
    call.body_size = NO_BODY;
    call.abandoned = is_overdue;
    call.context = &end_ms;
    struct sibling *sibling = sibling_open(&call);
    struct error silence;
    unsigned status = sibling_await_head(sibling, &silence) ? sibling_status(sibling) : 0;
    *was_reached = sibling_was_reached(sibling);
    sibling_close(sibling);
    return status;
}

bool pass_on_reaches(const struct service *service, const json_t *host) {
    struct sibling_request call = addressed_to(service, host);
    call.method = "GET";
    call.target = "/healthz";
    bool was_reached = false;
    unsigned status = ask(call, &was_reached);
    return status == 200 || (status == 0 && was_reached);
}

bool pass_on_finds_upload(const struct request *request, const json_t *host, const char *key) {
    AUTO_FREE char *target = text_format("/v1/uploads/%s", key);
    AUTO_STRINGS struct string_list headers = {0};
    string_list_format(&headers, "Authorization: Bearer %s", request_bearer(request));
    struct sibling_request call = addressed_to(request->service, host);
    call.method = "POST";
    call.target = target;
    call.headers = &headers;
    bool was_reached = false;
    return ask(call, &was_reached) == 200;
}
