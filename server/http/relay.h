/* server/http/relay.h: /v1/providers/{name}/…, the provider's own API relayed as a stream. */
#pragma once

#include "server/http/route.h"

/* Takes the peer's token wherever a provider's SDK sends its key. */
route_step relay_admit;
route_step relay_begin;
route_step relay_handle;
bool relay_refuse(struct request *request, const struct error *err);
