#include "client/run/steer.h"

#include "base/random.h"
#include "base/text.h"
#include "client/remote/host_info.h"

/* Always false. */
static bool explain_not_found(const struct remote *remote, struct error *err) {
    AUTO_HOST_INFO struct host_info info = {0};
    struct error unheard;
    if (host_info_fetch(remote->connection, &info, &unheard) && !host_info_has(&info, "input"))
        return error_set(err, ERROR_NOT_FOUND,
                         "this host's guestroom is too old to take messages for a running agent; "
                         "send it as the next turn, with `guestroom run --continue`");
    return false;
}

bool steer_send(const struct remote *remote, const char *run_id, const json_t *body, json_t **reply,
                struct error *err) {
    AUTO_FREE char *path = text_format("/v1/runs/%s/input", run_id);
    AUTO_FREE char *key = random_hex(16);
    AUTO_FREE char *header = text_format("Idempotency-Key: %s", key);
    const struct call call = {.method = "POST", .path = path, .headers = {header}, .json = body};
    if (connection_call_json(remote->connection, &call, reply, err) ||
        (err->code == ERROR_UNREACHABLE &&
         connection_call_json(remote->connection, &call, reply, err)))
        return true;
    return err->code == ERROR_NOT_FOUND && explain_not_found(remote, err);
}
