/* server/sharing/invitation.h: adds a peer, and tells it where this host is. */
#pragma once

#include "server/store/store.h"

/* The address that the running or the last server listened on, or else the default. */
MUST_CHECK bool invitation_listen_address(struct store *store, char **out, struct error *err);

/* `url` is as typed ("my.host", "my.host:7443", "https://my.host"), or NULL for the likeliest of
 * this machine's addresses. *out is {"name", "invite", "url", "pin", "token", "other_urls": [],
 * "reach": "this machine", "local network" or null where it is wider or unknown}. */
MUST_CHECK bool invitation_make(struct store *store, const char *name, const char *url,
                                json_t **out, struct error *err);
