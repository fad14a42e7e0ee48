/* gateway/model/model_rules.h: judges what a model call asks for, and changes its body where it
 * must. What can't be checked is refused. */
#pragma once

#include "base/stream.h"
#include "gateway/model/model_route.h"

struct model_body {
    /* What to send: the caller's own bytes, unless a tool was removed. */
    struct span bytes;
    struct buffer changed;
    struct string_list removed_tools;
    /* Each that the call names, the one that it asks first. */
    struct string_list models;
};

#define AUTO_MODEL_BODY AUTO(model_body_free)

/* `out` starts zeroed, borrows `sent`, and is to be freed even after a failure. */
MUST_CHECK bool model_rules_apply(const struct share *share, bool web_search,
                                  const struct model_route *route, struct span sent,
                                  struct model_body *out, struct error *err);
void model_body_free(struct model_body *body);

/* Writes a provider's list of models without those that the share leaves out. */
MUST_CHECK bool model_list_filter(const struct share *share, struct span list, struct buffer *out,
                                  struct error *err);
