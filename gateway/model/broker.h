/* gateway/model/broker.h: serves a jail's model calls, which come with the run's key for the
 * host's. */
#pragma once

#include "gateway/jail_connection.h"

/* `target` is the path and query. Returns whether the connection can carry another request. */
bool broker_serve(struct jail_connection *connection, const struct http_request *request,
                  const char *target);
