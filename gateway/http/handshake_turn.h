/* gateway/http/handshake_turn.h: lets only so many TLS connections to a provider be opened at once,
 * since each holds 4 MB of roots until its handshake ends. Each provider has turns of its own, so a
 * dead one holds up no other. */
#pragma once

#include "policy/fair_share.h"

/* A claim that holds nothing yet. */
struct fair_claim handshake_turn_for(const char *base_url, int64_t owner);
/* True at once if it has the turn already. */
MUST_CHECK bool handshake_turn_await(struct fair_claim *turn, int64_t most_ms);
/* Does nothing unless it has the turn. */
void handshake_turn_end(struct fair_claim *turn, bool connected);
/* When a handshake with that provider last succeeded, on the steady clock. */
int64_t handshake_last_success_ms(const struct fair_claim *turn);
