/* gateway/http/connection_pool.h: connections to providers, kept open between calls.
 * A call has a connection to itself and drives it from its own thread, so no byte waits for another
 * thread, and a slow reader slows only its own stream. */
#pragma once

#include "base/error.h"

#include <curl/curl.h>
#include <stdint.h>

enum { CONNECT_SECONDS = 15 };

struct pooled_connection {
    /* The multi handle holds the connection. */
    CURLM *multi;
    CURL *curl;
    char *base_url;
    bool secure;
    int64_t idle_since_ms;
    struct pooled_connection *next;
};

/* The connection that was last used for this base URL, or a new one that is not connected yet. */
MUST_CHECK bool connection_pool_take(const char *base_url, struct pooled_connection **out,
                                     struct error *err);
/* After a call that ended well. */
void connection_pool_keep(struct pooled_connection *connection);
void pooled_connection_free(struct pooled_connection *connection);

/* Closes the connections that have been idle for too long to be used again, or all that are idle.
 */
void connection_pool_close_stale(void);
void connection_pool_close_all(void);
