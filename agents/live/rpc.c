#include "agents/live/rpc.h"

#include "agents/live/rpc_message.h"

void rpc_call(struct dialogue *dialogue, const char *method, json_t *params, const char *note) {
    json_int_t id = ++dialogue->last_call;
    AUTO_FREE char *key = text_format("%lld", (long long)id);
    json_object_set_new(dialogue->calls, key,
                        json_pack("{ss ss?}", "method", method, "note", note));
    dialogue_send(dialogue, rpc_request(id, method, params));
}

void rpc_notify(struct dialogue *dialogue, const char *method, json_t *params) {
    dialogue_send(dialogue, rpc_notification(method, params));
}

/* An agent's numbers are all read as reals, and it would not know 1.0 for its 1. */
static json_t *id_of(const json_t *request) {
    const double largest_exact = 9e15;
    json_t *id = json_object_get(request, "id");
    double number = json_number_value(id);
    if (json_is_number(id) && number > -largest_exact && number < largest_exact)
        return json_integer((json_int_t)number);
    return json_is_string(id) ? json_incref(id) : json_null();
}

void rpc_respond(struct dialogue *dialogue, const json_t *request, json_t *result) {
    dialogue_send(dialogue, rpc_result(id_of(request), result));
}

void rpc_refuse(struct dialogue *dialogue, const json_t *message) {
    if (json_object_get(message, "id") && json_object_get(message, "method"))
        dialogue_send(dialogue, rpc_failure(id_of(message), RPC_METHOD_NOT_FOUND,
                                            "guestroom does not offer that method", NULL));
}

json_t *rpc_take_call(struct dialogue *dialogue, const json_t *message) {
    if (json_object_get(message, "method"))
        return NULL;
    AUTO_FREE char *key = text_format("%.0f", json_number_value(json_object_get(message, "id")));
    json_t *call = json_incref(json_object_get(dialogue->calls, key));
    json_object_del(dialogue->calls, key);
    return call;
}

char *rpc_error(const json_t *reply) {
    const json_t *error = json_object_get(reply, "error");
    if (!json_is_object(error))
        return NULL;
    const char *message = json_get_text(error, "message");
    const json_t *data = json_object_get(error, "data");
    const char *detail = json_string_value(data);
    detail = detail ? detail : json_get_text(data, "details");
    detail = detail ? detail : json_get_text(data, "message");
    return text_format("%s%s%s", message ? message : "an error", detail ? ": " : "",
                       detail ? detail : "");
}
