/* agents/live/rpc.h: the calling side of JSON-RPC, for the protocols that are built on it.
 * Each function takes the JSON that it sends. */
#pragma once

#include "agents/live/dialogue.h"

/* `note`, which may be NULL, comes back with the reply. */
void rpc_call(struct dialogue *dialogue, const char *method, json_t *params, const char *note);
void rpc_notify(struct dialogue *dialogue, const char *method, json_t *params);
void rpc_respond(struct dialogue *dialogue, const json_t *request, json_t *result);
/* Says that there is no such method, unless it is only a notification. */
void rpc_refuse(struct dialogue *dialogue, const json_t *message);

/* If the message replies to one of our calls, that call's {"method", "note"}; else NULL. */
json_t *rpc_take_call(struct dialogue *dialogue, const json_t *message);
/* What a reply's error says, or NULL if it has none. */
char *rpc_error(const json_t *reply);
