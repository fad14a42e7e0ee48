/* server/http/reply.h: sets the answer to a request. Each is true, so that a route can end on it.
 */
#pragma once

#include "server/http/request.h"

#define JSON_TYPE "application/json"

/* Takes the response. `type` may be NULL. */
bool reply_set(struct request *request, unsigned status, const char *type,
               struct MHD_Response *response);

/* These copy what they are given. */
bool reply_bytes(struct request *request, unsigned status, const char *type, const void *bytes,
                 size_t size);
bool reply_json(struct request *request, unsigned status, const json_t *body);
bool reply_error(struct request *request, const struct error *err);

/* Takes the descriptor. */
MUST_CHECK bool reply_file(struct request *request, unsigned status, const char *type, int fd,
                           struct error *err);

/* Sends bytes as they come from `body`, which may wait; a failure there breaks the connection, so
 * that the caller can't take half for all. Keep its context in request->state. `type` may be NULL.
 */
bool reply_stream(struct request *request, unsigned status, const char *type, struct reader body);

/* Adds to the answer that is set. */
void reply_header(struct request *request, const char *name, const char *value);
