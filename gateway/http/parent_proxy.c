#include "gateway/http/parent_proxy.h"

#include "base/encoding.h"
#include "base/os/system.h"
#include "base/text.h"
#include "gateway/http/message.h"
#include "gateway/proxy/address_guard.h"

#include <curl/curl.h>

enum {
    /* As curl has it. */
    DEFAULT_PORT = 1080,
    SOCKS_VERSION = 5,
    SOCKS_BY_PASSWORD = 2,
    SOCKS_CONNECT = 1,
    SOCKS_IPV4 = 1,
    SOCKS_NAME = 3,
};

static const char *either_variable(const char *lower, const char *upper) {
    return os_env(lower) ? os_env(lower) : os_env(upper);
}

static bool entry_covers(const char *entry, const struct authority *target) {
    struct ip_range range;
    struct ip_address address;
    if (ip_range_parse(entry, &range))
        return ip_parse(target->host, &address) && ip_range_holds(&range, &address);
    const char *name = entry + strspn(entry, "*.");
    AUTO_STRINGS struct string_list rules = {0};
    string_list_add(&rules, name);
    string_list_format(&rules, "*.%s", name);
    return text_equal(entry, "*") || host_rules_allow(&rules, target->host, target->port);
}

bool no_proxy_covers(const char *list, const struct authority *target) {
    AUTO_STRINGS struct string_list entries = {0};
    string_list_split(&entries, list, ", ");
    for (size_t i = 0; i < entries.count; i++)
        if (entry_covers(entries.items[i], target))
            return true;
    return false;
}

const char *parent_proxy_for(const struct authority *target, bool secure) {
    const char *exceptions = either_variable("no_proxy", "NO_PROXY");
    if (host_is_loopback(target->host) || (exceptions && no_proxy_covers(exceptions, target)))
        return NULL;
    const char *proxy = secure ? either_variable("https_proxy", "HTTPS_PROXY")
                               : either_variable("http_proxy", "HTTP_PROXY");
    return proxy ? proxy : either_variable("all_proxy", "ALL_PROXY");
}

static void store_decoded(char *array, size_t capacity, const char *escaped) {
    char *decoded = curl_easy_unescape(NULL, escaped, 0, NULL);
    text_store(array, capacity, decoded);
    curl_free(decoded);
}

bool parent_proxy_parse(const char *setting, struct parent_proxy *out, struct error *err) {
    *out = (struct parent_proxy){.is_socks = text_starts_with_any_case(setting, "socks5")};
    const char *scheme_end = strstr(setting, "://");
    AUTO_FREE char *text = text_trim(text_copy(scheme_end ? scheme_end + 3 : setting));
    char *host = text;
    char *user_end = strrchr(text, '@');
    if (user_end) {
        *user_end = '\0';
        host = user_end + 1;
        char *colon = strchr(text, ':');
        if (colon) {
            *colon = '\0';
            store_decoded(out->password, sizeof out->password, colon + 1);
        }
        store_decoded(out->user, sizeof out->user, text);
    }
    host[strcspn(host, "/")] = '\0';
    if ((scheme_end && !out->is_socks && !text_starts_with_any_case(setting, "http://")) ||
        !authority_parse(host, &out->authority))
        return error_set(err, ERROR_UNREACHABLE,
                         "the host's own proxy setting can't be used for a jail; the host should "
                         "give it as http://HOST:PORT or socks5://HOST:PORT");
    if (out->authority.port == 0)
        out->authority.port = DEFAULT_PORT;
    return true;
}

void parent_proxy_add_header(const struct parent_proxy *proxy, struct string_list *headers) {
    if (*proxy->user == '\0')
        return;
    AUTO_FREE char *pair = text_format("%s:%s", proxy->user, proxy->password);
    AUTO_FREE char *encoded = base64_encode(pair, strlen(pair));
    string_list_format(headers, "Proxy-Authorization: Basic %s", encoded);
}

/* What follows the proxy's answer belongs to the tunnel, so none of it may be read ahead. */
static bool read_one_byte(void *stream, void *bytes, size_t capacity, size_t *got,
                          struct error *err) {
    (void)capacity;
    return socket_stream_reader(stream).read(stream, bytes, 1, got, err);
}

static bool http_tunnel(const struct parent_proxy *proxy, struct socket_stream *stream,
                        const struct authority *target, struct error *err) {
    AUTO_FREE char *authority = authority_to_text(target);
    AUTO_STRINGS struct string_list headers = {0};
    AUTO_BUFFER struct buffer request = {0};
    string_list_format(&headers, "Host: %s", authority);
    parent_proxy_add_header(proxy, &headers);
    buffer_format(&request, "CONNECT %s HTTP/1.1\r\n", authority);
    http_add_headers(&request, &headers);

    struct http_input input = {.from = {read_one_byte, stream}};
    AUTO_BUFFER struct buffer status = {0};
    AUTO_STRINGS struct string_list ignored = {0};
    if (!socket_stream_send(stream, &request, err) ||
        !http_read_head(&input, &status, &ignored, err))
        return false;
    return text_starts_with(strchr(status.data, ' '), " 2") ||
           error_set(err, ERROR_UNREACHABLE, "it answered \"%.100s\"", status.data);
}

static bool receive(struct socket_stream *stream, uint8_t *bytes, size_t size, struct error *err) {
    struct reader reader = socket_stream_reader(stream);
    size_t got = 0;
    return reader_fill(&reader, bytes, size, &got, err) &&
           (got == size || error_set(err, ERROR_UNREACHABLE, "it hung up"));
}

/* Sends and empties `message`. Every answer's second byte is its verdict. */
static bool socks_ask(struct socket_stream *stream, struct buffer *message, uint8_t wanted,
                      struct error *err) {
    uint8_t answer[2];
    if (!socket_stream_send(stream, message, err) || !receive(stream, answer, sizeof answer, err))
        return false;
    buffer_free(message);
    return answer[1] == wanted ||
           error_set(err, ERROR_UNREACHABLE, "it refused, with SOCKS code %u", (unsigned)answer[1]);
}

static void add_counted(struct buffer *message, const char *text) {
    buffer_add_byte(message, (char)strlen(text));
    buffer_add_text(message, text);
}

static bool socks_sign_in(const struct parent_proxy *proxy, struct socket_stream *stream,
                          struct error *err) {
    AUTO_BUFFER struct buffer message = {0};
    uint8_t method = *proxy->user ? SOCKS_BY_PASSWORD : 0;
    buffer_add(&message, (uint8_t[]){SOCKS_VERSION, 1, method}, 3);
    if (!socks_ask(stream, &message, method, err))
        return false;
    if (method != SOCKS_BY_PASSWORD)
        return true;
    buffer_add_byte(&message, 1);
    add_counted(&message, proxy->user);
    add_counted(&message, proxy->password);
    return socks_ask(stream, &message, 0, err);
}

static bool socks_tunnel(const struct parent_proxy *proxy, struct socket_stream *stream,
                         const struct authority *target, struct error *err) {
    AUTO_BUFFER struct buffer message = {0};
    buffer_add(&message, (uint8_t[]){SOCKS_VERSION, SOCKS_CONNECT, 0, SOCKS_NAME}, 4);
    add_counted(&message, target->host);
    buffer_add(&message, (uint8_t[]){(uint8_t)(target->port >> 8), (uint8_t)target->port}, 2);

    /* The answer goes on with a spare byte, and an address and port that are of no use here. */
    uint8_t rest[UINT8_MAX + 2];
    if (!socks_sign_in(proxy, stream, err) || !socks_ask(stream, &message, 0, err) ||
        !receive(stream, rest, 3, err))
        return false;
    size_t left = rest[1] == SOCKS_NAME ? rest[2] : rest[1] == SOCKS_IPV4 ? 3 : 15;
    return receive(stream, rest, left + 2, err);
}

bool parent_proxy_tunnel(const struct parent_proxy *proxy, struct socket_stream *stream,
                         const struct authority *target, struct error *err) {
    if ((proxy->is_socks ? socks_tunnel : http_tunnel)(proxy, stream, target, err))
        return true;
    err->code = ERROR_UNREACHABLE;
    return error_prefix(err, "the host's own proxy gave no tunnel to %s", target->host);
}
