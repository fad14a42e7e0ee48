/* gateway/proxy/address_guard.h: tells public addresses from those that a jail must not reach. */
#pragma once

#include "base/os/socket.h"

bool ip_range_holds(const struct ip_range *range, const struct ip_address *address);
/* Takes "ADDRESS/BITS". */
MUST_CHECK bool ip_range_parse(const char *text, struct ip_range *out);

/* NULL for a public address, else what it is: "a loopback address". `local` holds the host's own
 * networks, which are closed even where their addresses are public ones. */
const char *address_guard(const struct ip_address *address, const struct ip_range *local,
                          size_t local_count);

/* One of a local network or a VPN, which the internet does not route. */
bool ip_is_private(const struct ip_address *address);
/* "localhost" or a loopback address, spelled as in an authority. */
bool host_is_loopback(const char *host);
/* Whether only a public DNS server could know this name: for one that the host can't resolve. */
bool host_looks_public(const char *host);
