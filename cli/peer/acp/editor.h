/* cli/peer/acp/editor.h: the editor at the other end of standard input and output, which speaks
 * JSON-RPC. Any thread may send. Each function takes the `params` or `result` that it sends. */
#pragma once

#include "agents/live/rpc_message.h"

/* Reads until the input ends. It answers what is malformed, keeps replies for editor_take_reply,
 * and passes requests and notifications on. */
void editor_read(void (*take)(void *context, const json_t *message), void *context);

void editor_notify(const char *method, json_t *params);
/* These two do nothing for a notification. */
void editor_respond(const json_t *request, json_t *result);
void editor_fail(const json_t *request, const struct error *err);

/* Returns the call's id, which is never 0. */
int64_t editor_call(const char *method, json_t *params);
/* The whole message, or NULL if it has not come within `wait_ms`. */
json_t *editor_take_reply(int64_t id, int64_t wait_ms);
/* For a call whose reply is no longer wanted. */
void editor_withdraw(int64_t id);

/* The option that a reply to session/request_permission has chosen, or NULL. */
const char *editor_chosen_option(const json_t *reply);
