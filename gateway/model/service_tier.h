/* gateway/model/service_tier.h: finds out whether a call asks for faster service, which vendors
 * sell at a multiple of the list price. */
#pragma once

#include "gateway/model/json_span.h"

/* What is added to a model's name to price the call, such as ":fast". Empty for the list price. */
struct service_tier {
    char suffix[48];
};

/* For each field at the top of a call. */
void service_tier_note(struct service_tier *tier, const struct json_walk *field);
