/* server/reach/interfaces.h: by which address a peer is likeliest to reach this machine.
 * It reads the list of interfaces, and sends nothing. */
#pragma once

#include "base/os/socket.h"
#include "base/string_list.h"

/* 0.0.0.0 or :: */
bool reach_is_wildcard(const char *host);
/* "this machine" or "local network"; NULL for a public address or a name. */
const char *reach_describe(const char *host);

/* Adds at least one host for a server that listens on `host`, the likeliest first. */
void reach_list_hosts(const char *host, struct string_list *out);
/* The same for a wildcard, on a machine with these addresses. */
void reach_rank(const struct ip_range *own, size_t count, bool with_ipv6, struct string_list *out);
