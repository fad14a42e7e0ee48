/* client/remote/hosts.h: the hosts that this peer has joined. */
#pragma once

#include "auth/invite.h"
#include "base/json.h"

struct host {
    char *name;
    char *url;
    char *pin;
    char *token;
};

#define AUTO_HOST AUTO(host_free)

void host_free(struct host *host);

/* The default host if `name` is NULL. A host's URL also names it. */
MUST_CHECK bool hosts_find(const char *state, const char *name, struct host *out,
                           struct error *err);
/* [{"name", "url", "pin", "default"}], with no tokens. */
MUST_CHECK bool hosts_list(const char *state, json_t **out, struct error *err);

/* The host that an invite leads to, named `name` or, for NULL, after its address. */
MUST_CHECK bool host_from_invite(const struct invite *invite, const char *name, struct host *out,
                                 struct error *err);

struct joined {
    bool is_default;
    /* The address was known, with another key. */
    bool key_changed;
};

/* Takes the place of a host with the same URL, whose name stays unless `rename` is set.
 * The first host is the default. */
MUST_CHECK bool hosts_add(const char *state, struct host *host, bool rename, struct joined *out,
                          struct error *err);
MUST_CHECK bool hosts_set_default(const char *state, const char *name, struct error *err);
MUST_CHECK bool hosts_remove(const char *state, const char *name, struct error *err);
