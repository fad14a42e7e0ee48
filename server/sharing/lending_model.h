/* server/sharing/lending_model.h: chooses which model API a share calls, and with which key. */
#pragma once

#include "server/sharing/lending.h"

/* Where a share's key may be when the operator names none. Either may be NULL. */
struct key_places {
    const struct provider *provider;
    const char *variable;
};

/* Applies the request's base URL, key and models. Without a key or a login, the share takes the
 * key of its provider's share, or else that in its variable, and a note says which. */
MUST_CHECK bool lending_choose_model(struct store *store, const struct lending_request *request,
                                     struct key_places places, struct lending *lending,
                                     struct error *err);
