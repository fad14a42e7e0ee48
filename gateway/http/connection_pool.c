#include "gateway/http/connection_pool.h"

#include "base/memory.h"
#include "base/os/system.h"
#include "base/text.h"
#include "gateway/http/parent_proxy.h"
#include "gateway/http/tls_options.h"

enum { MOST_IDLE = 256, MOST_IDLE_MS = 100 * 1000 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
/* Newest first. */
static struct pooled_connection *idle;

static void configure(struct pooled_connection *connection, const struct url *base) {
    CURL *curl = connection->curl;
    const char *proxy = parent_proxy_for(&base->authority, base->secure);
    curl_easy_setopt(curl, CURLOPT_PROXY, proxy ? proxy : "");
    curl_easy_setopt(curl, CURLOPT_NOPROXY, "");
    curl_easy_setopt(curl, CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_TCP_KEEPALIVE, 1L);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_SECONDS);
    /* With one call to a connection, HTTP/2 would add only buffers. */
    curl_easy_setopt(curl, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
    /* Also decodes a reply that is compressed all the same. */
    curl_easy_setopt(curl, CURLOPT_ACCEPT_ENCODING, "identity");
    /* Since 7.87: a call that ends does not wait for a name lookup. */
    const struct curl_easyoption *quick_exit = curl_easy_option_by_name("QUICK_EXIT");
    if (quick_exit)
        curl_easy_setopt(curl, quick_exit->id, 1L);
    if (base->secure)
        tls_options_set(curl);
}

static bool pooled_connection_new(const char *base_url, struct pooled_connection **out,
                                  struct error *err) {
    struct url base;
    if (!url_parse(base_url, &base))
        return error_set(err, ERROR_UNREACHABLE,
                         "the base URL is not an http or https URL; the host should share it again "
                         "with --base-url");
    struct pooled_connection *connection = memory_alloc(sizeof *connection);
    *connection =
        (struct pooled_connection){curl_multi_init(), curl_easy_init(),
                                   .base_url = text_copy(base_url), .secure = base.secure};
    if (!connection->multi || !connection->curl) {
        pooled_connection_free(connection);
        return error_set(err, ERROR_SYSTEM, "libcurl did not start; try again");
    }
    configure(connection, &base);
    *out = connection;
    return true;
}

static struct pooled_connection *take_idle(const char *base_url) {
    LOCK_SCOPE(&lock);
    for (struct pooled_connection **place = &idle; *place; place = &(*place)->next) {
        struct pooled_connection *connection = *place;
        if (text_equal(connection->base_url, base_url)) {
            *place = STEAL(connection->next);
            return connection;
        }
    }
    return NULL;
}

bool connection_pool_take(const char *base_url, struct pooled_connection **out, struct error *err) {
    *out = take_idle(base_url);
    return *out || pooled_connection_new(base_url, out, err);
}

void pooled_connection_free(struct pooled_connection *connection) {
    curl_easy_cleanup(connection->curl);
    curl_multi_cleanup(connection->multi);
    free(connection->base_url);
    free(connection);
}

static struct pooled_connection *cut_stale(size_t most_kept) {
    LOCK_SCOPE(&lock);
    int64_t oldest_kept = os_steady_ms() - MOST_IDLE_MS;
    struct pooled_connection **place = &idle;
    for (size_t kept = 0; *place && kept < most_kept && (*place)->idle_since_ms > oldest_kept;
         kept++)
        place = &(*place)->next;
    return STEAL(*place);
}

static void close_stale(size_t most_kept) {
    for (struct pooled_connection *connection = cut_stale(most_kept), *next = NULL; connection;
         connection = next) {
        next = connection->next;
        pooled_connection_free(connection);
    }
}

void connection_pool_close_stale(void) {
    close_stale(MOST_IDLE);
}

void connection_pool_close_all(void) {
    close_stale(0);
}

void connection_pool_keep(struct pooled_connection *connection) {
    pthread_mutex_lock(&lock);
    connection->idle_since_ms = os_steady_ms();
    connection->next = idle;
    idle = connection;
    pthread_mutex_unlock(&lock);
    connection_pool_close_stale();
}
