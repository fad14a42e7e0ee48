/* A call: one request, or as many as it takes to get it across. */
#include "client/remote/connection_internal.h"

#include "base/text.h"
#include "base/units.h"

/* A shorter request is simply sent again. */
enum { LONG_JSON_BYTES = 256 * KB };

static bool send_once(struct connection *connection, const struct call *call,
                      const struct writer *to, struct error *err) {
    return connection_exchange(connection, call, (struct extras){0}, to, err);
}

bool connection_call(struct connection *connection, const struct call *call,
                     const struct writer *to, struct error *err) {
    connection->sent = connection->supplied = connection->arrived = 0;
    connection->was_accepted = false;
    bool may_resume = connection->caretaker.context && !connection->needs_no_tail;
    if (may_resume && call->upload)
        return resumable_upload(connection, call, call->upload, to, err);
    AUTO_FREE char *text = may_resume && call->json ? json_to_text(call->json) : NULL;
    struct span json = {text, text ? strlen(text) : 0};
    struct reader body = reader_from_span(&json);
    if (json.size > LONG_JSON_BYTES)
        return resumable_upload(connection, call, &body, to, err);
    /* Another address, or a new connection, may get through. */
    return send_once(connection, call, to, err) ||
           (connection->was_silent && connection->caretaker.context &&
            text_equal(call->method, "GET") && !connection->was_accepted &&
            send_once(connection, call, to, err));
}

bool connection_call_json(struct connection *connection, const struct call *call, json_t **out,
                          struct error *err) {
    AUTO_BUFFER struct buffer body = {0};
    struct writer to = connection_gatherer(&body);
    return connection_call(connection, call, &to, err) &&
           json_parse_object(body.data, body.size, "the host's answer", out, err);
}
