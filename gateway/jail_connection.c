#include "gateway/jail_connection.h"

#include "base/os/system.h"
#include "base/text.h"
#include "base/utf8.h"
#include "gateway/http/header_list.h"

#include <nettle/memops.h>

enum { LINGER_MS = 2000 };

bool jail_connection_key_is_right(const struct jail_connection *connection, const char *key) {
    const char *right = connection->shared->spec.key;
    return strlen(key) == strlen(right) && memeql_sec(key, right, strlen(right));
}

void jail_connection_report_blocked(const struct jail_connection *connection, const char *target,
                                    const char *reason) {
    const struct gateway_listener *listener = &connection->shared->spec.listener;
    AUTO_FREE char *shown_target = utf8_printable(target, UTF8_ONE_LINE);
    AUTO_FREE char *shown_reason = utf8_printable(reason, UTF8_ONE_LINE);
    listener->blocked(listener->context, shown_target, shown_reason);
}

bool jail_connection_copy_body(struct jail_connection *connection,
                               const struct http_request *request, const struct writer *to,
                               struct error *err) {
    AUTO_BUFFER struct buffer go_on = {0};
    if (text_equal_any_case(header_list_get(&request->headers, "expect"), "100-continue"))
        buffer_add_text(&go_on, "HTTP/1.1 100 Continue\r\n\r\n");
    return socket_stream_send(&connection->stream, &go_on, err) &&
           http_copy_body(&connection->input, request, to, err);
}

void jail_connection_linger(struct jail_connection *connection) {
    struct socket_stream stream = connection->stream;
    if (stream.patience_ms == WAIT_FOREVER)
        stream.patience_ms = LINGER_MS;
    struct reader reader = socket_stream_reader(&stream);
    struct error ignored;
    size_t got = 1;
    socket_end_writing(stream.socket);
    for (int64_t end = os_steady_ms() + stream.patience_ms; got > 0 && os_steady_ms() < end;)
        if (!reader_read(&reader, connection->input.storage, sizeof connection->input.storage, &got,
                         &ignored))
            return;
}

void jail_connection_end_with(struct jail_connection *connection, const char *status,
                              const struct string_list *headers, const char *body) {
    AUTO_BUFFER struct buffer reply = {0};
    buffer_format(&reply, "HTTP/1.1 %s\r\nConnection: close\r\nContent-Length: %zu\r\n", status,
                  strlen(body));
    http_add_headers(&reply, headers);
    buffer_add_text(&reply, body);
    struct error ignored;
    if (socket_stream_send(&connection->stream, &reply, &ignored))
        jail_connection_linger(connection);
}

void jail_connection_end_with_error(struct jail_connection *connection, const struct error *err) {
    bool wants_key = err->code == ERROR_UNAUTHORIZED;
    AUTO_FREE char *message = utf8_printable(err->message, UTF8_ONE_LINE);
    /* Of a refused CONNECT, clients show the status line at most. */
    AUTO_FREE char *status =
        text_format("%u guestroom: %s", wants_key ? 407 : error_http_status(err->code), message);
    AUTO_FREE char *body = text_format("guestroom: %s\n", message);
    AUTO_STRINGS struct string_list headers = {0};
    string_list_add(&headers, "Content-Type: text/plain; charset=utf-8");
    if (wants_key)
        string_list_add(&headers, "Proxy-Authenticate: Basic realm=\"guestroom\"");
    jail_connection_end_with(connection, status, &headers, body);
}
