#include "client/with/local_proxy.h"

#include "base/memory.h"
#include "base/random.h"
#include "base/text.h"
#include "base/units.h"
#include "client/with/forward.h"
#include "gateway/model/model_route.h"
#include "policy/key_headers.h"

#include <microhttpd.h>
#include <nettle/memops.h>

enum { BODY_MOST = 128 * MB, BLOCK_BYTES = 32 * KB, CONNECTIONS_MOST = 512 };

/* These belong to one connection, not to the message. */
static const char *const hop_headers[] = {
    "host",    "connection", "keep-alive",       "content-length",      "transfer-encoding",
    "upgrade", "expect",     "proxy-connection", "proxy-authorization", "te",
    "date",    NULL};

/* One connection of the tool's, with its own connection to the host. */
struct caller {
    const struct local_proxy *proxy;
    struct forward *forward;
    /* Of the present request. */
    char *target;
    struct string_list headers;
    struct buffer body;
    bool has_key;
};

static bool is_among(const char *name, const char *const *names) {
    while (*names && !text_equal_any_case(name, *names))
        names++;
    return *names != NULL;
}

static struct caller *caller_of(struct MHD_Connection *handle) {
    return MHD_get_connection_info(handle, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
}

static void on_request_end(void *context, struct MHD_Connection *handle, void **slot,
                           enum MHD_RequestTerminationCode reason) {
    (void)context, (void)handle, (void)reason;
    struct caller *caller = STEAL(*slot);
    if (!caller)
        return;
    forward_end(caller->forward);
    string_list_free(&caller->headers);
    buffer_free(&caller->body);
    caller->has_key = false;
}

static void on_connection(void *context, struct MHD_Connection *handle, void **slot,
                          enum MHD_ConnectionNotificationCode event) {
    const struct local_proxy *proxy = context;
    if (event == MHD_CONNECTION_NOTIFY_STARTED) {
        os_socket socket =
            (os_socket)MHD_get_connection_info(handle, MHD_CONNECTION_INFO_CONNECTION_FD)
                ->connect_fd;
        socket_adopt(socket);
        struct caller *caller = *slot = memory_alloc(sizeof *caller);
        *caller = (struct caller){.proxy = proxy, .forward = forward_new(proxy->host, socket)};
    } else if (*slot) {
        AUTO_FREE struct caller *caller = STEAL(*slot);
        forward_free(caller->forward);
        memory_free(caller->target);
    }
}

static void *keep_raw_target(void *context, const char *target, struct MHD_Connection *handle) {
    (void)context;
    text_replace(&caller_of(handle)->target, target);
    return NULL;
}

static void try_key(struct caller *caller, const char *given) {
    const char *key = caller->proxy->key;
    given += text_starts_with_any_case(given, "Bearer ") ? strlen("Bearer ") : 0;
    if (strlen(given) == strlen(key) && memeql_sec(given, key, strlen(key)))
        caller->has_key = true;
}

static enum MHD_Result take_header(void *context, enum MHD_ValueKind kind, const char *name,
                                   const char *value) {
    (void)kind;
    struct caller *caller = context;
    if (value && is_among(name, key_headers))
        try_key(caller, value);
    else if (value && !is_among(name, hop_headers))
        string_list_format(&caller->headers, "%s: %s", name, value);
    return MHD_YES;
}

/* Google's API also takes its key in the query. */
static void take_key_from_query(struct caller *caller) {
    char *query = strchr(caller->target, '?');
    AUTO_STRINGS struct string_list parts = {0};
    if (!query)
        return;
    string_list_split(&parts, query + 1, "&");
    char separator = '?';
    *query = '\0';
    for (size_t i = 0; i < parts.count; i++) {
        if (text_starts_with(parts.items[i], "key=")) {
            try_key(caller, parts.items[i] + strlen("key="));
        } else {
            query += sprintf(query, "%c%s", separator, parts.items[i]);
            separator = '&';
        }
    }
}

static enum MHD_Result send_response(struct MHD_Connection *handle, unsigned status,
                                     struct MHD_Response *response) {
    enum MHD_Result queued = MHD_queue_response(handle, status, response);
    MHD_destroy_response(response);
    return queued;
}

static enum MHD_Result refuse(struct MHD_Connection *handle, const struct error *err) {
    AUTO_JSON json_t *body = json_pack("{so}", "error", json_from_error(err));
    char *text = json_to_text(body);
    struct MHD_Response *response =
        MHD_create_response_from_buffer_with_free_callback(strlen(text), text, free);
    MHD_add_response_header(response, "Content-Type", "application/json");
    return send_response(handle, error_http_status(err->code), response);
}

static ssize_t supply(void *forward, uint64_t position, char *bytes, size_t capacity) {
    (void)position;
    size_t got = 0;
    if (!forward_read(forward, bytes, capacity, &got))
        return MHD_CONTENT_READER_END_WITH_ERROR;
    return got > 0 ? (ssize_t)got : MHD_CONTENT_READER_END_OF_STREAM;
}

static enum MHD_Result pass_on(struct caller *caller, struct MHD_Connection *handle,
                               const char *method) {
    AUTO_FREE char *path = text_format("%s%s", caller->proxy->provider_path, caller->target);
    const struct forward_answer *answer = NULL;
    struct error err = {0};
    if (!forward_begin(caller->forward, method, path, &caller->headers, &caller->body, &answer,
                       &err))
        return refuse(handle, &err);
    struct MHD_Response *response = MHD_create_response_from_callback(
        MHD_SIZE_UNKNOWN, BLOCK_BYTES, supply, caller->forward, NULL);
    for (size_t i = 0; i < answer->headers.count; i++) {
        const char *line = answer->headers.items[i];
        AUTO_FREE char *name = text_copy_part(line, strcspn(line, ":"));
        const char *value = line + strlen(name);
        if (!is_among(name, hop_headers))
            MHD_add_response_header(response, name, value + strspn(value, ": "));
    }
    return send_response(handle, answer->status, response);
}

static bool admit(struct caller *caller, struct MHD_Connection *handle, const char *path,
                  struct error *err) {
    MHD_get_connection_values(handle, MHD_HEADER_KIND, take_header, caller);
    take_key_from_query(caller);
    if (model_route_is_optional(path))
        return error_set(err, ERROR_NOT_FOUND, "the host relays no model API at %s", path);
    if (!caller->has_key)
        return error_set(err, ERROR_UNAUTHORIZED,
                         "this is not the key that `guestroom with` put in the environment; see "
                         "that the tool does not use a key or login of its own");
    return (*caller->target == '/' && !strstr(path, "..")) ||
           error_set(err, ERROR_BAD_REQUEST, "the path must stay below the base URL");
}

static enum MHD_Result on_request(void *context, struct MHD_Connection *handle, const char *path,
                                  const char *method, const char *version, const char *bytes,
                                  size_t *size, void **slot) {
    (void)context, (void)version;
    struct caller *caller = caller_of(handle);
    struct error err = {0};
    if (!*slot) {
        *slot = caller;
        return admit(caller, handle, path, &err) ? MHD_YES : refuse(handle, &err);
    }
    if (*size == 0)
        return pass_on(caller, handle, method);
    buffer_add(&caller->body, bytes, *size);
    *size = 0;
    return caller->body.size <= BODY_MOST ? MHD_YES : MHD_NO;
}

bool local_proxy_start(const struct host *host, const char *provider, struct local_proxy *out,
                       struct error *err) {
    os_socket socket = NO_SOCKET;
    if (!socket_listen("127.0.0.1:0", &socket, err))
        return false;
    AUTO_FREE char *secret = random_hex(24);
    *out = (struct local_proxy){.host = host,
                                .provider_path = text_format("/v1/providers/%s", provider),
                                .url = text_format("http://127.0.0.1:%u", socket_port(socket)),
                                .key = text_format("guestroom-local-%s", secret)};
    out->daemon = MHD_start_daemon(
        MHD_USE_AUTO_INTERNAL_THREAD | MHD_USE_THREAD_PER_CONNECTION | MHD_USE_ITC, 0, NULL, NULL,
        on_request, NULL, MHD_OPTION_LISTEN_SOCKET, (MHD_socket)socket, MHD_OPTION_CONNECTION_LIMIT,
        (unsigned)CONNECTIONS_MOST, MHD_OPTION_NOTIFY_CONNECTION, on_connection, out,
        MHD_OPTION_URI_LOG_CALLBACK, keep_raw_target, NULL, MHD_OPTION_NOTIFY_COMPLETED,
        on_request_end, NULL, MHD_OPTION_END);
    return out->daemon || error_set(err, ERROR_SYSTEM, "cannot start the local proxy");
}

void local_proxy_stop(struct local_proxy *proxy) {
    if (proxy->daemon)
        MHD_stop_daemon(proxy->daemon);
    free(proxy->provider_path);
    free(proxy->url);
    memory_free(proxy->key);
}
