/* agents/live/rpc_message.h: the forms of JSON-RPC 2.0's messages, for either end.
 * Each function that makes one takes the JSON that it is given. */
#pragma once

#include "base/json.h"

enum rpc_code {
    RPC_PARSE_ERROR = -32700,
    RPC_INVALID_REQUEST = -32600,
    RPC_METHOD_NOT_FOUND = -32601,
    RPC_INVALID_PARAMS = -32602,
    RPC_INTERNAL_ERROR = -32603,
};

json_t *rpc_request(int64_t id, const char *method, json_t *params);
/* `params` may be NULL. */
json_t *rpc_notification(const char *method, json_t *params);
json_t *rpc_result(json_t *id, json_t *result);
/* `data` may be NULL. */
json_t *rpc_failure(json_t *id, int code, const char *message, json_t *data);

/* Reads a line as a request, a notification or a reply. If it is none of them, the result is the
 * failure to send back, and *is_sound is false. A line that `is_cut` is only the start of one that
 * was too long. */
json_t *rpc_message_read(const char *line, size_t size, bool is_cut, bool *is_sound);
