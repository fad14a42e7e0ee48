/* server/reach/way_state.h: how the router's port or the tunnel fares, as the server leaves it in
 * the store for the commands and the page. */
#pragma once

#include "server/reach/switches.h"

enum way_phase { WAY_STARTING, WAY_UP, WAY_FAILED };

struct way_state {
    enum way_phase phase;
    /* The last that it had, also while it is down. Empty if it never had one. */
    char url[288];
    /* While it is up: the IP address that peers call. */
    char address[48];
    /* How it is known to be up, or why it is not. */
    char message[512];
    /* May be empty. */
    char remedy[512];
};

/* A way that is starting, with no URL, unless a state was saved under the same setting. */
MUST_CHECK bool way_state_load(struct store *store, enum way way, const char *setting,
                               struct way_state *out, struct error *err);
MUST_CHECK bool way_state_save(struct store *store, enum way way, const char *setting,
                               const struct way_state *state, struct error *err);
/* Starting, with the URL that it had. */
struct way_state way_state_restarted(const struct way_state *state);
const char *way_phase_name(enum way_phase phase);
