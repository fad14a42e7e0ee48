/* client/remote/hosts.h: the hosts that this peer has joined. */
#pragma once

#include "auth/invite.h"
#include "client/remote/addresses.h"

struct host {
    char *name;
    /* Its identity, which never changes. It began as an address, but may be none any more. */
    char *url;
    char *pin;
    char *token;
    struct addresses *addresses;
};

#define AUTO_HOST AUTO(host_free)

void host_free(struct host *host);

/* The default host if `name` is NULL. A host's identity, or any address of its, also names it. */
MUST_CHECK bool hosts_find(const char *state, const char *name, struct host *out,
                           struct error *err);
/* [{"name", "url", "urls", "pin", "default"}], with no tokens. "url" is the address in use. */
MUST_CHECK bool hosts_list(const char *state, json_t **out, struct error *err);

/* The host that an invite leads to, named `name` or, for NULL, after its address. */
MUST_CHECK bool host_from_invite(const struct invite *invite, const char *name, struct host *out,
                                 struct error *err);

struct joined {
    bool is_default;
    /* The address was known, with another key. */
    bool key_changed;
};

/* Takes the place and the identity of the same host, if it was joined before, whose name stays
 * unless `rename` is set. The first host is the default. */
MUST_CHECK bool hosts_add(const char *state, struct host *host, bool rename, struct joined *out,
                          struct error *err);
MUST_CHECK bool hosts_set_default(const char *state, const char *name, struct error *err);
/* `typed`, as host_urls_read takes it, replaces the addresses that the invite gave. */
MUST_CHECK bool hosts_set_urls(const char *state, const char *name, const char *typed,
                               struct error *err);
MUST_CHECK bool hosts_remove(const char *state, const char *name, struct error *err);
