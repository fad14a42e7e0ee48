#include "gateway/http/upstream.h"

#include "base/memory.h"
#include "base/os/system.h"
#include "base/text.h"
#include "gateway/http/connection_pool.h"
#include "gateway/http/handshake_turn.h"
#include "gateway/http/header_list.h"

enum { MOST_HEADERS = 200, WATCH_MS = 500 };

struct upstream {
    struct pooled_connection *connection;
    struct call_watch watch;
    struct curl_slist *sent_headers;
    size_t body_size;
    struct fair_claim turn;
    /* Its socket was refused for want of a turn. */
    bool needs_turn;
    /* 0 until the headers are in. */
    unsigned status;
    struct string_list headers;
    struct buffer received;
    bool received_was_read;
    bool ended;
    CURLcode result;
    char problem[CURL_ERROR_SIZE];
};

static size_t on_header(char *bytes, size_t one, size_t size, void *context) {
    struct upstream *upstream = context;
    AUTO_FREE char *line = text_trim(text_copy_part(bytes, one * size));
    long status = 0;
    if (upstream->status != 0)
        return size;
    if (*line != '\0') {
        if (upstream->headers.count < MOST_HEADERS)
            header_list_add(&upstream->headers, line);
    } else if (curl_easy_getinfo(upstream->connection->curl, CURLINFO_RESPONSE_CODE, &status) ==
                   CURLE_OK &&
               status >= 200) {
        upstream->status = (unsigned)status;
    }
    return size;
}

static size_t on_body(char *bytes, size_t one, size_t size, void *context) {
    struct upstream *upstream = context;
    buffer_add(&upstream->received, bytes, one * size);
    return size;
}

/* Only here is it known that a handshake is coming, since a kept connection may have closed. */
static int on_socket(void *context, curl_socket_t socket, curlsocktype purpose) {
    (void)purpose;
    struct upstream *upstream = context;
    socket_adopt((os_socket)socket);
    if (upstream->connection->secure && !upstream->needs_turn)
        upstream->needs_turn = !handshake_turn_await(&upstream->turn, 0);
    return upstream->needs_turn ? CURL_SOCKOPT_ERROR : CURL_SOCKOPT_OK;
}

static struct curl_slist *header_lines(const struct upstream_request *request) {
    /* The first keeps libcurl from waiting for leave to send a large body. */
    struct curl_slist *lines = curl_slist_append(NULL, "Expect:");
    if (request->body.data)
        lines = curl_slist_append(lines, "Content-Type: application/json");
    for (size_t i = 0; i < request->headers->count; i++)
        lines = curl_slist_append(lines, request->headers->items[i]);
    return lines;
}

static bool start(const struct upstream *upstream, struct error *err) {
    const struct pooled_connection *connection = upstream->connection;
    return curl_multi_add_handle(connection->multi, connection->curl) == CURLM_OK ||
           error_set(err, ERROR_SYSTEM, "libcurl did not take the call; try again");
}

bool upstream_open(const struct upstream_request *request, struct upstream **out,
                   struct error *err) {
    struct pooled_connection *connection = NULL;
    if (!connection_pool_take(request->base_url, &connection, err))
        return false;
    struct upstream *upstream = memory_alloc(sizeof *upstream);
    *upstream = (struct upstream){.connection = connection,
                                  .watch = request->watch,
                                  .sent_headers = header_lines(request),
                                  .body_size = request->body.size,
                                  .turn = handshake_turn_for(request->base_url, request->owner)};
    CURL *curl = connection->curl;
    curl_easy_setopt(curl, CURLOPT_URL, request->url);
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, upstream->sent_headers);
    curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)request->body.size);
    curl_easy_setopt(curl, CURLOPT_POSTFIELDS, request->body.data);
    if (!request->body.data)
        curl_easy_setopt(curl, CURLOPT_HTTPGET, 1L);
    curl_easy_setopt(curl, CURLOPT_SOCKOPTFUNCTION, on_socket);
    curl_easy_setopt(curl, CURLOPT_SOCKOPTDATA, upstream);
    curl_easy_setopt(curl, CURLOPT_HEADERFUNCTION, on_header);
    curl_easy_setopt(curl, CURLOPT_HEADERDATA, upstream);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, on_body);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, upstream);
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, upstream->problem);
    if (!start(upstream, err)) {
        upstream_close(upstream);
        return false;
    }
    *out = upstream;
    return true;
}

static bool is_connected(const struct upstream *upstream) {
    curl_off_t handshake_us = 0;
    curl_easy_getinfo(upstream->connection->curl, CURLINFO_APPCONNECT_TIME_T, &handshake_us);
    return handshake_us > 0;
}

static void transfer(struct upstream *upstream) {
    int running = 0;
    int queued = 0;
    bool goes_on =
        curl_multi_perform(upstream->connection->multi, &running) == CURLM_OK && running > 0;
    if (upstream->turn.amount > 0 && (!goes_on || is_connected(upstream)))
        handshake_turn_end(&upstream->turn, is_connected(upstream));
    if (goes_on)
        return;
    const CURLMsg *message = curl_multi_info_read(upstream->connection->multi, &queued);
    upstream->result = message ? message->data.result : CURLE_FAILED_INIT;
    upstream->ended = true;
}

static bool wait_for_provider(struct upstream *upstream, struct error *err) {
    struct call_watch *watch = &upstream->watch;
    struct curl_waitfd extra[COUNT_OF(watch->sockets)];
    unsigned count = 0;
    for (size_t i = 0; i < COUNT_OF(watch->sockets); i++)
        if (watch->sockets[i] != NO_SOCKET)
            extra[count++] =
                (struct curl_waitfd){(curl_socket_t)watch->sockets[i], CURL_WAIT_POLLIN, 0};
    curl_multi_poll(upstream->connection->multi, extra, count, WATCH_MS, NULL);
    if (watch->abandoned(watch->context))
        return error_set(err, ERROR_CANCELLED, "the caller hung up");

    /* What a caller sends ahead would end every later wait at once. */
    for (size_t i = 0, polled = 0; i < COUNT_OF(watch->sockets); i++)
        if (watch->sockets[i] != NO_SOCKET && extra[polled++].revents != 0)
            watch->sockets[i] = NO_SOCKET;
    return true;
}

static bool explain_failure(const struct upstream *upstream, struct error *err) {
    const char *cause =
        *upstream->problem ? upstream->problem : curl_easy_strerror(upstream->result);
    bool wrong_purpose = upstream->result == CURLE_ABORTED_BY_CALLBACK;
    if (wrong_purpose || upstream->result == CURLE_PEER_FAILED_VERIFICATION ||
        upstream->result == CURLE_SSL_CACERT_BADFILE)
        return error_set(err, ERROR_UNREACHABLE,
                         "the host does not trust the provider's certificate (%s); it can name its "
                         "own roots in SSL_CERT_FILE",
                         wrong_purpose ? "it is not meant for a server" : cause);
    if (upstream->status != 0)
        return error_set(err, ERROR_UNREACHABLE, "the provider's reply broke off (%s); try again",
                         cause);
    return error_set(err, ERROR_UNREACHABLE,
                     "the host can't reach the provider (%s); try again, or ask the host to check "
                     "its network and base URL",
                     cause);
}

static bool has_head(const struct upstream *upstream) {
    return upstream->status != 0;
}

static bool has_bytes(const struct upstream *upstream) {
    return upstream->received.size > 0;
}

/* Also stops at the end of the reply. */
static bool transfer_until(struct upstream *upstream, bool (*done)(const struct upstream *),
                           struct error *err) {
    while (!done(upstream) && !upstream->ended) {
        if (!wait_for_provider(upstream, err))
            return false;
        transfer(upstream);
    }
    return true;
}

/* It waits for as long as the provider takes others' connections. */
static bool await_turn(struct upstream *upstream, struct error *err) {
    int64_t began = os_steady_ms();
    while (!handshake_turn_await(&upstream->turn, WATCH_MS)) {
        int64_t since = LARGER(began, handshake_last_success_ms(&upstream->turn));
        if (upstream->watch.abandoned(upstream->watch.context))
            return error_set(err, ERROR_CANCELLED, "the caller hung up");
        if ((os_steady_ms() - since) / 1000 >= CONNECT_SECONDS)
            return error_set(
                err, ERROR_UNREACHABLE,
                "the host can't reach the provider (it has taken no connection for %d s); "
                "try again, or ask the host to check its network and base URL",
                CONNECT_SECONDS);
    }
    return true;
}

/* Starting afresh keeps the wait out of libcurl's time limits. */
static bool restart(struct upstream *upstream, struct error *err) {
    const struct pooled_connection *connection = upstream->connection;
    upstream->needs_turn = upstream->ended = false;
    curl_multi_remove_handle(connection->multi, connection->curl);
    return start(upstream, err);
}

static bool transfer_head(struct upstream *upstream, struct error *err) {
    transfer(upstream);
    return transfer_until(upstream, has_head, err);
}

bool upstream_await_head(struct upstream *upstream, struct error *err) {
    if (!transfer_head(upstream, err) ||
        (upstream->needs_turn &&
         !(await_turn(upstream, err) && restart(upstream, err) && transfer_head(upstream, err))))
        return false;
    return has_head(upstream) || explain_failure(upstream, err);
}

unsigned upstream_status(const struct upstream *upstream) {
    return upstream->status;
}

const struct string_list *upstream_headers(const struct upstream *upstream) {
    return &upstream->headers;
}

bool upstream_read(struct upstream *upstream, struct span *out, struct error *err) {
    if (upstream->received_was_read)
        buffer_drop_front(&upstream->received, upstream->received.size);
    upstream->received_was_read = true;
    if (!transfer_until(upstream, has_bytes, err))
        return false;
    *out = (struct span){buffer_text(&upstream->received), upstream->received.size};
    return has_bytes(upstream) || upstream->result == CURLE_OK || explain_failure(upstream, err);
}

bool upstream_was_sent(const struct upstream *upstream) {
    curl_off_t sent = 0;
    curl_easy_getinfo(upstream->connection->curl, CURLINFO_SIZE_UPLOAD_T, &sent);
    return has_head(upstream) || (size_t)sent >= upstream->body_size;
}

void upstream_close(struct upstream *upstream) {
    if (!upstream)
        return;
    struct pooled_connection *connection = upstream->connection;
    curl_multi_remove_handle(connection->multi, connection->curl);
    curl_easy_setopt(connection->curl, CURLOPT_ERRORBUFFER, NULL);
    if (upstream->ended && upstream->result == CURLE_OK)
        connection_pool_keep(connection);
    else
        pooled_connection_free(connection);
    handshake_turn_end(&upstream->turn, false);
    curl_slist_free_all(upstream->sent_headers);
    string_list_free(&upstream->headers);
    buffer_free(&upstream->received);
    free(upstream);
}
