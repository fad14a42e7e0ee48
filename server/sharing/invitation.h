/* server/sharing/invitation.h: adds a peer, and tells it where this host is. */
#pragma once

#include "server/store/store.h"

/* `url` is one or more as host_urls_read takes them, or NULL for all of this host's addresses.
 * *out is {"name", "invite", "url", "pin", "token", "other_urls": [], "addresses" and "advice" as
 * in reach_status, "reach": that of "url", but null where it is the internet}. */
MUST_CHECK bool invitation_make(struct store *store, const char *name, const char *url,
                                json_t **out, struct error *err);
