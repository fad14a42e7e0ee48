/* server/reach/way_manager.h: keeps open the ways that are switched on, each with a thread of its
 * own, and leaves word in the store of how they fare. The server's main thread uses it. */
#pragma once

#include "server/http/listener.h"
#include "server/reach/switches.h"

struct way_manager;

/* `spec` is that of the peers' listener, after which the tunnel's own is made. */
struct way_manager *way_manager_new(const struct listener_spec *spec);
/* Once the server listens. `flags` are the settings that hold for this run alone, or NULL. */
MUST_CHECK bool way_manager_start(struct way_manager *manager, const char *const flags[WAY_COUNT],
                                  struct error *err);
/* Follows the switches, and drops the tunnel's stalled callers. Call it often. */
void way_manager_tick(struct way_manager *manager);
/* How many requests are passing through the tunnel. */
size_t way_manager_request_count(const struct way_manager *manager);
/* For any thread: where peers can find this host now, or null if that is not known yet. */
json_t *way_manager_urls(struct way_manager *manager);
/* Gives the router's port back, ends the tunnel, and waits for its requests. */
void way_manager_close(struct way_manager *manager);
