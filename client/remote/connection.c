#include "client/remote/connection.h"

#include "base/memory.h"
#include "base/os/system.h"
#include "base/text.h"
#include "base/units.h"
#include "client/remote/race.h"

enum {
    TICK_MS = 50,
    /* A host that is only waiting sends a comment every 15 seconds. */
    SILENCE_MS = 60 * 1000,
    /* A host's last words on an upload come once it has put away all that it received. */
    UPLOAD_SILENCE_MS = 10 * 60 * 1000,
    JSON_MOST = 128 * MB,
    REFUSAL_MOST = 64 * KB,
};

struct connection {
    const struct host *host;
    CURLM *multi;
    CURL *curl;
    int interrupts_seen;
};

/* One request and its answer. */
struct exchange {
    CURL *curl;
    const struct call *call;
    const struct writer *to;
    struct buffer refusal;
    uint64_t received;
    uint64_t sent;
    int64_t active_ms;
    /* Why the client gave up. */
    struct error failure;
};

struct connection *connection_new(const struct host *host) {
    struct connection *connection = memory_alloc(sizeof *connection);
    connection->host = host;
    connection->curl = curl_easy_init();
    connection->multi = curl_multi_init();
    if (!connection->curl || !connection->multi)
        abort();
    return connection;
}

void connection_release(struct connection **owner) {
    struct connection *connection = STEAL(*owner);
    if (!connection)
        return;
    curl_easy_cleanup(connection->curl);
    curl_multi_cleanup(connection->multi);
    free(connection);
}

void connection_forget_interrupts(struct connection *connection) {
    connection->interrupts_seen = 0;
}

bool connection_explain(CURLcode code, const struct host *host, struct error *err) {
    return race_explain_host(host, code, err);
}

void connection_learn(const struct connection *connection, const json_t *urls) {
    addresses_learn(connection->host->addresses, urls);
}

struct refusal refusal_read(const json_t *json) {
    return (struct refusal){error_code_from_name(json_get_text(json, "code")),
                            json_get_text(json, "message")};
}

bool connection_refusal(struct refusal refusal, const struct host *host, struct error *err) {
    enum error_code code = refusal.code;
    /* These mean something else to the client. */
    if (code == ERROR_NONE || code == ERROR_USAGE || code == ERROR_CANCELLED)
        code = ERROR_SYSTEM;
    return error_set(err, code, "%s says: %s", host->name, refusal.message);
}

static long status_of(CURL *curl) {
    long status = 0;
    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
    return status;
}

static size_t receive(char *bytes, size_t one, size_t size, void *context) {
    struct exchange *exchange = context;
    size *= one;
    exchange->active_ms = os_steady_ms();
    if (status_of(exchange->curl) < 300) {
        exchange->received += size;
        return writer_write(exchange->to, bytes, size, &exchange->failure) ? size : 0;
    }
    buffer_add(&exchange->refusal, bytes, size);
    return exchange->refusal.size > REFUSAL_MOST ? 0 : size;
}

static size_t supply(char *bytes, size_t one, size_t capacity, void *context) {
    struct exchange *exchange = context;
    size_t got = 0;
    if (!reader_read(exchange->call->upload, bytes, one * capacity, &got, &exchange->failure))
        return CURL_READFUNC_ABORT;
    exchange->active_ms = os_steady_ms();
    return got;
}

static struct curl_slist *headers_of(const struct call *call, const struct host *host) {
    AUTO_FREE char *authorization = text_format("Authorization: Bearer %s", host->token);
    struct curl_slist *headers = curl_slist_append(NULL, authorization);
    for (size_t i = 0; i < COUNT_OF(call->headers); i++)
        if (call->headers[i])
            headers = curl_slist_append(headers, call->headers[i]);
    if (!call->upload)
        return curl_slist_append(headers, "Content-Type: application/json");
    /* So that a host can refuse before the upload. */
    headers = curl_slist_append(headers, call->is_small ? "Expect:" : "Expect: 100-continue");
    return curl_slist_append(headers, "Content-Type: application/octet-stream");
}

static void set_body(struct exchange *exchange) {
    const struct call *call = exchange->call;
    if (call->upload) {
        curl_easy_setopt(exchange->curl, CURLOPT_UPLOAD, 1L);
        curl_easy_setopt(exchange->curl, CURLOPT_UPLOAD_BUFFERSIZE, (long)(256 * KB));
        curl_easy_setopt(exchange->curl, CURLOPT_READFUNCTION, supply);
        curl_easy_setopt(exchange->curl, CURLOPT_READDATA, exchange);
    } else if (text_equal(call->method, "POST")) {
        AUTO_FREE char *text = call->json ? json_to_text(call->json) : text_copy("");
        /* Unless it is told the size first, libcurl takes no more than 8 MB. */
        curl_easy_setopt(exchange->curl, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)strlen(text));
        curl_easy_setopt(exchange->curl, CURLOPT_COPYPOSTFIELDS, text);
    }
}

static bool may_go_on(struct connection *connection, struct exchange *exchange) {
    const struct call *call = exchange->call;
    if (call->tick)
        call->tick(call->context, exchange->received);
    if (os_interrupt_count() > connection->interrupts_seen) {
        connection->interrupts_seen++;
        return error_set(&exchange->failure, ERROR_CANCELLED, "interrupted");
    }
    if (connection_sent(connection) > exchange->sent) {
        exchange->sent = connection_sent(connection);
        exchange->active_ms = os_steady_ms();
    }
    if (os_steady_ms() - exchange->active_ms > (call->upload ? UPLOAD_SILENCE_MS : SILENCE_MS))
        return connection_explain(CURLE_OPERATION_TIMEDOUT, connection->host, &exchange->failure);
    return true;
}

/* curl_easy_perform would notice an interrupt only once a second. */
static CURLcode perform(struct connection *connection, struct exchange *exchange,
                        struct race *race) {
    CURLcode code = CURLE_ABORTED_BY_CALLBACK;
    while (may_go_on(connection, exchange) && !race_step(race, &code))
        curl_multi_poll(connection->multi, NULL, 0, TICK_MS, NULL);
    return code;
}

static bool pass_on_refusal(const struct exchange *exchange, const struct host *host,
                            struct error *err) {
    AUTO_JSON json_t *body = json_parse(buffer_text(&exchange->refusal), exchange->refusal.size);
    struct refusal refusal = refusal_read(json_object_get(body, "error"));
    long status = status_of(exchange->curl);
    if (!refusal.message)
        return error_set(err, status >= 502 ? ERROR_UNREACHABLE : ERROR_SYSTEM,
                         "%s answered with status %ld and no reason; check that it is a guestroom "
                         "host",
                         host->name, status);
    return connection_refusal(refusal, host, err);
}

bool connection_call(struct connection *connection, const struct call *call,
                     const struct writer *to, struct error *err) {
    CURL *curl = connection->curl;
    struct exchange exchange = {.curl = curl, .call = call, .to = to, .active_ms = os_steady_ms()};
    struct curl_slist *headers = headers_of(call, connection->host);
    curl_easy_reset(curl);
    curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, call->method);
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, receive);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, &exchange);
    set_body(&exchange);
    struct race *race = race_begin(connection->multi, curl, connection->host, call->path);
    CURLcode code = perform(connection, &exchange, race);

    bool answered = false;
    if (exchange.failure.code != ERROR_NONE)
        *err = exchange.failure;
    else if (status_of(curl) >= 300)
        pass_on_refusal(&exchange, connection->host, err);
    else
        answered = code == CURLE_OK || race_explain(race, code, err);
    race_end(race);
    curl_slist_free_all(headers);
    buffer_free(&exchange.refusal);
    return answered;
}

static bool gather(void *context, const void *bytes, size_t size, struct error *err) {
    struct buffer *body = context;
    if (body->size + size > JSON_MOST)
        return error_set(err, ERROR_TOO_LARGE, "the host's answer is too long; tell its owner");
    buffer_add(body, bytes, size);
    return true;
}

bool connection_call_json(struct connection *connection, const struct call *call, json_t **out,
                          struct error *err) {
    AUTO_BUFFER struct buffer body = {0};
    return connection_call(connection, call, &(struct writer){gather, &body}, err) &&
           json_parse_object(body.data, body.size, "the host's answer", out, err);
}

uint64_t connection_sent(const struct connection *connection) {
    curl_off_t sent = 0;
    curl_easy_getinfo(connection->curl, CURLINFO_SIZE_UPLOAD_T, &sent);
    return (uint64_t)sent;
}

bool connection_was_accepted(const struct connection *connection) {
    long status = status_of(connection->curl);
    return status >= 100 && status < 300;
}

bool connection_is_local(const struct connection *connection, int64_t caller_port) {
    const char *address = NULL;
    long port = 0;
    curl_easy_getinfo(connection->curl, CURLINFO_PRIMARY_IP, &address);
    curl_easy_getinfo(connection->curl, CURLINFO_LOCAL_PORT, &port);
    return (text_starts_with(address, "127.") || text_equal(address, "::1")) && caller_port == port;
}
