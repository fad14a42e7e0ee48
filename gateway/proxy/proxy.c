#include "gateway/proxy/proxy.h"

#include "base/memory.h"
#include "base/text.h"
#include "gateway/proxy/egress.h"

/* The server's side of a plain HTTP exchange. */
struct origin {
    struct wire *wire;
    const struct wire *client;
    bool chunked;
    bool stopped_reading;
};

static bool send_span(struct wire *wire, struct span bytes, struct error *err) {
    return wire_writer(wire).write(wire, bytes.data, bytes.size, err);
}

bool proxy_grant_tunnel(struct visit *visit, struct error *err) {
    static const char granted[] = "HTTP/1.1 200 Connection established\r\n\r\n";
    return send_span(&visit->wire, (struct span){granted, strlen(granted)}, err);
}

static bool write_to_origin(void *context, const void *bytes, size_t size, struct error *err) {
    struct origin *origin = context;
    AUTO_BUFFER struct buffer framed = {0};
    (origin->chunked ? http_add_chunk : buffer_add)(&framed, bytes, size);
    origin->stopped_reading = !wire_send(origin->wire, &framed, err);
    return !origin->stopped_reading;
}

/* Gives up when the client does, however long the server stays silent. */
static bool read_from_origin(void *context, void *bytes, size_t capacity, size_t *got,
                             struct error *err) {
    const struct origin *origin = context;
    struct socket_watch watches[] = {{origin->wire->socket, .read = true},
                                     {origin->wire->stop, .read = true},
                                     {origin->client->socket, .read = true}};
    socket_wait(watches, COUNT_OF(watches), WAIT_FOREVER);
    if (watches[2].ready && socket_is_hung_up(origin->client->socket))
        return error_set(err, ERROR_CANCELLED, "the client hung up");
    return wire_reader(origin->wire).read(origin->wire, bytes, capacity, got, err);
}

static bool send_request(struct visit *visit, const struct http_request *request,
                         const struct proxy_target *target, const struct egress *egress,
                         struct origin *origin, struct error *err) {
    AUTO_BUFFER struct buffer head = {0};
    AUTO_STRINGS struct string_list headers = {0};
    proxy_forward_head(request, target, egress->via_parent, &head, &headers);
    if (egress->via_parent)
        parent_proxy_add_header(&egress->parent, &headers);
    http_add_headers(&head, &headers);
    if (!wire_send(origin->wire, &head, err))
        return false;
    /* A server that stops reading may have answered, as with a 413. */
    return (visit_copy_body(visit, request, &(struct writer){write_to_origin, origin}, err) &&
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

static void forward(struct visit *visit, const struct http_request *request,
                    const struct proxy_target *target, struct egress *egress) {
    struct origin origin = {&egress->wire, &visit->wire, .chunked = request->chunked};
    struct http_input input = {.from = {read_from_origin, &origin}};
    AUTO_BUFFER struct buffer reply = {0};
    struct error err = {0};
    if (!send_request(visit, request, target, egress, &origin, &err) ||
        !read_reply_head(&input, &reply, &err)) {
        visit_end_with_error(visit, &err);
        return;
    }
    buffer_add(&reply, input.ahead.data, input.ahead.size);
    struct writer to_client = wire_writer(&visit->wire);
    if (wire_send(&visit->wire, &reply, &err) && stream_copy(&input.from, &to_client, &err))
        visit_linger(visit);
}

static bool open_egress(struct visit *visit, const struct http_request *request,
                        const struct proxy_target *target, struct egress *out, struct error *err) {
    AUTO_FREE char *password = proxy_password(request);
    if (!visit->ledger->spec.door_is_private && !visit_key_is_right(visit, password))
        return error_set(err, ERROR_UNAUTHORIZED,
                         "the proxy needs the password that is in the run's https_proxy");
    if (egress_open(&visit->ledger->spec, &target->authority, target->tunnel, visit->wire.stop, out,
                    err))
        return true;
    AUTO_FREE char *shown = authority_to_text(&target->authority);
    if (err->code == ERROR_BLOCKED)
        visit_report_blocked(visit, shown, err->message);
    return false;
}

void proxy_serve(struct visit *visit, const struct http_request *request,
                 const struct proxy_target *target) {
    struct egress egress;
    struct error err = {0};
    if (!open_egress(visit, request, target, &egress, &err)) {
        visit_end_with_error(visit, &err);
        return;
    }
    if (!target->tunnel)
        forward(visit, request, target, &egress);
    else if (proxy_grant_tunnel(visit, &err) && send_span(&egress.wire, visit->input.ahead, &err))
        wires_join(&visit->wire, &egress.wire);
    socket_close(egress.wire.socket);
}
