/* server/pool/pass_on.h: has another host of the pool answer a request. That host checks the token
 * and the limits itself. A host is as server/store/pool/hosts.h gives it. */
#pragma once

#include "server/http/request.h"

/* Before the body is read: the request is rerouted, and the rest follows by itself. */
void pass_on(struct request *request, const json_t *host);
/* Once the body is in: sends `body` for it, and sets the reply. */
MUST_CHECK bool pass_on_whole(struct request *request, const json_t *host, struct span body,
                              struct error *err);

/* Whether another host sent the request. */
bool pass_on_was_received(const struct request *request);
/* Fails for a request that was sent to another host's former address. */
MUST_CHECK bool pass_on_check_address(const struct request *request, struct error *err);

/* Whether the host's server is there at all, however slow. It may take five seconds. */
bool pass_on_reaches(const struct service *service, const json_t *host);
/* Whether the host keeps the peer's upload of that key, which must be well formed. */
bool pass_on_finds_upload(const struct request *request, const json_t *host, const char *key);
