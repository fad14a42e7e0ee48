#include "gateway/proxy/proxy.h"

#include "base/memory.h"
#include "base/text.h"
#include "gateway/proxy/egress.h"

/* The server's side of a plain HTTP exchange. */
struct origin {
    struct socket_stream *stream;
    const struct socket_stream *client;
    bool chunked;
    bool stopped_reading;
};

static bool send_span(struct socket_stream *stream, struct span bytes, struct error *err) {
    return socket_stream_writer(stream).write(stream, bytes.data, bytes.size, err);
}

bool proxy_grant_tunnel(struct jail_connection *connection, struct error *err) {
    static const char granted[] = "HTTP/1.1 200 Connection established\r\n\r\n";
    return send_span(&connection->stream, (struct span){granted, strlen(granted)}, err);
}

static bool write_to_origin(void *context, const void *bytes, size_t size, struct error *err) {
    struct origin *origin = context;
    AUTO_BUFFER struct buffer framed = {0};
    (origin->chunked ? http_add_chunk : buffer_add)(&framed, bytes, size);
    origin->stopped_reading = !socket_stream_send(origin->stream, &framed, err);
    return !origin->stopped_reading;
}

/* Gives up when the client does, however long the server stays silent. */
static bool read_from_origin(void *context, void *bytes, size_t capacity, size_t *got,
                             struct error *err) {
    const struct origin *origin = context;
    struct socket_watch watches[] = {{origin->stream->socket, .read = true},
                                     {origin->stream->stop, .read = true},
                                     {origin->client->socket, .read = true}};
    socket_wait(watches, COUNT_OF(watches), WAIT_FOREVER);
    if (watches[2].ready && socket_is_hung_up(origin->client->socket))
        return error_set(err, ERROR_CANCELLED, "the client hung up");
    return socket_stream_reader(origin->stream).read(origin->stream, bytes, capacity, got, err);
}

static bool send_request(struct jail_connection *connection, const struct http_request *request,
                         const struct proxy_target *target, const struct egress *egress,
                         struct origin *origin, struct error *err) {
    AUTO_BUFFER struct buffer head = {0};
    AUTO_STRINGS struct string_list headers = {0};
    proxy_forward_head(request, target, egress->via_parent, &head, &headers);
    if (egress->via_parent)
        parent_proxy_add_header(&egress->parent, &headers);
    http_add_headers(&head, &headers);
    if (!socket_stream_send(origin->stream, &head, err))
        return false;
    /* A server that stops reading may have answered, as with a 413. */
    return (jail_connection_copy_body(connection, request,
                                      &(struct writer){write_to_origin, origin}, err) &&
            write_to_origin(origin, "", 0, err)) ||
           origin->stopped_reading;
}

static bool read_reply_head(struct http_input *input, struct buffer *out, struct error *err) {
    for (;;) {
        AUTO_STRINGS struct string_list headers = {0};
        if (!http_read_head(input, out, &headers, err))
            return error_set(err, ERROR_UNREACHABLE, "the server gave no HTTP reply");
        if (text_starts_with(strchr(out->data, ' '), " 1"))
            continue;
        AUTO_STRINGS struct string_list passed = {0};
        proxy_copy_headers(&headers, &passed);
        buffer_add_text(out, "\r\n");
        http_add_headers(out, &passed);
        return true;
    }
}

static void forward(struct jail_connection *connection, const struct http_request *request,
                    const struct proxy_target *target, struct egress *egress) {
    struct origin origin = {&egress->stream, &connection->stream, .chunked = request->chunked};
    struct http_input input = {.from = {read_from_origin, &origin}};
    AUTO_BUFFER struct buffer reply = {0};
    struct error err = {0};
    if (!send_request(connection, request, target, egress, &origin, &err) ||
        !read_reply_head(&input, &reply, &err)) {
        jail_connection_end_with_error(connection, &err);
        return;
    }
    buffer_add(&reply, input.ahead.data, input.ahead.size);
    struct writer to_client = socket_stream_writer(&connection->stream);
    if (socket_stream_send(&connection->stream, &reply, &err) &&
        stream_copy(&input.from, &to_client, &err))
        jail_connection_linger(connection);
}

static bool open_egress(struct jail_connection *connection, const struct http_request *request,
                        const struct proxy_target *target, struct egress *out, struct error *err) {
    AUTO_FREE char *password = proxy_password(request);
    if (!connection->shared->spec.listener_is_private &&
        !jail_connection_key_is_right(connection, password))
        return error_set(err, ERROR_UNAUTHORIZED,
                         "the proxy needs the password that is in the run's https_proxy");
    if (egress_open(&connection->shared->spec, &target->authority, target->tunnel,
                    connection->stream.stop, out, err))
        return true;
    AUTO_FREE char *shown = authority_to_text(&target->authority);
    if (err->code == ERROR_BLOCKED)
        jail_connection_report_blocked(connection, shown, err->message);
    return false;
}

void proxy_serve(struct jail_connection *connection, const struct http_request *request,
                 const struct proxy_target *target) {
    struct egress egress;
    struct error err = {0};
    if (!open_egress(connection, request, target, &egress, &err)) {
        jail_connection_end_with_error(connection, &err);
        return;
    }
    if (!target->tunnel)
        forward(connection, request, target, &egress);
    else if (proxy_grant_tunnel(connection, &err) &&
             send_span(&egress.stream, connection->input.ahead, &err))
        socket_streams_join(&connection->stream, &egress.stream);
    socket_close(egress.stream.socket);
}
