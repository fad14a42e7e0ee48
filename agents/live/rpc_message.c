#include "agents/live/rpc_message.h"

#include "base/memory.h"
#include "base/text.h"

json_t *rpc_request(int64_t id, const char *method, json_t *params) {
    return json_pack("{ss sI ss so}", "jsonrpc", "2.0", "id", (json_int_t)id, "method", method,
                     "params", params);
}

json_t *rpc_notification(const char *method, json_t *params) {
    return json_pack("{ss ss so*}", "jsonrpc", "2.0", "method", method, "params", params);
}

json_t *rpc_result(json_t *id, json_t *result) {
    return json_pack("{ss so so}", "jsonrpc", "2.0", "id", id, "result", result);
}

json_t *rpc_failure(json_t *id, int code, const char *message, json_t *data) {
    return json_pack("{ss so s{si so so*}}", "jsonrpc", "2.0", "id", id, "error", "code", code,
                     "message", json_text(message), "data", data);
}

static json_t *id_or_null(const json_t *message) {
    json_t *id = json_object_get(message, "id");
    return json_is_integer(id) || json_is_string(id) ? json_incref(id) : json_null();
}

/* A caller waits for ever unless the failure has its id, which mostly comes before the params. */
static json_t *id_of_unread(const char *line, size_t size) {
    const char *key = "\"params\"";
    const char *end = text_find_bytes(line, SMALLER(size, (size_t)KB), key, strlen(key));
    AUTO_BUFFER struct buffer start = {0};
    if (!end)
        return json_null();
    buffer_add(&start, line, (size_t)(end - line));
    buffer_format(&start, "%s:0}", key);
    AUTO_JSON json_t *message = json_parse(start.data, start.size);
    return id_or_null(message);
}

/* NULL if it has none. A reply is never answered, so it passes as it is. */
static const char *find_flaw(const json_t *message) {
    const json_t *id = json_object_get(message, "id");
    if (!json_object_get(message, "method") &&
        (json_object_get(message, "result") || json_object_get(message, "error")))
        return NULL;
    if (!text_equal(json_get_text(message, "jsonrpc"), "2.0"))
        return "\"jsonrpc\" must be \"2.0\"";
    if (!json_get_text(message, "method"))
        return "\"method\" must be a string";
    return !id || json_is_null(id) || json_is_integer(id) || json_is_string(id)
               ? NULL
               : "\"id\" must be a string or a whole number";
}

json_t *rpc_message_read(const char *line, size_t size, bool is_cut, bool *is_sound) {
    AUTO_JSON json_t *message = NULL;
    struct error err;
    *is_sound = false;
    if (is_cut)
        return rpc_failure(id_of_unread(line, size), RPC_INVALID_REQUEST,
                           "the message is too long; send less at a time", NULL);
    if (size > 0 && *line == '[')
        return rpc_failure(json_null(), RPC_INVALID_REQUEST,
                           "batches are not taken; send one message a line", NULL);
    if (!json_parse_request(line, size, "the message", &message, &err))
        return rpc_failure(id_of_unread(line, size), RPC_PARSE_ERROR, err.message, NULL);
    const char *flaw = find_flaw(message);
    *is_sound = !flaw;
    return flaw ? rpc_failure(id_or_null(message), RPC_INVALID_REQUEST, flaw, NULL)
                : STEAL(message);
}
