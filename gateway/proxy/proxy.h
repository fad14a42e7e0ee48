/* gateway/proxy/proxy.h: serves a jail's requests for other hosts: tunnels, and plain HTTP. */
#pragma once

#include "gateway/jail_connection.h"
#include "gateway/proxy/proxy_request.h"

/* It is the connection's last request, so that none can follow it to a host unchecked. */
void proxy_serve(struct jail_connection *connection, const struct http_request *request,
                 const struct proxy_target *target);
/* The answer to a CONNECT that is granted. */
MUST_CHECK bool proxy_grant_tunnel(struct jail_connection *connection, struct error *err);
