/* server/reach/keeper.h: keeps open the ways that are switched on, each with a thread of its own,
 * and leaves word in the store of how they fare. The server's main thread uses it. */
#pragma once

#include "server/http/listener.h"
#include "server/reach/switches.h"

struct keeper;

/* `spec` is that of the peers' listener, after which the tunnel's own is made. */
struct keeper *keeper_new(const struct listener_spec *spec);
/* Once the server listens. `flags` are the settings that hold for this run alone, or NULL. */
MUST_CHECK bool keeper_start(struct keeper *keeper, const char *const flags[WAY_COUNT],
                             struct error *err);
/* Follows the switches, and drops the tunnel's stalled callers. Call it often. */
void keeper_tick(struct keeper *keeper);
/* How many requests are passing through the tunnel. */
size_t keeper_request_count(const struct keeper *keeper);
/* For any thread: where peers can find this host now, or null if that is not known yet. */
json_t *keeper_urls(struct keeper *keeper);
/* Gives the router's port back, ends the tunnel, and waits for its requests. */
void keeper_close(struct keeper *keeper);
