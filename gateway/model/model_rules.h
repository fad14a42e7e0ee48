/* gateway/model/model_rules.h: judges what a model call asks for, wherever in its body that stands.
 * Under a list of models, or with web search off, what can't be judged is refused by name. */
#pragma once

#include "gateway/model/call_size.h"
#include "gateway/model/model_route.h"
#include "gateway/model/service_tier.h"

struct call_findings {
    /* Each that the call names, the one that it asks first. */
    struct string_list models;
    struct string_list removed_tools;
    struct call_size size;
    struct service_tier tier;
};

#define AUTO_FINDINGS AUTO(call_findings_free)

/* Hosted tools are erased from `body` where they lie; all else keeps its bytes. `body` may be NULL
 * for a route that takes none. `out` starts zeroed, and is to be freed even after a failure. */
MUST_CHECK bool model_rules_apply(const struct share *share, bool web_search,
                                  const struct model_route *route, struct buffer *body,
                                  struct call_findings *out, struct error *err);
void call_findings_free(struct call_findings *findings);
