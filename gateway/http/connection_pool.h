/* gateway/http/connection_pool.h: connections to providers, kept open between calls.
 * A call has a link to itself and drives it from its own thread, so no byte waits for another
 * thread, and a slow reader slows only its own stream. */
#pragma once

#include "gateway/http/trust.h"

#include <stdint.h>

struct link {
    /* The multi handle holds the connection. */
    CURLM *multi;
    CURL *curl;
    struct trust trust;
    char *base_url;
    int64_t idle_since_ms;
    struct link *next;
};

/* The link that was last used for this base URL, or a new one that is not connected yet. */
MUST_CHECK bool link_take(const char *base_url, struct link **out, struct error *err);
/* After a call that ended well. */
void link_keep(struct link *link);
void link_free(struct link *link);

/* Closes the links that have been idle for too long to be used again, or all that are idle. */
void links_close_stale(void);
void links_close_all(void);
