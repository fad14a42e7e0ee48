/* server/serve.h: runs a host until it is interrupted. */
#pragma once

#include "server/store/store.h"

struct serve_options {
    /* NULL for the default. `admin` may be "off". */
    const char *listen;
    const char *admin;
    /* The operator's own PEM files, or both NULL. */
    const char *certificate;
    const char *key;
    /* For this run, in place of the stored switches (server/reach/switches.h); or NULL. */
    const char *open_port;
    const char *via;
    /* Where the other hosts of its pool reach it, as typed; or NULL. */
    const char *advertise;
};

MUST_CHECK bool serve(struct store *store, const struct serve_options *options, struct error *err);
