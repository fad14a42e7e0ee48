/* server/sharing/invitation.h: adds a peer, and tells it where this host is. */
#pragma once

#include "server/store/store.h"

struct invitation_terms {
    /* Gives a peer that exists a new token, and keeps all else. */
    bool renew;
    /* As expiry_parse takes it. NULL is never, or with `renew` what it was. */
    const char *expires;
};

/* `url` is one or more as host_urls_read takes them, or NULL for all of this host's addresses.
 * *out is {"name", "invite", "url", "pin", "token", "expires_ms": or null, "other_urls": [],
 * "addresses" and "advice" as in reach_status, "reach": that of "url", but null where it is the
 * internet}. */
MUST_CHECK bool invitation_issue(struct store *store, const char *name, const char *url,
                                 struct invitation_terms terms, json_t **out, struct error *err);
