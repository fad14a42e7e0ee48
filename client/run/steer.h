/* client/run/steer.h: sends a message, or an answer, to a running agent. */
#pragma once

#include "client/remote/remote.h"

/* `body` and *reply are those of POST /v1/runs/{id}/input. A request that is lost is sent again,
 * and taken only once. ERROR_CONFLICT if it comes too late. */
MUST_CHECK bool steer_send(const struct remote *remote, const char *run_id, const json_t *body,
                           json_t **reply, struct error *err);
