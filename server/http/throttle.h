/* server/http/throttle.h: slows an address that keeps sending wrong secrets.
 * Only its failures wait, so a peer behind the same router is not held up.
 * The tunnel hides its callers' addresses, so there each connection is counted alone. */
#pragma once

#include "server/http/request.h"

/* Counts a failure and returns how long its answer must wait. Safe from any thread. */
int64_t throttle_delay_ms(const struct ip_address *address, int64_t now_ms);

/* Counts the request's failure, and waits. */
void throttle_wrong_secret(const struct request *request);
