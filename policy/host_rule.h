/* policy/host_rule.h: the hosts that an operator lets a jail reach.
 * A rule is a name, "*.name" or an address ("[…]" for IPv6), with an optional ":port". */
#pragma once

#include "base/string_list.h"

#include <stdint.h>

/* Turns what was typed (any case, a pasted URL) into a rule, or says what is wrong with it. */
MUST_CHECK bool host_rule_parse(const char *typed, char **out, struct error *err);

bool host_rules_allow(const struct string_list *rules, const char *host, uint16_t port);
