/* server/reach/interfaces.h: by which address a peer is likeliest to reach this machine.
 * It reads the list of interfaces, and sends nothing. */
#pragma once

#include "base/os/socket.h"
#include "base/string_list.h"

#define REACH_MACHINE "this machine"
#define REACH_LOCAL "local network"
#define REACH_INTERNET "internet"

struct reach {
    /* One of those three, or NULL for a name. */
    const char *who;
    /* A sentence on how that is known. */
    const char *how;
};

/* What an address alone says of who can call it. */
struct reach reach_describe(const char *host);

/* Adds at least one host for a server that listens on `host`, the likeliest first. */
void reach_list_hosts(const char *host, struct string_list *out);
/* The same for a wildcard, on a machine with these addresses. */
void reach_rank(const struct ip_range *own, size_t count, bool with_ipv6, struct string_list *out);
