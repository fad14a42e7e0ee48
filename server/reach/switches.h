/* server/reach/switches.h: which ways through a NAT the operator has asked for.
 * A stored switch lasts. A flag of `serve` overrides it for that run, or until it is set again. */
#pragma once

#include "server/store/store.h"

enum way { WAY_TUNNEL, WAY_ROUTER, WAY_COUNT };

/* A way's setting is this, or else "on" for the router and [USER@]SERVER:PORT for the tunnel. */
#define WAY_OFF "off"

/* "via" or "open_port", as in JSON. */
const char *way_name(enum way way);

struct via_target {
    /* Empty if ssh is to choose. */
    char user[128];
    /* As typed, since it may be a name in ssh's settings; without brackets. */
    char server[256];
    /* Where peers call the server. */
    uint16_t port;
};

/* Refuses all that ssh or a shell could take for more than a name. */
MUST_CHECK bool via_target_parse(const char *typed, struct via_target *out, struct error *err);
/* The tunnel's setting for what was typed, which may be "off" or empty. */
MUST_CHECK bool via_setting_read(const char *typed, char **out, struct error *err);

/* `with_flag` gives what holds for the running server. */
MUST_CHECK bool reach_switch(struct store *store, enum way way, bool with_flag, char **out,
                             struct error *err);
/* Takes {"open_port": bool, "via": text or null}, or one of the two. It is logged. */
MUST_CHECK bool reach_switches_change(struct store *store, const json_t *change, struct error *err);
/* For a server that starts. `setting` is NULL if there was no flag. */
MUST_CHECK bool reach_switch_override(struct store *store, enum way way, const char *setting,
                                      struct error *err);
