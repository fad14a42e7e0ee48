/* gateway/model/model_route.h: which of a provider's routes are relayed, and to what URL.
 * The URL is built from the table of routes, so no spelling of a path can reach another. */
#pragma once

#include "policy/share.h"

enum route_kind {
    /* These two spend tokens. A chat stream reports them only when it is asked to. */
    ROUTE_INFERENCE,
    ROUTE_CHAT,
    ROUTE_TOKEN_COUNT,
    ROUTE_MODEL_LIST,
    ROUTE_MODEL,
};

struct model_route {
    enum route_kind kind;
    char *url;
    /* NULL unless the path names one. */
    char *model;
};

#define AUTO_ROUTE AUTO(model_route_free)

/* `target` is what follows the base URL, query included. ERROR_BLOCKED if it is not relayed. */
MUST_CHECK bool model_route_find(const struct share *share, const char *method, const char *target,
                                 struct model_route *out, struct error *err);
void model_route_free(struct model_route *route);

static inline bool route_spends_tokens(enum route_kind kind) {
    return kind == ROUTE_INFERENCE || kind == ROUTE_CHAT;
}

static inline bool route_takes_body(enum route_kind kind) {
    return route_spends_tokens(kind) || kind == ROUTE_TOKEN_COUNT;
}

/* Whether agents ask for this path unprompted, and do without. It gets a quiet 404, since some take
 * a 403 to mean that their key is bad. */
bool model_route_is_optional(const char *path);
