/* policy/host_rule.h: the hosts that an operator lets a jail reach.
 * A rule is a name, "*.name" or an address ("[…]" for IPv6), with an optional ":port". */
#pragma once

#include "base/string_list.h"

#include <stdint.h>

/* A host in its one spelling: lower case, no final dot, an address in its standard form. */
struct authority {
    /* Without brackets. */
    char host[256];
    /* 0 if none was given. */
    uint16_t port;
};

/* Takes "host", "host:port", "[ipv6]:port" or a bare IPv6 address. */
MUST_CHECK bool authority_parse(const char *text, struct authority *out);
char *authority_to_text(const struct authority *authority);
/* Whether some resolver would read this as an address: "10.0.0.1", but also "127.1" or "0x7f". */
bool host_looks_numeric(const char *host);

/* Turns what was typed (any case, a pasted URL) into a rule, or says what is wrong with it. */
MUST_CHECK bool host_rule_parse(const char *typed, char **out, struct error *err);

/* `host` is spelled as in an authority. "*.name" covers all that is below the name, not itself. */
bool host_rules_allow(const struct string_list *rules, const char *host, uint16_t port);
