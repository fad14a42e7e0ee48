/* server/reach/status.h: who can reach this host, by which address, and how that is known.
 * It reads the store and the list of interfaces, and sends nothing. */
#pragma once

#include "server/store/store.h"

/* The address that the running or the last server listened on, or else the default. */
MUST_CHECK bool reach_listen_address(struct store *store, char **out, struct error *err);

/* {"open_port": {"on", "stored", WAY}, "via": {"target", "stored", WAY}, "addresses", "advice"}
 *
 * WAY is "state" (off, stopped, starting, up or failed), "url", "message" and "remedy".
 * "addresses" has at least one, the widest first: {"url", "kind": tunnel, router, interface or
 * given, "reach": "this machine", "local network", "internet" or null if unknown, "how"}.
 * "advice" is null unless it is known that none is good for the internet. */
MUST_CHECK bool reach_status(struct store *store, json_t **out, struct error *err);

/* The same for a server, which knows that it runs. */
MUST_CHECK bool reach_status_of_server(struct store *store, json_t **out, struct error *err);

/* An item of "addresses" for a URL that the operator gave, which may be one of those in `status`.
 */
json_t *reach_describe_url(const json_t *status, const char *url);
