/* server/http/relay_grant.h: what a token may do with a provider.
 * Looking that up is a third of the relay's work before the first token, so an answer is kept for a
 * second, and used again only while no setting at all has changed. */
#pragma once

#include "policy/share.h"
#include "server/http/request.h"

struct relay_grant {
    /* Of the settings, read before the rest. */
    int64_t revision;
    struct share share;
    bool web_search;
};

/* For the provider that the request's id names. Sets the request's peer and limits, as admit_token
 * does. The caller frees the share. */
MUST_CHECK bool relay_grant_find(struct request *request, const char *token,
                                 struct relay_grant *out, struct error *err);
